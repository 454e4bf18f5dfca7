"""Times: now, as people and programs write them, and as the files hold them."""

import re
from datetime import UTC, date, datetime, timedelta

from citemem.errors import InvalidInput

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(\d{4})\s*[年./-]\s*(\d{1,2})\s*[月./-]\s*(\d{1,2})\s*日?")


def now() -> datetime:
    """Local time, so that "yesterday" is the speaker's, to the millisecond that files keep."""
    return _to_millisecond(datetime.now().astimezone())


def micros(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse(value: object) -> datetime:
    """A datetime, date, epoch number (seconds or milliseconds) or text. No zone means local."""
    try:
        if isinstance(value, str):
            value = _read(value.strip())
        if isinstance(value, int | float) and not isinstance(value, bool):
            value = EPOCH + timedelta(milliseconds=value if abs(value) > 1e11 else value * 1000)
        if not isinstance(value, date):
            raise ValueError("it is not a date")
        if not isinstance(value, datetime):
            value = datetime(value.year, value.month, value.day)
        if not 1 < value.year < 9999:
            raise ValueError("the year is out of range")
        return _to_millisecond(value if value.tzinfo else value.astimezone())
    except (ValueError, OverflowError, OSError) as error:
        raise InvalidInput(
            f"cannot read the time {value!r:.60} ({error!s:.80}); write it like 2026-09-01T10:00Z"
        ) from None


def _read(text: str) -> datetime | float:
    if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
        return float(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    from dateutil import parser

    if len(text) > 100:
        raise ValueError("it is too long")
    text, year_first = _YEAR_FIRST.subn(r"\1-\2-\3 ", text, count=1)
    # Two readings that differ in all that the text leaves open agree only if it leaves nothing.
    one = parser.parse(text, default=datetime(2001, 1, 1))
    other = parser.parse(text, default=datetime(2002, 2, 2), dayfirst=not year_first)
    if one != other:
        raise ValueError("its day, month or year is missing or ambiguous")
    return one


def _to_millisecond(time: datetime) -> datetime:
    spare = time.microsecond % 1000
    return time.replace(microsecond=time.microsecond - spare) if spare else time
