"""Entries that show one sentence of the user's, each for a claim of its own.

"Ich wohne in Graz und esse kein Fleisch" holds two facts. When one ends, the other stays.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from citemem.entries.language.restating import is_qualified
from citemem.hiding import finding
from citemem.index.claims import content_words, is_negated, shared_words
from citemem.model.entry import HEADINGS, Entry
from citemem.protocols.store import Reader
from citemem.text.measure import canonical, one_line

_MOST = 4
"""A page could have one sentence saved in many wordings, to fill the profile with it."""
_BETWEEN_CLAIMS = r"[,;]\s+|[，；]|\s+(?=(?:and|but|und|aber|y|pero|et)\s)"


def with_claim(wording: str, same_sentence: Sequence[Entry]) -> Entry | None:
    """Of the entries that show a sentence, the one that a model's wording of it restates."""
    claim = _meant(wording)
    for entry in same_sentence:
        meant = _meant(entry.wording) if entry.verbatim else ""
        if not (claim and meant) or _is_within(claim, meant) or _is_within(meant, claim):
            return entry
    return same_sentence[0] if len(same_sentence) >= _MOST else None


def without_claim(reader: Reader, gone: Entry) -> list[Entry]:
    """The next revision of each entry that would go on showing the claim of `gone`."""
    if not gone.verbatim:
        return []
    found = reader.entries(["fact", "note"], containing=canonical(gone.heading))
    return [
        _cut(reader, entry, gone)
        for entry in found
        if entry.verbatim and (entry.heading, entry.project) == (gone.heading, gone.project)
        if entry.identity != gone.identity
    ]


def _cut(reader: Reader, entry: Entry, gone: Entry) -> Entry:
    """If the sentence cannot be cut safely, the model's wording waits for review instead."""
    parts = re.split(_BETWEEN_CLAIMS, entry.heading)
    kept = [part for part in parts if _fit(reader, part, gone) <= _fit(reader, part, entry)]
    # In "I don't eat meat and fish", the second part needs the first.
    loses_negation = is_negated(_meant(entry.wording)) and not is_negated(" ".join(kept))
    is_safe = 0 < len(kept) < len(parts) and not (loses_negation or is_qualified(entry.heading))
    if is_safe:
        line = re.sub("…(?: …)+", "…", " ".join(part if part in kept else "…" for part in parts))
    else:
        line = _meant(entry.wording)
        entry = replace(entry, confirmed=False, verbatim=False, wording="")
    text = line if entry.text == entry.heading else entry.text
    fields: dict[str, Any] = {"text": text, HEADINGS[entry.kind]: line}
    return replace(entry, **fields, rev=entry.rev + 1)


def _fit(reader: Reader, part: str, entry: Entry) -> int:
    """How many of the part's words are in the entry's claim, and in its quotes."""
    quotes = [
        one_line(message.whole.text[slice(*citation.quote)])
        for citation in entry.citations
        if citation.quote
        for message in finding.cited(reader, citation)[:1]
    ]
    return sum(len(shared_words(part, text)) for text in (_meant(entry.wording), " ".join(quotes)))


def _meant(wording: str) -> str:
    return wording.partition("\n")[0]


def _is_within(claim: str, other: str) -> bool:
    return claim == other or 3 * len(shared_words(claim, other)) > 2 * len(content_words(claim))
