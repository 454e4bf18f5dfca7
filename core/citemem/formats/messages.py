"""A message as a JSON record: a line of `_sessions/KEY.jsonl`, or of an export.

Each record names its session and stands alone.
"""

import re
from functools import cache
from typing import Any, cast, get_args, get_type_hints

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.formats import common
from citemem.model import validation
from citemem.model.json_object import Json
from citemem.model.message import DETAILS, Message, Role

_WHOLE_NUMBER = re.compile(r"\d{1,9}(\.0)?")
_SEQ = re.compile(r'\s*\{\s*"seq":\s*(\d{1,9})\s*,')


def parse(line: str) -> Message:
    return from_record(common.load(line))


def from_record(record: Json) -> Message:
    try:
        return Message(
            session=_text(record, "session"),
            seq=_number(record, "seq"),
            role=cast(Role, validation.choice("role", record["role"], get_args(Role))),
            text=_text(record, "content"),
            at=clock.parse(record["at"]),
            name=_optional_text(record, "name"),
            given_id=_optional_text(record, "id"),
            project=_optional_text(record, "project"),
            turn=_number(record, "turn"),
            **{name: _detail(name, record[name]) for name in DETAILS if record.get(name)},
        )
    except KeyError as error:
        raise common.Unreadable(f"the message has no {error}") from None
    except InvalidInput as error:
        raise common.Unreadable(str(error)) from None


def seq_of(line: str) -> int | None:
    """The number of a line's message, even if a crash cut the line short."""
    try:
        return parse(line).seq
    except common.Unreadable:
        return int(match[1]) if (match := _SEQ.match(line)) else None


def render(message: Message) -> str:
    return common.dump(to_record(message)) + "\n"


def to_record(message: Message) -> Json:
    record = {
        "seq": message.seq,
        "turn": message.turn,
        "session": message.session,
        "project": message.project,
        "id": message.given_id,
        "at": clock.iso(message.at),
        "role": message.role,
        "name": message.name,
        **message.details,
        "content": message.whole.text,
    }
    return {key: value for key, value in record.items() if value is not None}


def _number(record: Json, key: str) -> int:
    value = record[key]
    # Other tools may save a number in quotes, or with a decimal point.
    if isinstance(value, str | float) and _WHOLE_NUMBER.fullmatch(str(value)):
        value = int(float(value))
    return validation.whole_number(key, value, 1, limits.MESSAGES_PER_SESSION)


def _text(record: Json, key: str) -> str:
    if not isinstance(value := record[key], str):
        raise InvalidInput(f'"{key}" must be text')
    return value


def _optional_text(record: Json, key: str) -> str | None:
    return _text(record, key) if record.get(key) else None


def _detail(name: str, value: object) -> Any:
    import msgspec  # slow to import, and most messages have no optional field

    try:
        return msgspec.convert(value, _field_types()[name], strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f'"{name}": {error}') from None


@cache
def _field_types() -> dict[str, Any]:
    return get_type_hints(Message)
