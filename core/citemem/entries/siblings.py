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
_GAP = "…"
_BETWEEN_CLAIMS = rf"(?<=[,;])\s+|(?<=[，；])|\s*{_GAP}\s*|\s+(?=(?:and|but|und|aber|y|pero|et)\s)"


def with_claim(wording: str, same_sentence: Sequence[Entry]) -> Entry | None:
    """Of the entries that show a sentence, the one that a model's wording of it restates."""
    for entry in same_sentence:
        if not entry.verbatim or _is_one_claim(_meant(wording), _claim(entry)):
            return entry
    return same_sentence[0] if len(same_sentence) >= _MOST else None


def are_siblings(entry: Entry, other: Entry) -> bool:
    """Whether they show some of one sentence, for different claims."""
    return (
        entry.verbatim
        and other.verbatim
        and not _is_one_claim(_claim(entry), _claim(other))
        and any(part in other.heading for part in _parts(entry))
    )


def without_claim(reader: Reader, gone: Entry) -> list[Entry]:
    """The next revision of each entry that would go on showing the claim of `gone`."""
    shown = (entry for entry in _showing_some_of(reader, gone) if _shows(reader, entry, gone))
    return [_cut(reader, entry, gone) for entry in shown]


def parts_of_others(reader: Reader, entry: Entry) -> list[str]:
    """The parts of an entry's sentence that other entries stand for."""
    return [
        part
        for other in _showing_some_of(reader, entry)
        for part in _own_parts(reader, other, entry)
        if part not in _own_parts(reader, entry, other)
    ]


def restored(reader: Reader, entry: Entry) -> list[Entry]:
    """An entry that returns, and then the next revision of each that lost words when it went.

    The claims that have ended in the meantime stay out of them all.
    """
    if not entry.verbatim:
        return [entry]
    others = reader.entries(["fact", "note"])
    held = {(other.identity, _claim(other)) for other in others}
    whole = entry
    for gone in reader.history():
        has_ended = gone.ended in ("forgotten", "revised", "outdated")
        if has_ended and (gone.identity, _claim(gone)) not in held and _is_beside(gone, whole):
            gone = _uncut(gone, whole) if _was_set_aside(gone, whole) else gone
            if are_siblings(gone, entry) and _shows(reader, entry, gone):
                entry = _cut(reader, entry, gone)
    cut = [other for other in others if _is_beside(other, entry) and _was_cut(other, entry)]
    return [entry, *(_uncut(other, entry) for other in cut if entry.verbatim)]


def _showing_some_of(reader: Reader, entry: Entry) -> list[Entry]:
    found = {
        other.key: other
        for part in (_parts(entry) if entry.verbatim else ())
        for other in reader.entries(["fact", "note"], containing=canonical(part))
    }
    return [other for other in found.values() if other.verbatim and _is_beside(other, entry)]


def _is_beside(other: Entry, entry: Entry) -> bool:
    return other.project == entry.project and other.identity != entry.identity


def _shows(reader: Reader, entry: Entry, gone: Entry) -> bool:
    """Whether the entry has the sentence that `gone` had, or still has the part that was its."""
    own = _own_parts(reader, gone, entry)
    return entry.heading == gone.heading or any(part in own for part in _parts(entry))


def _cut(reader: Reader, entry: Entry, gone: Entry) -> Entry:
    """If the sentence cannot be cut safely, the model's wording waits for review instead."""
    parts, dropped = _parts(entry), _own_parts(reader, gone, entry)
    kept = [part for part in parts if part not in dropped]
    # In "I don't eat meat and fish", the second part needs the first.
    loses_negation = is_negated(_claim(entry)) and not is_negated(" ".join(kept))
    if not 0 < len(kept) < len(parts) or loses_negation or is_qualified(entry.heading):
        return _with_heading(entry, _claim(entry), confirmed=False, verbatim=False, wording="")
    pieces = re.split(f"({_BETWEEN_CLAIMS})", entry.heading)
    line = "".join(_GAP if piece in dropped else piece for piece in pieces)
    return _with_heading(entry, re.sub(rf"{_GAP}(?:\s*{_GAP})+", _GAP, line))


def _was_cut(other: Entry, entry: Entry) -> bool:
    has_gap = other.verbatim and _GAP in other.heading and other.heading != entry.heading
    return (has_gap and set(_parts(other)) <= set(_parts(entry))) or _was_set_aside(other, entry)


def _was_set_aside(other: Entry, entry: Entry) -> bool:
    """Only a cut leaves an entry unconfirmed though it quotes what a confirmed one does."""
    quoted = {citation for citation in entry.citations if citation.quote}
    return other.standing == "unconfirmed" and not quoted.isdisjoint(other.citations)


def _uncut(other: Entry, entry: Entry) -> Entry:
    wording = other.wording if other.verbatim else other.heading
    return _with_heading(other, entry.heading, confirmed=True, verbatim=True, wording=wording)


def _with_heading(entry: Entry, line: str, **fields: Any) -> Entry:
    text = line if entry.text == entry.heading else entry.text
    fields |= {"text": text, HEADINGS[entry.kind]: line}
    return replace(entry, **fields, rev=entry.rev + 1)


def _parts(entry: Entry) -> list[str]:
    return list(filter(None, re.split(_BETWEEN_CLAIMS, entry.heading)))


def _own_parts(reader: Reader, entry: Entry, other: Entry) -> list[str]:
    """Those that fit its claim better than the other's, or else those that the other leaves."""
    leads = {part: _fit(reader, part, entry) - _fit(reader, part, other) for part in _parts(entry)}
    undecided = [part for part, lead in leads.items() if lead == 0]
    better = [part for part, lead in leads.items() if lead > 0]
    return better or undecided


def _fit(reader: Reader, part: str, entry: Entry) -> int:
    """How many of the part's words are in the entry's claim, and in its quotes."""
    quotes = [
        one_line(message.whole.text[slice(*citation.quote)])
        for citation in entry.citations
        if citation.quote
        for message in finding.cited(reader, citation)[:1]
    ]
    return sum(len(shared_words(part, text)) for text in (_claim(entry), " ".join(quotes)))


def _claim(entry: Entry) -> str:
    return _meant(entry.wording) if entry.verbatim else entry.heading


def _meant(wording: str) -> str:
    return wording.partition("\n")[0]


def _is_one_claim(claim: str, other: str) -> bool:
    return not (claim and other) or _is_within(claim, other) or _is_within(other, claim)


def _is_within(claim: str, other: str) -> bool:
    return claim == other or 3 * len(shared_words(claim, other)) > 2 * len(content_words(claim))
