"""Reads DSH's own session logs: every format version, compressed or plain."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from citemem import Citation, InvalidInput, Message
from citemem_dsh import events
from citemem_dsh.events import Json

if TYPE_CHECKING:
    from citemem.transfer import Chat

_ZSTD = b"\x28\xb5\x2f\xfd"
_HEADER = re.compile(rb'"type":\s*"session"')
_HEADER_BYTES = 4096
_FILE = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")


@dataclass(frozen=True, slots=True)
class SessionLog:
    id: str
    cwd: str | None
    messages: list[Json]
    """What `Memory.log` takes. A fork's copy of its parent's messages is left out."""
    route: Json | None
    """The provider and model that the session used last."""
    parent: str | None = None
    """The session that this one was forked or delegated from."""
    delegated: bool = False


def read_log(path: str | os.PathLike[str]) -> SessionLog:
    """Read one log file. Raises `InvalidInput` for a file that is not one."""
    header, rows = _read(Path(path))
    inherited = header.get("seedLength", 0)
    route = None
    for row in rows:
        if row["type"] == "session/end-seed" and row.get("data", {}).get("inherited"):
            inherited = row["seq"]
        elif row["type"] == "request/header":
            route = row.get("data", {}).get("header", {}).get("config")
    own_messages = [
        message for seq, message in _messages(Path(path), header, rows) if seq >= inherited
    ]
    parent, delegated = header.get("parentSession"), header.get("origin") == "subagent"
    return SessionLog(header["id"], header.get("cwd"), own_messages, route, parent, delegated)


def find_logs(folder: str | os.PathLike[str]) -> list[Path]:
    """The current log of each session under a folder, such as `$DSH_HOME/sessions`."""
    folders = sorted({path.parent for path in Path(folder).rglob("session*.jsonl*")})
    return [path for each in folders for path in _by_version(each)[-1:]]


def is_log(path: Path) -> bool:
    """With the next three functions, this makes the module a `citemem.transfer.LogSource`."""
    with path.open("rb") as file:
        start = file.readline(_HEADER_BYTES)
    if start.startswith(_ZSTD):
        return path.name.startswith("session") or path.suffix == ".zstd"
    return bool(_HEADER.search(start)) and b'"version"' in start


def is_outdated(path: Path) -> bool:
    return path in _by_version(path.parent)[:-1]


def read_chat(path: Path) -> Chat:
    from citemem.transfer import Chat

    log = read_log(path)
    messages = [(f"{path}, message {n}", each) for n, each in enumerate(log.messages, 1)]
    if log.delegated or not log.parent:
        return Chat(log.id, log.cwd, messages=messages, parent=log.parent)
    return Chat(log.id, log.cwd, messages=messages, forked_from=[log.parent])


def cited_ids(note: Path, citation: Citation) -> set[str]:
    """Empty unless the note lies in a DSH home that still has the cited log."""
    homes = [home for home in note.absolute().parents[:3] if (home / "sessions").is_dir()]
    with suppress(InvalidInput):
        if homes:
            return {message.id for message in cited(homes[0], citation) or ()}
    return set()


def versions(home: Path, session: str) -> list[Path]:
    """A session's log files, oldest format first. DSH keeps the old one when it migrates."""
    name = _folder_name(session)
    # The folder above is named after the session's directory in a way that cannot be undone.
    projects = sorted((home / "sessions").glob("*")) if name else []
    return next(filter(None, (_by_version(project / name) for project in projects)), [])


def cited(
    home: Path, citation: Citation, project_of: Callable[[str], str | None] = lambda cwd: None
) -> list[Message] | None:
    """The messages among the events that an older note cites, or None if that log is gone.

    Migration renumbers events, so this reads the oldest file that reaches the cited number.
    """
    for path in versions(home, citation.session):
        header, rows = _read(path)
        if rows and citation.end <= rows[-1]["seq"] + 1:
            project = project_of(header["cwd"]) if header.get("cwd") else None
            return [
                Message(
                    citation.session,
                    seq,
                    message["role"],
                    _with_calls(message),
                    datetime.fromtimestamp(message["at"] / 1000, UTC),
                    name=message.get("name"),
                    given_id=message["id"],
                    project=project,
                )
                for seq, message in _messages(path, header, rows)
                if citation.start <= seq <= citation.end
            ]
    return None


def _with_calls(message: Json) -> str:
    calls = [
        f"[calls {call['name']}] {json.dumps(call['args'], ensure_ascii=False)}"
        for call in message.get("tool_calls", ())
    ]
    return "\n".join(filter(None, [message["content"], *calls]))


def _by_version(folder: Path) -> list[Path]:
    named = ((_FILE.fullmatch(path.name), path) for path in folder.glob("session*"))
    return [path for _, path in sorted((int(m[1] or 0), path) for m, path in named if m)]


def _folder_name(session: str) -> str:
    """DSH writes each UTF-16 unit that is not plain as `~XXXX`."""

    def escape(match: re.Match[str]) -> str:
        return "~" + match[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"\." if session in (".", "..") else r"[^A-Za-z0-9._-]", escape, session)


def _messages(path: Path, header: Json, rows: list[Json]) -> list[tuple[int, Json]]:
    try:
        numbered = list(events.messages(rows))
    except (LookupError, TypeError, AttributeError) as error:
        raise InvalidInput(f"{path} has an event of an unknown shape ({error!r}).") from error
    for _, message in numbered:
        # A subagent's prompt was written by the model that started it.
        if header.get("origin") == "subagent" and message["role"] == "user":
            message["role"] = "assistant"
    return numbered


def _read(path: Path) -> tuple[Json, list[Json]]:
    rows = _rows(path)
    header = next(rows, {})
    if header.get("type") != "session" or not isinstance(header.get("id"), str):
        raise InvalidInput(f"{path} is not a DSH session log: it has no session header.")
    # Version 0 packs streamed chunks into rows without a number.
    numbered = [row for row in rows if "seq" in row and "type" in row]
    if not all(isinstance(row.get(key), int) for row in numbered for key in ("seq", "time")):
        raise InvalidInput(f"{path} has an event whose seq or time is not a number.")
    return header, numbered


def _rows(path: Path) -> Iterator[Json]:
    import zstandard

    try:
        with path.open("rb") as file:
            stream = (
                zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                if path.suffix in (".zstd", ".zst")
                else file
            )
            lines = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
            for number, line in enumerate(lines, 1):
                try:
                    row = json.loads(line)
                except ValueError as error:
                    # A last line without its end is one that DSH is still writing.
                    if line.isspace() or not line.endswith("\n"):
                        continue
                    raise InvalidInput(f"{path}, line {number}, is not JSON: {error}") from error
                if isinstance(row, dict):
                    yield row
    except (OSError, zstandard.ZstdError) as error:
        raise InvalidInput(f"Could not read {path}: {error}") from error
