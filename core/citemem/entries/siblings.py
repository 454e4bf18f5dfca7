"""Entries that come from one sentence of the user's, each for a claim of its own.

"Ich wohne in Graz und esse kein Fleisch" holds two facts, and a verbatim entry shows all of it.
When one fact ends, its words leave the other, which stays.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from citemem.entries.language.restating import is_qualified
from citemem.hiding import finding
from citemem.hiding.matching import Match, Sentence
from citemem.hiding.suspects import Suspects
from citemem.hiding.words import claim_of
from citemem.index.claims import content_words, is_negated, shared_words
from citemem.model.entry import HEADINGS, Entry
from citemem.protocols.store import Reader
from citemem.text.measure import one_line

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
    """Whether both show some of one sentence, for different claims."""
    has_its_words = any(part in other.heading for part in _parts(entry))
    return entry.verbatim and other.verbatim and has_its_words and _differ(entry, other)


def without_claim(reader: Reader, gone: Entry) -> list[tuple[Entry, Entry]]:
    """Each current entry that would go on showing the claim of `gone`, and its next revision."""
    pairs = ((entry, cut(reader, entry, gone)) for entry in _with_words_of(reader, gone))
    return [(old, replace(new, rev=old.rev + 1)) for old, new in pairs if new != old]


def cut(reader: Reader, entry: Entry, gone: Entry) -> Entry:
    """The entry less the claim of `gone`. If that is unsafe, the model's wording awaits review."""
    if not (dropped := _carrying(reader, entry, gone)):
        return entry
    kept = " ".join(part for part in _parts(entry) if part not in dropped)
    claim = _claim(entry)
    own_words = shared_words(claim, entry.heading) - shared_words(claim, _claim(gone))
    # In "I don't eat meat and fish", the second part needs the first.
    is_whole = own_words <= shared_words(claim, kept) and is_negated(kept) >= is_negated(claim)
    if not kept or not is_whole or is_qualified(entry.heading):
        return _with_heading(entry, claim, confirmed=False, verbatim=False, wording="")
    pieces = re.split(f"({_BETWEEN_CLAIMS})", entry.heading)
    line = "".join(_GAP if piece in dropped else piece for piece in pieces)
    return _with_heading(entry, re.sub(rf"{_GAP}(?:\s*{_GAP})+", _GAP, line))


def parts_of_others(reader: Reader, revisions: Sequence[Entry]) -> list[str]:
    """What an entry showed beside its own claim, if other entries stand or stood for any of it."""
    found: list[str] = []
    for entry in (revision for revision in revisions if revision.verbatim):
        ended = (other for other in reader.history() if reader.scope.sees(other.project))
        others = [*_with_words_of(reader, entry), *ended]
        theirs = {part for other in others for part in _carrying(reader, entry, other)}
        claimed = [part for part in _parts(entry) if shared_words(part, _claim(entry))]
        own = set(claimed or _parts(entry)) - theirs
        found += [part for part in _parts(entry) if theirs and part not in own]
    return list(dict.fromkeys(found))


def restored(reader: Reader, entry: Entry) -> list[Entry]:
    """An entry that returns, and then the next revision of each that lost words when it went.

    The claims that have ended in the meantime stay out of them all.
    """
    history = [each for each in reader.history() if reader.scope.sees(each.project)]
    if not (verbatim := [each for each in history if each.verbatim]):
        return [entry]
    current = reader.entries(["fact", "note"])
    held = {(each.identity, _claim(each)) for each in [entry, *current]}
    gone = [
        each
        for each in history
        if each.ended in ("forgotten", "revised", "outdated")
        and (each.identity, _claim(each)) not in held
    ]
    wholes = {(each.identity, _claim(each)): each for each in reversed(verbatim)}

    def as_now(each: Entry) -> Entry:
        whole = wholes.get((each.identity, _claim(each)))
        if whole is None or (each.confirmed and not each.verbatim):
            return each
        wording = each.wording or whole.wording
        uncut = _with_heading(each, whole.heading, confirmed=True, verbatim=True, wording=wording)
        return reduce(partial(cut, reader), gone, uncut)

    def lost_words(each: Entry) -> bool:
        whole = wholes.get((each.identity, _claim(each)))
        return whole is not None and bool(_carrying(reader, whole, as_confirmed))

    as_confirmed = wholes.get((entry.identity, _claim(entry)), entry)
    pairs = ((old, as_now(old)) for old in current if lost_words(old))
    return [as_now(entry), *(replace(new, rev=old.rev + 1) for old, new in pairs if new != old)]


def last_confirmed(revisions: Sequence[Entry]) -> Entry:
    """The last revision, or its confirmed form if only a cut had left it unconfirmed."""
    last = revisions[-1]
    same = (each for each in reversed(revisions) if each.confirmed and _claim(each) == _claim(last))
    return next(same, last)


def _with_words_of(reader: Reader, entry: Entry) -> Iterable[Entry]:
    if entry.kind == "lesson" or not entry.confirmed:
        return []
    texts = [entry.heading, _claim(entry)]
    hits = Suspects(reader.whole_user().index, texts, ["fact", "note"]).broadly()
    return [hit for hit in hits if hit.kind != "message" and reader.scope.sees(hit.project)]


def _carrying(reader: Reader, entry: Entry, other: Entry) -> list[str]:
    """The parts of a verbatim entry's sentence that make the other's claim.

    An unconfirmed entry has none, or a page could plant one and forget it to cut the user's words.
    """
    if not (entry.verbatim and other.confirmed and other.kind != "lesson"):
        return []
    if other.project not in (None, entry.project) or not _differ(entry, other):
        return []
    claim = claim_of(_claim(other))
    only_theirs = claim.telling_keys - claim_of(_claim(entry)).telling_keys
    parts = _parts(entry)
    with_a_word = [part for part in parts if not only_theirs.isdisjoint(Sentence(part).keys)]
    if are_siblings(entry, other):
        theirs = _own_parts(reader, other, entry)
        return [part for part in parts if part in theirs or part in with_a_word]
    texts = [entry.heading, *with_a_word] if with_a_word else []
    is_said = any(Sentence(text).match(claim) >= Match.LIKELY for text in texts)
    return with_a_word if is_said or (with_a_word and _cite_one_message(entry, other)) else []


def _own_parts(reader: Reader, entry: Entry, other: Entry) -> list[str]:
    """Those that fit its claim better than the other's, or else those that the other leaves."""
    leads = {part: _fit(reader, part, entry) - _fit(reader, part, other) for part in _parts(entry)}
    better = [part for part, lead in leads.items() if lead > 0]
    return better or [part for part, lead in leads.items() if lead == 0] or list(leads)


def _fit(reader: Reader, part: str, entry: Entry) -> int:
    """How many of the part's words are in the entry's claim, and in its quotes."""
    quotes = [
        one_line(message.whole.text[slice(*citation.quote)])
        for citation in entry.citations
        if citation.quote
        for message in finding.cited(reader, citation)[:1]
    ]
    return sum(len(shared_words(part, text)) for text in (_claim(entry), " ".join(quotes)))


def _cite_one_message(entry: Entry, other: Entry) -> bool:
    places = {(citation.session, citation.start) for citation in entry.citations}
    return any((citation.session, citation.start) in places for citation in other.citations)


def _with_heading(entry: Entry, line: str, **fields: Any) -> Entry:
    text = line if entry.text == entry.heading else entry.text
    fields |= {"text": text, HEADINGS[entry.kind]: line}
    return replace(entry, **fields)


def _parts(entry: Entry) -> list[str]:
    return list(filter(None, re.split(_BETWEEN_CLAIMS, entry.heading)))


def _differ(entry: Entry, other: Entry) -> bool:
    return entry.identity != other.identity and not _is_one_claim(_claim(entry), _claim(other))


def _claim(entry: Entry) -> str:
    return _meant(entry.wording) if entry.verbatim else entry.heading


def _meant(wording: str) -> str:
    return wording.partition("\n")[0]


def _is_one_claim(claim: str, other: str) -> bool:
    return not (claim and other) or _is_within(claim, other) or _is_within(other, claim)


def _is_within(claim: str, other: str) -> bool:
    return claim == other or 3 * len(shared_words(claim, other)) > 2 * len(content_words(claim))
