"""`_sessions/KEY.jsonl`: a message on each line. Each line names its session and stands alone."""

import re

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.formats import common
from citemem.model.message import Message

_SEQ = re.compile(r'\s*\{\s*"seq":\s*(\d{1,9})\s*,')


def parse(line: str) -> Message:
    record = common.load(line)
    try:
        session, seq, turn = record["session"], record["seq"], record["turn"]
        role, text, at = record["role"], record["content"], clock.parse(record["at"])
    except KeyError as error:
        raise common.Unreadable(f"the message has no {error}") from None
    except InvalidInput as error:
        raise common.Unreadable(str(error)) from None
    optional = [record.get(key) or None for key in ("name", "id", "project")]
    if not (
        all(
            type(number) is int and 0 < number <= limits.MESSAGES_PER_SESSION
            for number in (seq, turn)
        )
        and all(isinstance(value, str) for value in (session, text))
        and all(isinstance(value, str | None) for value in optional)
        and role in ("user", "assistant", "tool")
    ):
        raise common.Unreadable("a field of the message has the wrong type or value")
    return Message(session, seq, role, text, at, optional[0], optional[1], optional[2], turn)


def seq_of(line: str) -> int | None:
    """The number of a line's message, even if a crash cut the line short."""
    try:
        return parse(line).seq
    except common.Unreadable:
        return int(match[1]) if (match := _SEQ.match(line)) else None


def render(message: Message) -> str:
    record = {
        "seq": message.seq,
        "turn": message.turn,
        "session": message.session,
        "project": message.project,
        "id": message.given_id,
        "at": clock.iso(message.at),
        "role": message.role,
        "name": message.name,
        "content": message.text,
    }
    return common.dump({key: value for key, value in record.items() if value is not None}) + "\n"
