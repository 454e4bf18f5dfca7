"""Turns whose claim was later corrected. Search still finds them, but recall leaves them out.

Otherwise a prompt could hold the corrected entry beside the words that it replaced.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.entries.citations import cited_turns
from citemem.index.terms import content_terms
from citemem.model.citation import Citation
from citemem.model.entry import Entry, Hit
from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader

_KEY = "turns"


def note(reader: Reader, changes: Changes, old: Entry, new: Entry, fresh: list[Citation]) -> None:
    """Marks the old revision's turns, if the new one takes back words that were said in them."""
    dropped = content_terms(old.heading) - content_terms(f"{new.heading} {new.text}")
    stale = [
        citation
        for citation in (old.citations if dropped else ())
        for message in reader.messages(citation.session, citation.start, citation.end)
        if dropped & content_terms(message.text)
    ]
    if turns := set(cited_turns(reader, stale)) - set(cited_turns(reader, fresh)):
        known = changes.state.get(("outdated", _KEY)) or _stored(reader)
        changes.state["outdated", _KEY] = known | {turn_name(*turn): 1 for turn in turns}


def without(reader: Reader, hits: list[Hit]) -> list[Hit]:
    known = _stored(reader) if any(hit.kind == "message" for hit in hits) else {}
    return [
        hit
        for hit in hits
        if not known or hit.kind != "message" or turn_name(hit.session, hit.turn) not in known
    ]


def _stored(reader: Reader) -> dict[str, int]:
    return reader.state("outdated", _KEY).get(_KEY, {})


def turn_name(session: str, turn: int) -> str:
    return digest(session, str(turn))
