"""Reads labelled conversations, and scores hits against their labels.

A conversation is a dict:

    {"name": "…",
     "sessions": [{"id": "…", "messages": [{"id", "role", "name"?, "at", "content"}]}],
     "entries"?: [{"id", "kind", "after": a message's id, "text", and a lesson's other fields}],
     "questions": [{"question", "evidence": [ids], "outdated"?: [ids], "asked_at"?, "category"?}],
     "turns"?: [{"id": a user's message, "wants": "nothing" or [ids in earlier sessions]}]}

A question with `"any": true` is answered by any one of its evidence. So are all those of a
conversation with `turns`, in which the same thing is said many times.
"""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
NO_ANSWER = 5


def read(path: Path) -> list[Json]:
    """A folder of JSON files or one file, each a conversation or LoCoMo's `locomo10.json`."""
    found = []
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        content = json.loads(file.read_bytes())
        if isinstance(content, list):
            found += [_from_locomo(sample) for sample in content]
        else:
            for question in content["questions"] if "turns" in content else ():
                question["any"] = True
            found.append({"name": file.stem, **content})
    if not found:
        raise SystemExit(f"{path} holds no conversations: expected .json files.")
    return found


def read_sets(path: Path) -> dict[str, list[Json]]:
    """Each folder within `path` is a set. If there are none, `path` is the only one."""
    folders = sorted({file.parent for file in path.glob("*/*.json")}) or [path]
    return {folder.stem: read(folder) for folder in folders}


def messages(conversation: Json) -> list[Json]:
    return [message for session in conversation["sessions"] for message in session["messages"]]


def texts(conversation: Json) -> dict[str, str]:
    """Each message and entry by id, for a system that stores bare text. Empty ones are left out."""
    found = {each["id"]: text_of(each) for each in messages(conversation) if each["content"]}
    for entry in conversation.get("entries", ()):
        parts = entry.get("title", ""), *entry.get("keywords", ()), entry["text"]
        found[entry["id"]] = " ".join(parts).strip()
    return found


def batches(conversation: Json, size: int = 1000) -> Iterator[dict[str, str]]:
    items = list(texts(conversation).items())
    return (dict(items[start : start + size]) for start in range(0, len(items), size))


def text_of(message: Json) -> str:
    """The speaker's name goes in front, since questions ask about people by name."""
    return f"{message['name']}: {message['content']}" if "name" in message else message["content"]


def recall(questions: Sequence[Json], hits: Sequence[Sequence[str]]) -> float:
    """The share of a question's evidence among its hits, averaged over the questions."""
    return sum(map(found_share, questions, hits)) / len(questions)


def found_share(question: Json, ids: Sequence[str]) -> float:
    found = len(set(question["evidence"]) & set(ids))
    return min(found, 1) if question.get("any") else found / len(set(question["evidence"]))


def newer_first(questions: Sequence[Json], hits: Sequence[Sequence[str]]) -> list[bool]:
    """For each value that changed: whether the current one is found, and above every old one."""
    results = []
    for question, ids in zip(questions, hits, strict=True):
        if outdated := question.get("outdated"):
            first = next((id for id in ids if id in outdated or id in question["evidence"]), None)
            results.append(first in question["evidence"])
    return results


def _from_locomo(sample: Json) -> Json:
    source, sessions = sample["conversation"], []
    names = [name for name in source if re.fullmatch(r"session_\d+", name)]
    for name in sorted(names, key=lambda name: int(name.removeprefix("session_"))):
        at = datetime.strptime(source[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
        sessions.append({"id": name, "messages": [_turn(turn, at) for turn in source[name]]})
    known = {message["id"] for message in messages({"sessions": sessions})}
    questions = []
    for qa in sample["qa"]:
        # Some evidence strings hold several ids, and some ids name no turn.
        ids = re.findall(r"D\d+:\d+", " ".join(qa.get("evidence", ())))
        evidence = [id for id in dict.fromkeys(ids) if id in known]
        if evidence and qa["category"] != NO_ANSWER:
            questions.append(
                {"question": qa["question"], "evidence": evidence, "category": qa["category"]}
            )
    return {"name": sample["sample_id"], "sessions": sessions, "questions": questions}


def _turn(turn: Json, at: datetime) -> Json:
    caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return {
        "id": turn["dia_id"],
        "role": "user",
        "name": turn["speaker"],
        "at": f"{at.isoformat()}Z",
        "content": turn["text"] + caption,
    }
