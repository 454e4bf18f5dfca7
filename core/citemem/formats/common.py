"""What the formats share: lines, JSON, and the fields that every entry has."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from citemem import clock
from citemem.errors import InvalidInput
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.text.measure import well_formed

Complain = Callable[[str], None]
"""Reports a flaw that does not stop the record from being read."""

CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
CONFLICT_CAUSE = "a git conflict marker; resolve the conflict"
NOT_UTF8 = "it is not UTF-8 text, so it is neither read nor changed; save it again as UTF-8"
# JSON leaves these raw, and many programs take them for line ends.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Unreadable(ValueError):
    """A record that is skipped, reported and kept."""


def lines(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, only CR and LF end a line."""
    return io.StringIO(text, newline="").readlines()


def dump(record: Json) -> str:
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", _ENCODER.encode(record))


def quoted(text: str) -> str:
    """How a string stands in a line that `dump` made."""
    return dump({"": text})[4:-1]


def comment(label: str, record: Json) -> str:
    escaped = dump(record).replace("-->", "--\\u003e")
    return f"<!-- {label}: {escaped} -->"


def load(text: str) -> Json:
    # Joining two files leaves the second one's byte-order mark at the start of a line.
    text = text.strip().lstrip("\ufeff")
    if CONFLICT.match(text) or text == "=======":
        raise Unreadable(CONFLICT_CAUSE)
    try:
        record = json.loads(text, strict=False) if "\t" in text else json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            record = json.loads(well_formed(_ENCODER.encode(record)))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid JSON ({error})") from None
    if not isinstance(record, dict):
        raise Unreadable("not a JSON object")
    return record


def utc(time: datetime) -> str:
    return clock.iso(time.astimezone(UTC))


def time(value: object, complain: Complain, default: datetime = clock.EPOCH) -> datetime:
    return _time_with_offset(value, complain, default).astimezone(UTC)


def _time_with_offset(value: object, complain: Complain, default: datetime) -> datetime:
    """A time that cannot be read is reported, and the entry is still read."""
    try:
        return default if value in (None, "") else clock.parse(value)
    except InvalidInput as error:
        complain(str(error))
        return default


def take_common(record: Json, created: object, complain: Complain) -> dict[str, Any]:
    """`Entry` fields from a record whose own keys were popped. What is left is kept as `extra`."""
    fields: dict[str, Any] = {"created": time(created, complain)}
    fields["updated"] = time(record.pop("updatedAt", None), complain, fields["created"])
    if said := record.pop("saidAt", None):
        fields["said"] = _time_with_offset(said, complain, fields["updated"])
    if re.fullmatch(r"\d{1,15}(\.0)?", rev := str(record.pop("rev", None) or 1).strip()):
        fields["rev"] = int(float(rev))
    else:
        complain(f"rev must be a whole number, so {rev!r:.40} is read as 1")
    try:
        fields["citations"] = [_citation(cited) for cited in record.pop("citations", None) or ()]
    except (TypeError, ValueError, LookupError, OverflowError):
        raise Unreadable("each citation needs a sessionId, a start and an end") from None
    fields["confirmed"] = record.pop("unconfirmed", False) in (False, None, "false")
    fields["uid"] = str(record.pop("uid", None) or "")
    for name, kind in {"learned": bool, "verbatim": bool, "wording": str, "restated": int}.items():
        if isinstance(value := record.pop(name, None), kind):
            fields[name] = value
    return {**fields, "extra": record}


def common_keys(entry: Entry) -> Json:
    """Our own keys, where they say something, and those of other programs."""
    ours = {
        "citations": [_cited(citation) for citation in entry.citations],
        "rev": entry.rev if entry.rev != 1 else None,
        "saidAt": entry.said and clock.iso(entry.said),
        "unconfirmed": not entry.confirmed,
        "learned": entry.learned,
        "verbatim": entry.verbatim,
        "wording": entry.wording,
        "restated": entry.restated,
        "uid": entry.uid,
    }
    return {**entry.extra, **{key: value for key, value in ours.items() if value}}


def _citation(record: Json) -> Citation:
    quote = record["quote"] if "digest" in record and "quote" in record else None
    start, end = int(record["start"]), int(record["end"])
    if max(abs(start), abs(end)) > 2**53:
        raise ValueError
    known = ("sessionId", "start", "end", "digest", *(["quote"] if quote else []))
    return Citation(
        str(record["sessionId"]),
        start,
        end,
        str(record.get("digest", "")),
        (int(quote[0]), int(quote[1])) if quote else None,
        {key: value for key, value in record.items() if key not in known},
    )


def _cited(citation: Citation) -> Json:
    record: Json = {"sessionId": citation.session, "start": citation.start, "end": citation.end}
    if citation.digest:
        record["digest"] = citation.digest
    if citation.quote:
        record["quote"] = citation.quote
    return {**record, **citation.extra}
