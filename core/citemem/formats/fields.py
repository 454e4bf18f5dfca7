"""The keys that facts, lessons and notes share, and telling that a person has edited an entry.

A field of `Entry` that is not named in `_SPECIAL` needs no code here or in any format: it is stored
under its own name whenever it does not have its default.
"""

from __future__ import annotations

import dataclasses
import re
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, get_type_hints

from citemem import clock
from citemem.errors import InvalidInput
from citemem.formats.common import Complain, Unreadable
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.json_object import Json

TypedAt = Callable[[], datetime]
"""Gives the time at which a record was typed or edited, as far as its file tells."""

CHECK = "check"
"""The key of two checksums: of the heading, and of the text."""
WAS = "was"
"""The key of the same for the last revision that was stored without them, as by version 0.1."""
_SPECIAL = {
    *("kind", "id", "text", "tags", "title", "keywords", "outcome", "description", "type"),
    *("project", "citations", "rev", "confirmed", "created", "updated", "said"),
    *("ended", "merged_into", "score", "space", "extra"),
}
_PLAIN = [f.name for f in dataclasses.fields(Entry) if f.init and f.name not in _SPECIAL]
_TYPED_DATE = "createdAt"
"""In `Entry.extra`, a date that could not be read, so that it is written back as it was typed."""


def unknown_time() -> datetime:
    return clock.EPOCH


def read(record: Json, created: object, complain: Complain, typed_at: TypedAt, **own: Any) -> Entry:
    """An entry from its kind's `own` fields and the rest of its record. Unknown keys are kept."""
    born = _time(created, complain)
    updated = _time(record.pop("updatedAt", None), complain) or born
    if created not in (None, "") and not born:
        record[_TYPED_DATE] = created
    check = record.pop(CHECK, None)
    record.pop(WAS, None)
    entry = Entry(
        **own,
        created=born or clock.EPOCH,
        updated=updated or clock.EPOCH,
        said=_time(record.pop("saidAt", None), complain),
        rev=_revision(record.pop("rev", None), complain),
        citations=_citations(record.pop("citations", None)),
        confirmed=record.pop("unconfirmed", False) in (False, None, "false"),
        **_plain_fields(record, complain),
        extra=record,
    )
    if check and record:
        _refuse_misspelt_standing(record)
    for key in record:
        if key.lower().startswith("expir") and key != "expires":
            complain(f'the key {key!r:.40} is ignored; an expiry is written "expires"')
    if updated and check in (None, checksums(entry)):
        return entry
    same_heading = not check or str(check).startswith(checksum(entry.heading))
    return edited(entry, typed_at(), new_heading=not same_heading)


def edited(entry: Entry, at: datetime, *, new_heading: bool = False) -> Entry:
    """The entry as something that a person said at that time, which no older message overrules."""
    if new_heading:
        entry = dataclasses.replace(entry, verbatim=False, wording="")
    if at == clock.EPOCH:
        return entry
    at = max(at, entry.updated)
    return dataclasses.replace(entry, updated=at, said=at)


def written(entry: Entry) -> Json:
    """The shared keys that say something, and those of other programs."""
    plain = dataclasses.replace(entry, citations=[]).to_record()
    ours = {
        "unconfirmed": not entry.confirmed,
        "citations": [_cited(citation) for citation in entry.citations],
        "rev": entry.rev if entry.rev != 1 else None,
        "saidAt": entry.said and clock.iso(entry.said),
    }
    return {
        **entry.extra,
        **{key: value for key, value in ours.items() if value},
        **{name: plain[name] for name in _PLAIN if name in plain},
        CHECK: checksums(entry),
    }


def utc(time: datetime) -> str:
    return clock.iso(time.astimezone(UTC))


def checksums(entry: Entry) -> str:
    return checksum(entry.heading) + checksum(entry.text)


def checksum(text: str) -> str:
    """Six hex digits, which wrapping or indenting the text does not change."""
    return f"{zlib.crc32(''.join(text.split()).encode('utf-8', 'surrogatepass')) & 0xFFFFFF:06x}"


def _time(value: object, complain: Complain) -> datetime | None:
    """A time that cannot be read is reported, and the entry is still read."""
    try:
        return None if value in (None, "") else clock.parse(value)
    except InvalidInput as error:
        complain(str(error))
        return None


def _revision(value: object, complain: Complain) -> int:
    if re.fullmatch(r"\d{1,15}(\.0)?", text := str(value or 1).strip()):
        return int(float(text))
    complain(f"rev must be a whole number, so {text!r:.40} is read as 1")
    return 1


def _plain_fields(record: Json, complain: Complain) -> dict[str, Any]:
    """Takes them out of the record. One of the wrong type is reported, and left there."""
    found: dict[str, Any] = {}
    for name in (name for name in _PLAIN if name in record):
        import msgspec

        value = record[name]
        try:
            if value in (None, ""):
                pass
            elif name == "expires":
                found[name] = clock.parse_end(value)
            else:
                found[name] = msgspec.convert(value, _types()[name], strict=False)
        except ValueError as error:
            complain(f"{name} is ignored: {error}")
        else:
            del record[name]
    return found


@cache
def _types() -> dict[str, Any]:
    return get_type_hints(Entry)


def _refuse_misspelt_standing(unknown: Json) -> None:
    """Ignoring such a key would show the entry more widely, or trust it more."""
    from difflib import get_close_matches

    for key in unknown:
        close = get_close_matches(key.lower(), ["unconfirmed", "project"], cutoff=0.8)
        if close and close[0] != key:
            raise Unreadable(
                f'the key {key!r} looks like a damaged "{close[0]}"; mend or remove it'
            )


def _citations(records: Any) -> list[Citation]:
    try:
        return [_citation(record) for record in records or ()]
    except (TypeError, ValueError, LookupError, OverflowError):
        raise Unreadable("each citation needs a sessionId, a start and an end") from None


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
