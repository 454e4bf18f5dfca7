"""Finding the tool output that an entry may have been copied from. The entry need not cite it."""

from dataclasses import replace
from itertools import chain

from citemem.entries import evidence, revisions
from citemem.entries.citations import Passage, cite
from citemem.entries.exposure import is_trusted
from citemem.index.claims import content_words, shared_words
from citemem.index.filters import Filter
from citemem.model.entry import Entry
from citemem.model.message import Message
from citemem.protocols.store import Reader
from citemem.scoped_store import ScopedStore
from citemem.search.run import query_for, search

_READ_BACK = 100
"""How many messages before a citation's end are looked through."""
_HITS = 5
_WORDS_SOUGHT = 6
"""A page that has most of a claim has most of its longest words, and those are quick to find."""
_CLAIM_CHARS = 500
_SHARE_NEARBY, _SHARE_ELSEWHERE = 1 / 3, 2 / 3
"""How much of a claim one sentence must have: in the session that the entry cites, or in any."""


def likely_source(store: ScopedStore, id: str) -> Passage | None:
    entry = revisions.get(store, id)
    if entry.space:
        return None
    nearby = store.read(lambda reader: _outputs_before(store, reader, entry))
    # A lesson's title may be the model's own, above a body that was dictated.
    claims = list(dict.fromkeys([entry.heading, entry.text[:_CLAIM_CHARS]]))
    if found := _repeating(claims, nearby, _SHARE_NEARBY):
        return found
    words = (sorted(dict.fromkeys(claim.split()), key=len)[-_WORDS_SOUGHT:] for claim in claims)
    query = query_for(
        store, " ".join(chain(*words)), _HITS, ["message"], filter=Filter(roles=("tool",))
    )
    hits = [hit for hit in search(store, query) if hit.kind == "message"]
    if found := _repeating(claims, hits, _SHARE_ELSEWHERE):
        return found
    # A claim that was translated or reworded shares no words with its page.
    if nearby and entry.standing == "unconfirmed":
        return Passage(cite(nearby[:1]), "ok", nearby[:1])
    return None


def _outputs_before(store: ScopedStore, reader: Reader, entry: Entry) -> list[Message]:
    """What the model had read when it made the latest citation, newest first."""
    return [
        message
        for cited in entry.citations[-1:]
        for message in reversed(reader.messages(cited.session, cited.end - _READ_BACK, cited.end))
        if message.role == "tool" and message.text and reader.scope.sees(message.project)
        if not is_trusted(message, store.settings)
    ]


def _repeating(claims: list[str], outputs: list[Message], share: float) -> Passage | None:
    for claim in claims:
        best = evidence.closest(claim, outputs)
        if best and len(shared_words(claim, best.text)) >= share * len(content_words(claim)):
            return Passage(replace(best.citation, quote=best.span), "ok", [best.message])
    return None
