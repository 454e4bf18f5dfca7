"""Times: now, as people and programs write them, and as the files hold them."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

from citemem.errors import InvalidInput

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONE_HOURS = {
    "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5,
    "EDT": -4, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8,
    "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
"""Only names that mean one zone. CST is Chicago's, China's and Cuba's."""
_YEAR_FIRST = re.compile(r"(\d{4})\s*[年./-]\s*(\d{1,2})\s*[月./-]\s*(\d{1,2})\s*日?")
_COMPACT = r"((?:19|20)\d\d[01]\d[0-3]\d)(\d{4}|\d{6})?"
"""Like 20261014 or 20261014203000. As epoch numbers these would be long before or after today."""
_TIME_OF_DAY = r"(?i)\d(?:[:Th]\d|\s?[ap]\.?m\b)|\d{9}|^-?\d{1,7}$|-\d\d \d\d$"
"""Or an epoch number."""
_END_OF_DAY = {"hour": 23, "minute": 59, "second": 59, "microsecond": 999_000}


def now() -> datetime:
    """Local time, so that "yesterday" is the speaker's, to the millisecond that files keep."""
    return _to_millisecond(datetime.now().astimezone())


def local(time: datetime, zone: tzinfo | None) -> datetime:
    """The time on the user's clock: in their zone, else at its own offset, else on this machine.

    UTC is not taken for an offset, since hosts stamp it on messages from anywhere.
    """
    if zone is None and time.utcoffset():
        return time
    try:
        return time.astimezone(zone)
    except (OverflowError, OSError):  # Windows has no local time before 1970
        return time


def zone(value: object) -> tzinfo:
    """A time zone, from its IANA name or its offset."""
    if isinstance(value, tzinfo):
        return value
    from zoneinfo import ZoneInfo

    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", str(value)):
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return ZoneInfo(str(value))
    except (LookupError, ValueError, OSError):
        raise InvalidInput(
            f"timezone must be like Europe/Oslo or -08:00; got {value!r:.60}."
        ) from None


def micros(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse(value: object, zone: tzinfo | None = None) -> datetime:
    """A datetime, date, epoch number (seconds or milliseconds) or text, to the millisecond.

    One that names no zone is in `zone`, or else local.
    """
    return _to_millisecond(_parse(value, zone))


def parse_end(value: object, zone: tzinfo | None = None) -> datetime:
    """The last moment of a period. A day with no time, as in "until Friday", counts whole."""
    return _parse(value, zone, _END_OF_DAY if _is_only_a_day(value) else {})


def _is_only_a_day(value: object) -> bool:
    if isinstance(value, str | int):
        return not re.search(_TIME_OF_DAY, str(value))
    return isinstance(value, date) and not isinstance(value, datetime)


def _parse(value: object, zone: tzinfo | None, time: dict[str, Any] | None = None) -> datetime:
    try:
        if isinstance(value, str):
            value = _read(value.strip())
        if isinstance(value, int) and re.fullmatch(_COMPACT, str(value)):
            value = _read(str(value))
        if isinstance(value, int | float) and not isinstance(value, bool):
            value = EPOCH + timedelta(milliseconds=value if abs(value) > 1e11 else value * 1000)
        if not isinstance(value, date):
            raise ValueError("it is not a date")
        if not isinstance(value, datetime):
            value = datetime(value.year, value.month, value.day)
        if not 1 < value.year < 9999:
            raise ValueError("the year is out of range")
        if time:
            value = value.replace(**time)
        if value.tzinfo:
            return value
        return value.replace(tzinfo=zone) if zone else value.astimezone()
    except (ValueError, OverflowError, OSError) as error:
        raise InvalidInput(
            f"cannot read the time {value!r:.60} ({error!s:.80}); write it like 2026-09-01T10:00Z"
        ) from None


def _read(text: str) -> datetime | float:
    if compact := re.fullmatch(_COMPACT, text):
        return datetime.fromisoformat("T".join(filter(None, compact.groups())))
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
    # People write UTC+8 for eight hours ahead, which dateutil, like POSIX, reads as behind.
    text = re.sub(r"(?i)\(?\b(?:UTC|GMT) ?([+−-]\d{1,2}(?::?\d\d)?)(?:\)| \(.*\))?", _offset, text)
    text = re.sub(r"(?<=[+-]\d{4}) [A-Z]{3,5}$", "", text)  # Go adds the zone's name
    # Two readings that differ in all that the text leaves open agree only if it leaves nothing.
    one = parser.parse(text, default=datetime(2001, 1, 1), tzinfos=_zone)
    other = parser.parse(text, default=datetime(2002, 2, 2), tzinfos=_zone, dayfirst=not year_first)
    if one != other:
        raise ValueError("its day, month or year is missing or ambiguous")
    return one


def _offset(written: re.Match[str]) -> str:
    sign, digits = written[1][0].replace("−", "-"), written[1][1:].replace(":", "")
    return sign + (digits.zfill(4) if len(digits) > 2 else digits.zfill(2) + "00")


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """For dateutil, which would take a name that it does not know for local time."""
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    if name not in _ZONE_HOURS:
        raise ValueError(f"the zone {name} is unknown, or the name of several; give its offset")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))


def _to_millisecond(time: datetime) -> datetime:
    spare = time.microsecond % 1000
    return time.replace(microsecond=time.microsecond - spare) if spare else time
