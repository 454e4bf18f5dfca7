"""Conversations written and labelled by a model, and the reader of their terse format.

    = SESSION TIME                     starts a session; its messages are a minute apart
    WHO[.LABEL] TEXT                   a message: u(ser), a(ssistant), t(ool) or a speaker's name
    c[.LABEL] TEXT                     the assistant's words before it calls a tool
    fact.LABEL TEXT                    a fact, saved at this point of the session
    lesson.LABEL TITLE | KEYWORDS | OUTCOME | BODY
    @ TIME                             when the questions below are asked
    ? QUESTION | EVIDENCE [| OUTDATED] labels; the evidence must rank above the outdated ones

In tool output, `\\n` is a line break and `{pytest 80}` is 80 generated lines of that sort.
In a reply, `{advice 20}` is 20 generated sentences.
"""

import random
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.labelled.advice import advice
from benchmarks.labelled.tool_output import lines

FOLDER = Path(__file__).parent
NAMES = ("advice", "agent", "coding", "casual", "chinese", "chinese-long")
ROLES = {"u": "user", "a": "assistant", "c": "assistant", "t": "tool"}


def unrelated() -> list[str]:
    """Greetings and off-topic requests, for which nothing should be recalled."""
    return _content("unrelated")


def load(name: str) -> dict[str, Any]:
    """One set, in the shape that `benchmarks.conversations` describes."""
    found: dict[str, Any] = {"name": name, "sessions": [], "entries": [], "questions": []}
    chance, said = random.Random(name), list[str]()
    for line in _content(name):
        head, text = line.split(" ", 1)
        who, _, label = head.partition(".")
        if who == "=":
            session, start = text.split()
            messages: list[dict[str, Any]] = []
            found["sessions"].append({"id": session, "messages": messages})
        elif who == "@":
            asked_at = f"{text}:00Z"
        elif who == "?":
            question, evidence, outdated, *_ = (*text.split(" | "), "")
            labels = {"evidence": evidence.split(), "outdated": outdated.split()}
            found["questions"].append({"question": question, "asked_at": asked_at, **labels})
        elif who in ("fact", "lesson"):
            place = {"id": label, "kind": who, "after": messages[-1]["id"]}
            found["entries"].append(place | _entry(who, text))
        else:
            at = datetime.fromisoformat(start) + timedelta(minutes=len(messages))
            if who == "u":
                said.append(text)
            message: dict[str, Any] = {
                "id": label or f"{session}:{len(messages) + 1}",
                "role": ROLES.get(who, "user"),
                "at": f"{at.isoformat()}Z",
                "content": _tool_output(text, chance) if who == "t" else _reply(text, said, chance),
            }
            if who == "c":
                message["tool_calls"] = [{"name": "shell", "args": lines("files", 1, chance)}]
            messages.append(message if who in ROLES else message | {"name": who})
    found["sessions"].sort(key=lambda session: session["messages"][0]["at"])
    return found


def _content(name: str) -> list[str]:
    text = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _entry(kind: str, text: str) -> dict[str, Any]:
    if kind == "fact":
        return {"text": text}
    title, keywords, outcome, body = text.split(" | ")
    return {"title": title, "keywords": keywords.split(", "), "outcome": outcome, "text": body}


def _reply(text: str, said: list[str], chance: random.Random) -> str:
    return re.sub(r"\{advice (\d+)\}", lambda match: advice(int(match[1]), said, chance), text)


def _tool_output(text: str, chance: random.Random) -> str:
    text = text.replace("\\n", "\n")
    return re.sub(r"\{(\w+) (\d+)\}", lambda match: lines(match[1], int(match[2]), chance), text)
