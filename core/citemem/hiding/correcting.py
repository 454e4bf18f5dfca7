"""Marking what a correction took back. Search still finds it, but recall leaves it out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

from citemem import clock
from citemem.hiding import finding
from citemem.hiding.finding import Found
from citemem.hiding.linking import sure
from citemem.hiding.matching import Match, Sentence
from citemem.hiding.topic import Topic
from citemem.hiding.words import claim_of
from citemem.model.citation import Citation
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.link import Claim, Correction, Link, Mark
from citemem.model.message import Message
from citemem.text.sentences import sentences

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader

_MOST_SENTENCES = 200
_DISTINCTIVE = 2.0
"""Dropped words of this weight are a claim of their own, as an old address is."""


def supersede_entry(
    reader: Reader,
    changes: Changes,
    old: Entry,
    new: Entry,
    fresh: Sequence[Citation] = (),
    *,
    key: str = "",
) -> None:
    """Marks the sentences that make a claim of `old` which `new` takes back.

    `fresh` cites the correction itself, which may well mention what it corrects.
    If `old` is only part of a revision, `key` is that revision's `link_key`.
    """
    old_text, new_text = (f"{each.heading}\n{each.text}\n{each.wording}" for each in (old, new))
    if old.heading == new.heading:  # then a model's wording of it has not been taken back
        new_text += f"\n{old.wording}"
    if not (taken_back := _taken_back(old_text, new_text)):
        return
    whole = Topic.of(reader, [old])
    statements = finding.statements(old)
    claims = {text: claim for text, claim in taken_back.items() if text in statements}
    found = [
        f for m in whole.cited for f in finding.carrying(m, taken_back.values(), in_reply=True)
    ]
    # What backed the old claim needs no likeness to it, only what the correction took back.
    headline = [claim for text, claim in claims.items() if text in old.heading]
    found += [each for each in whole.evidence if any(map(Sentence(each.text).sides_with, headline))]
    # A quote in other words, as in another language, falls with the claim that it backed.
    if claims and any(citation.quote for citation in old.citations):
        still_true = Sentence(new.heading)
        for text, claim in whole.claims.items():
            if (
                text not in old.heading
                and text not in [*statements, *finding.inner_claims(new.heading)]
                and still_true.match(claim) < Match.LIKELY
            ):
                claims[text] = claim
    topic = replace(whole, claims=claims | _dropped_words(claims))
    found += topic.restatements(reader)
    corrections = {(m.session, m.seq) for c in fresh for m in finding.cited(reader, c)}
    additions = _taken_back(new_text, old_text).values()
    marks = [
        each.mark
        for each in sure(found)
        if (each.message.session, each.message.seq) not in corrections
        or not _is_correction(each, additions)
    ]
    changes.links[key or link_key(old)] = Link(
        entry_key=old.identity,
        project=old.project,
        superseded=True,
        marks=tuple(marks),
        claims=tuple(topic.claims.values()),
        since=clock.micros(clock.now()),
    )


def link_key(old: Entry) -> str:
    """Of the link that marks what this revision claimed."""
    return digest("superseded", old.identity, old.version)


def supersede_message(reader: Reader, changes: Changes, old: Message, new: Message) -> None:
    """Marks a message that its host has edited, and what the replies to it repeat of it."""
    topic = Topic(claims=_taken_back(old.whole.text, new.text))
    marks = [Mark.of(old, span) for span in sentences(old.whole.text)]
    marks += [found.mark for found in sure(topic.in_replies(reader, [old]))]
    key = digest("superseded", old.session, str(old.seq))
    changes.links[key] = Link(superseded=True, marks=tuple(marks))


def _taken_back(old: str, new: str) -> dict[str, Claim]:
    """By sentence, the claims of the old text that the new one no longer makes."""
    old_texts, new_texts = (
        dict.fromkeys(text[slice(*span)] for span in sentences(text)) for text in (old, new)
    )
    changed = [text for text in old_texts if text not in new_texts][:_MOST_SENTENCES]
    added = [text for text in new_texts if text not in old_texts] or list(new_texts)
    successors = [Sentence(text) for text in added[:_MOST_SENTENCES]] if changed else []
    claims = {}
    for text in changed:
        claim = claim_of(text)
        closest = max(successors, key=lambda each: len(each.shared(claim)), default=Sentence(""))
        correction = _correction(Sentence(text), claim, closest)
        if claim.words and correction != Correction():
            claims[text] = claim._replace(correction=correction)
    return claims


def _correction(old: Sentence, claim: Claim, new: Sentence) -> Correction:
    kept = new.shared(claim)
    follows = {word.key: word.after for word in claim_of(new.text).words}
    order = list(follows)
    swapped = (
        (first.key, second.key)
        for first, second in combinations([word for word in kept if word.key in follows], 2)
        if follows[first.key] == second.after and order.index(first.key) > order.index(second.key)
    )
    return Correction(
        dropped=tuple(word.key for word in claim.words if word not in kept),
        old_denial=old.denies if old.denies != new.denies else None,
        old_order=next(swapped, ()),
    )


def _dropped_words(claims: dict[str, Claim]) -> dict[str, Claim]:
    """So that "send it to Heron Quay" is caught, however much else the old claim said."""
    narrower = {}
    for text, claim in claims.items():
        dropped = claim.correction.dropped if claim.correction else ()
        words = tuple(word for word in claim.words if word.key in dropped)
        if words != claim.words and (part := claim._replace(words=words)).weight >= _DISTINCTIVE:
            narrower[text + "\n"] = part
    return narrower


def _is_correction(found: Found, additions: Iterable[Claim]) -> bool:
    """Whether the user's sentence has what is new in the new claim."""
    sentence = Sentence(found.text)
    is_users = found.message.role == "user"
    return is_users and any(sentence.match(c, in_reply=True) >= Match.WEAK for c in additions)
