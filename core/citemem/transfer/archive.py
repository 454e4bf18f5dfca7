"""The export file: JSON Lines, with a header and then a section for each user."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Annotated, Any, get_args

from msgspec import Meta, ValidationError, convert

from citemem import clock, limits
from citemem.distill.cursors import Cursor
from citemem.entries import tombstones
from citemem.errors import InvalidInput
from citemem.formats import messages as message_format
from citemem.formats.common import Unreadable
from citemem.memory import Memory
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.model.link import Link
from citemem.model.message import Message
from citemem.model.space import space_name
from citemem.protocols.store import Table
from citemem.transcripts.erased import inherited
from citemem.transfer import snapshot
from citemem.transfer.report import Report
from citemem.transfer.snapshot import Snapshot
from citemem.transfer.sources.json_values import Record

FORMAT = 1
_Seq = Annotated[int, Meta(ge=1, le=limits.MESSAGES_PER_SESSION)]
_Count = Annotated[int, Meta(ge=0, le=10**15)]
_Hash = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
_Fingerprints = list[tuple[_Seq, str, str | None]]
# Every character that could end a line or drive a terminal is escaped.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029]")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def export(
    memory: Memory,
    file: IO[str],
    *,
    all_users: bool = False,
    project: str | None = None,
    advance: Callable[[int], None] = lambda count: None,
) -> Report:
    """Writes all that the user has, or only one project's part. `advance` counts messages."""
    report = Report()
    file.write(_line({"citemem": "export", "format": FORMAT, "all_users": all_users}))
    for store in snapshot.every_part(memory._store) if all_users else [memory._store]:
        part = snapshot.of_store(store)
        part = part if project is None else snapshot.of_project(part, project)
        file.writelines(map(_line, _about(part)))
        for messages in part.sessions.values():
            file.write("".join(_line(_message(message)) for message in messages))
            report.messages += len(messages)
            advance(len(messages))
        file.write(_line({"type": "end"}))
        report.problems += store.backend.problems(store.scope)
        report.sessions += len(part.sessions)
        report.entries += sum(not entry.ended for entry in part.entries)
    return report


def recognises(value: object = None) -> bool:
    return isinstance(value, dict) and value.get("citemem") == "export"


def is_part(value: object) -> bool:
    """Whether this is one of our own records, which could pass for a plain message."""
    keys = value.keys() if isinstance(value, dict) else set()
    return keys >= {"session", "seq", "turn", "at"} or keys in ({"type", "name"}, {"type", "entry"})


def sections(records: Iterable[Record], name: str, faults: Report) -> Iterator[Snapshot]:
    """Each user's part, whole or not at all: one that lost a line might un-forget something.

    `faults` is where the reader of `records` puts the lines that it skips.
    """
    part, before, start = None, len(faults.problems), 1

    def refuse(why: str) -> None:
        faults.problem(f"{name}:{start}", f"the user's part that starts here {why}")

    for line, record in records:
        if recognises(record):
            if str(record.get("format")) != str(FORMAT):
                raise InvalidInput(
                    f"it is an export in format {record.get('format')!r:.20}, and this citemem "
                    f"reads format {FORMAT}; upgrade citemem"
                )
            continue
        try:
            if record["type"] in ("user", "space"):
                if part:
                    refuse("has no end, so none of it is imported")
                part, before, start = Snapshot(), len(faults.problems), line
                if record["type"] == "space":
                    part.space = space_name(record["name"])
                else:
                    part.user = _optional("user", record["name"])
            elif part is None:
                raise InvalidInput("the record is in no user's part")
            elif record["type"] != "end":
                _take(part, record)
            else:
                whole, part = part, None
                if len(faults.problems) == before:
                    yield whole
                else:
                    refuse("is not imported; mend or delete the lines named above")
        except (LookupError, TypeError, ValueError) as error:
            faults.problem(f"{name}:{line}", _cause(error))
    if part:
        refuse("has no end: the file was cut short, so none of it is imported")


def _about(part: Snapshot) -> Iterator[Json]:
    yield {"type": "space" if part.space else "user", "name": part.space or part.user}
    for entry in part.entries:
        yield {"type": "entry", "entry": entry.to_record()}
    for key, link in part.links.items():
        yield {"type": "tie", "key": key, **link.to_record()}
    for (table, key), record in part.state.items():
        yield {"type": "state", "table": table, "key": key, "record": record}
    for record in part.passes:
        yield {"type": "pass", "record": record}


def _message(message: Message) -> Json:
    return {"type": "message", **message_format.to_record(message)}


def _line(record: Json) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", _encode(record)) + "\n"


def _take(part: Snapshot, record: Json) -> None:
    kind = record["type"]
    if kind == "message":
        message = _read_message(record)
        part.sessions.setdefault(message.session, []).append(message)
    elif kind == "entry":
        fields = dict(record["entry"])
        times = {k: clock.parse(fields[k]) for k in ("created", "updated", "said") if fields.get(k)}
        part.entries.append(Entry.from_record(fields | times))
    elif kind == "tie":
        part.links[_typed("key", record["key"], _Hash)] = _read_link(record)
    elif kind == "state":
        table: Any = validation.choice("table", record["table"], get_args(Table))
        if not re.fullmatch("([a-z]{1,20}-)?[0-9a-f]{24}|[a-z]{5,20}", record["key"]):
            raise InvalidInput(f"there is no record with the key {record['key']!r:.60}")
        if (table, record["key"]) == ("erased", tombstones.KEY):  # as version 0.1 wrote it
            table = "tombstones"
        part.state[table, record["key"]] = _read_state(table, record["record"])
    elif kind == "pass":
        done = dict(record["record"])
        lists = {key: list(map(dict, done[key])) for key in ("changes", "refused") if key in done}
        part.passes.append(done | lists)
    else:
        raise InvalidInput(f"there is no record of the type {kind!r:.60}")


def _read_message(record: Json) -> Message:
    message = message_format.from_record(record)
    validation.name("session", message.session)
    for key in ("name", "id", "project"):
        _optional(key, record.get(key))
    validation.whole_number("turn", message.turn, 1, message.seq)
    return message


def _read_link(record: Json) -> Link:
    try:
        return Link.from_record(record)
    except ValueError as error:
        raise InvalidInput(f"tie: {error}") from None


def _read_state(table: Table, record: Json) -> Json:
    if table == "cursors":
        return dict(_typed("cursor", list(Cursor(**record)), Cursor)._asdict())
    if table == "tombstones":
        return dict(_typed("tombstones", record, dict[str, list[str]]))
    if table == "published":
        return dict(_typed("published", record, dict[str, str]))
    if table == "erased":
        marks = {"marks": list(map(list, _typed("marks", record["marks"], _Fingerprints)))}
        return marks | {"inherited": _typed("inherited", inherited(record | marks), list[int])}
    return _counts(record)


def _counts(record: Json) -> dict[str, int]:
    return {name: _typed(name, value, _Count) for name, value in dict(record).items()}


def _typed(what: str, value: object, type: Any) -> Any:
    """The value as that type. A number in quotes, as other tools save it, is a number."""
    try:
        return convert(value, type, strict=False)
    except ValidationError as error:
        raise InvalidInput(f"{what}: {error}") from None


def _optional(what: str, value: object) -> str | None:
    return None if value is None else validation.name(what, value)


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"the record has no {error}"
    return (
        str(error) if isinstance(error, InvalidInput | Unreadable) else "a field has the wrong type"
    )
