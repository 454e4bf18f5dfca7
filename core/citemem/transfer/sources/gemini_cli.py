"""Gemini CLI's chats: one JSON object, or lines that add, replace and take back messages."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from citemem.model.json_object import Json
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report
from citemem.transfer.sources import session_files

_REFERENCED_FILES = "--- Content from referenced files ---"
_FROM_PROGRAM = (
    r"\s*(?:<(?:session_context|hook_context|state_snapshot)>|This is the Gemini CLI\.|System: "
    r"|I ran the following shell command)"
)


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
        if header.get("kind") == "subagent":
            report.left_out[session_files.SUBAGENTS] += len(records)
            continue
        chat = Chat(
            f"gemini:{header['sessionId']}", _directory(path), started=header.get("startTime")
        )
        for where, record in records.values():
            with report.reading(where, "a Gemini CLI message"):
                messages = list(_messages(record))
                report.left_out[session_files.BOOKKEEPING] += not messages
                for message in session_files.stamped(
                    messages, record["id"], record.get("timestamp")
                ):
                    chat.messages.append((where, message))
        yield chat


def _directory(path: Path) -> str | None:
    """A chat does not name its folder. Newer releases note that beside the folder of chats."""
    marker = path.absolute().parent.parent / ".project_root"
    return marker.read_text("utf-8").strip() if marker.is_file() else None


def _apply(where: str, value: Json, records: dict[str, Located]) -> None:
    """A message that is written again under its id has gained its tools' results."""
    if "$rewindTo" in value:
        while value["$rewindTo"] in records:
            records.popitem()
    elif "type" in value:
        records[value["id"]] = where, value
    else:
        for number, record in enumerate(value.get("$set", value).get("messages", ()), 1):
            records[record["id"]] = f"{where}, message {number}", record


def _messages(record: Json) -> Iterator[Json]:
    if record["type"] == "user":
        sent = _text(record["content"])
        shown = _text(record.get("displayContent") or sent)
        typed = shown.partition(_REFERENCED_FILES)[0].strip()
        if typed and not re.match(_FROM_PROGRAM, typed):
            has_files = _REFERENCED_FILES in sent or any(map(_is_file, _parts(record["content"])))
            yield {"role": "user", "content": [typed, {"type": "file"}] if has_files else typed}
    elif record["type"] == "gemini":
        calls = record.get("toolCalls") or []
        stubs = [{"name": call["name"], "args": call.get("args", {})} for call in calls]
        yield {"role": "assistant", "content": _text(record.get("content")), "tool_calls": stubs}
        for call in calls:
            output = "\n".join(map(_output, _parts(call.get("result"))))
            yield {"role": "tool", "name": call["name"], "content": output}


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
