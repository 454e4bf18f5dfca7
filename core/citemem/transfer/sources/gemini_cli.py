"""Gemini CLI's chats: one JSON object, or lines that add, replace and take back messages.

A record of the type `user` is whatever was sent in the user's place: tool results, the program's
own notices, and prompts with files and hooks' context behind them.
"""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from typing import Any

from citemem import clock
from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import session_files

_REFERENCED_FILES = "--- Content from referenced files ---"
_APPENDED = f"{_REFERENCED_FILES}|<hook_context>"
_OPENING = r"\s*(?:<session_context>|This is the Gemini CLI\.)"
_FROM_PROGRAM = (
    rf"{_OPENING}|<state_snapshot>|\[?System: |I ran the following shell command"
    r"|Here is (?:a summary of changes in )?the user's editor context|- \*\*Workspace Directories"
    r"|User has manually exited Plan Mode\.|Background execution update:|Please continue\.\Z"
)
_LOADED = r"(?s)\A\s*<loaded_context>.*</loaded_context>"
"""`GEMINI.md`, before a subagent's task."""
_STEERING = r"(?s)User steering update:\n<user_input>\n(.*)\n</user_input>\n"
_UNTRUSTED = r"(?s)<untrusted_context>\n(.*)\n</untrusted_context>"
_COPIED_WITHIN = timedelta(milliseconds=250)


def recognises(value: object) -> bool:
    return isinstance(value, dict) and {"sessionId", "projectHash"} <= value.keys()


def chats(values: Sequence[Located], path: Path, report: Report) -> Iterator[Chat]:
    sessions: list[tuple[Json, dict[str, Located]]] = []
    for where, value in values:
        with report.reading(where, "a Gemini CLI record"):
            if recognises(value):
                sessions.append((value, {}))
            _apply(where, value, sessions[-1][1])
    for header, records in sessions:
        chat = _chat(header, path.absolute())
        for where, record in records.values():
            with report.reading(where, "a Gemini CLI message"):
                messages = list(_messages(record))
                report.left_out[session_files.BOOKKEEPING] += not messages
                chat.has_unlogged_text |= _has_unlogged_text(record)
                for message in session_files.stamped(
                    messages, record["id"], record.get("timestamp")
                ):
                    chat.messages.append((where, message))
        yield chat


def _chat(header: Json, path: Path) -> Chat:
    chat = Chat(f"gemini:{header['sessionId']}", started=header.get("startTime"))
    folder = path.parent
    if header.get("kind") == "subagent":  # its file is in a folder named after the parent
        chat.parent = f"gemini:{folder.name}"
        folder = folder if folder.name == "chats" else folder.parent
    # A chat does not name its directory. Newer releases note that beside the folder of chats.
    if (marker := folder.parent / ".project_root").is_file():
        chat.directory = marker.read_text("utf-8").strip()
    return chat


def _apply(where: str, value: Json, records: dict[str, Located]) -> None:
    """Keeps what was said. `$set` and `$patch` only shorten it, for the model's sake."""
    if "$rewindTo" in value:
        while value["$rewindTo"] in records:
            records.popitem()
    elif "type" in value:
        _add(where, value, records)
    else:
        for number, record in enumerate(value.get("messages", ()), 1):
            _add(f"{where}, message {number}", record, records)


def _add(where: str, record: Json, records: dict[str, Located]) -> None:
    """A message that is written again under its id has gained its tools' results.

    A compression writes the latest turns again at once, under new ids. A reply then names no
    model, and a prompt no longer says which part of it was typed.
    """
    if record["type"] != "gemini" or "model" in record or not isinstance(record["content"], list):
        records[record["id"]] = where, record
    elif records:
        _, last = next(reversed(records.values()))
        wait = clock.parse(record["timestamp"]) - clock.parse(last["timestamp"])
        if last["type"] == "user" and wait < _COPIED_WITHIN:
            records.popitem()


def _messages(record: Json) -> Iterator[Json]:
    if record["type"] == "user" and (typed := _typed(record)):
        parts = _parts(record["content"])
        has_files = _REFERENCED_FILES in _text(parts) or any(map(_is_file, parts))
        yield {"role": "user", "content": [typed, {"type": "file"}] if has_files else typed}
    elif record["type"] == "gemini":
        calls = record.get("toolCalls") or []
        stubs = [{"name": call["name"], "args": call.get("args", {})} for call in calls]
        yield {"role": "assistant", "content": _text(record.get("content")), "tool_calls": stubs}
        for call in calls:
            yield from _results(call)


def _typed(record: Json) -> str:
    sent = _prompt(record)
    if steering := re.match(_STEERING, sent):  # typed while the model worked
        return steering[1]
    if re.match(_FROM_PROGRAM, sent):
        return ""
    shown = _text(record.get("displayContent")) or sent
    return re.split(_APPENDED, shown, maxsplit=1)[0].strip()


def _prompt(record: Json) -> str:
    """Text that follows a tool's response is more of that tool's output."""
    parts = _parts(record["content"])
    text = _text(list(takewhile(lambda part: "functionResponse" not in part, parts)))
    return re.sub(_LOADED, "", text).strip()


def _has_unlogged_text(record: Json) -> bool:
    """Such as a hook's context, a shell command's output, or the text of a custom command."""
    if record["type"] != "user":
        return False
    return _prompt(record) != _typed(record) and not re.match(_OPENING, _prompt(record))


def _results(call: Json) -> Iterator[Json]:
    output = "\n".join(map(_output, _parts(call.get("result"))))
    if call["name"] == "ask_user" and output.startswith('{"answers"'):
        answers, asked = json.loads(output)["answers"], enumerate(call["args"]["questions"])
        pairs = ((each["question"], [answers.get(str(number))]) for number, each in asked)
        yield from session_files.questions_and_answers(pairs)
    else:
        wrapped = re.fullmatch(_UNTRUSTED, output)
        yield {"role": "tool", "name": call["name"], "content": wrapped[1] if wrapped else output}


def _parts(content: Any) -> list[Json]:
    parts = content if isinstance(content, list) else [content] if content else []
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def _text(content: Any) -> str:
    return "".join(part.get("text", "") for part in _parts(content) if not part.get("thought"))


def _is_file(part: Json) -> bool:
    return "inlineData" in part or "fileData" in part


def _output(part: Json) -> str:
    response = part.get("functionResponse", {}).get("response", {})
    return str(response.get("output") or response.get("error") or part.get("text") or "")
