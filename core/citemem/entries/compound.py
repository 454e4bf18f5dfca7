"""An entry whose sentence makes several claims, and which parts of it make which.

A verbatim entry shows all of "Ich wohne in Graz und esse kein Fleisch", but stands for one claim:
the model's wording.
"""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from citemem.entries.language.restating import is_qualified
from citemem.entries.language.subjects import names_its_kind
from citemem.hiding import finding, vocabulary
from citemem.hiding.matching import Match, Sentence
from citemem.hiding.overlap import relative_keys
from citemem.hiding.words import claim_of
from citemem.index.claims import content_words, is_negated, related, shared_words
from citemem.model.entry import HEADINGS, Entry
from citemem.protocols.store import Reader
from citemem.text.measure import one_line
from citemem.text.patterns import has

_GAP = "…"
_CONJUNCTION = "and|but|und|aber|y|pero|et"
_BETWEEN_PARTS = rf"(?<=[,;])\s+|(?<=[，；])|\s*{_GAP}\s*|\s+(?=(?:{_CONJUNCTION})\s)"
_BETWEEN_PREDICATES = r",?\s+(?=and (?:also )?[a-z]+s\s)|(?<=;)\s+"
"""As in "Works at Tesco and plays the cello", but not "Likes cats and dogs"."""
_NEW_SUBJECT = rf"^(?:(?:{_CONJUNCTION}) )?(?:(?:i|we|my|our|ich|wir|mein\w*|je|yo|mis?)\b|我)"


def claim(entry: Entry) -> str:
    return entry.wording.partition("\n")[0] if entry.verbatim else entry.heading


def is_one_claim(text: str, other: str) -> bool:
    return not (text and other) or _is_within(text, other) or _is_within(other, text)


def are_siblings(entry: Entry, other: Entry) -> bool:
    """Whether both show some of one sentence, for different claims."""
    has_its_words = any(part in other.heading for part in parts(entry))
    return entry.verbatim and other.verbatim and has_its_words and _differ(entry, other)


def parts(entry: Entry) -> list[str]:
    between = _BETWEEN_PARTS if entry.verbatim else _BETWEEN_PREDICATES
    return list(filter(None, re.split(between, entry.heading)))


def carrying(reader: Reader, entry: Entry, other: Entry) -> list[str]:
    """The parts of a verbatim entry's sentence that make the other's claim.

    An unconfirmed entry has none, or a page could plant one and forget it to cut the user's words.
    """
    if not (entry.verbatim and other.confirmed and other.kind != "lesson"):
        return []
    if other.project not in (None, entry.project) or not _differ(entry, other):
        return []
    theirs = claim_of(claim(other))
    only_theirs = theirs.telling_keys - claim_of(claim(entry)).telling_keys
    with_a_word = [p for p in parts(entry) if not only_theirs.isdisjoint(Sentence(p).keys)]
    if are_siblings(entry, other):
        found = [*_better_parts(reader, other, entry), *with_a_word]
        return [part for part in parts(entry) if part in found]
    if not with_a_word or _cite_one_message(entry, other):
        return with_a_word
    matches = (Sentence(text).match(theirs) for text in [entry.heading, *with_a_word])
    return with_a_word if max(matches) >= Match.LIKELY else []


def cut(reader: Reader, entry: Entry, gone: Entry) -> Entry:
    """The entry less the claim of `gone`. If that is unsafe, the model's wording awaits review."""
    if not (dropped := set(carrying(reader, entry, gone))):
        return entry
    every, meant = parts(entry), claim(entry)
    own = _better_parts(reader, entry, gone)
    for before, part in pairwise(every):  # "I'm pregnant, due in March"
        goes_on = part not in own and not has(rf"{_NEW_SUBJECT}|^(?:{_CONJUNCTION})\b", part)
        if before in dropped and goes_on:
            dropped.add(part)
    kept = [part for part in every if part not in dropped]
    # A condition or a report may reach over the whole sentence, but an end date does not.
    is_conditional = is_qualified(" ".join([*kept, *(p.replace("until", "") for p in dropped)]))
    if not kept or is_conditional or _changes_meaning(entry, gone, kept):
        return with_heading(entry, meant, confirmed=False, verbatim=False, wording="")
    return keeping(entry, kept)


def quoted_parts(reader: Reader, entry: Entry) -> list[str]:
    """Those of a verbatim entry that the model quoted or put in its own words."""
    quotes = _quotes(reader, entry)
    return [
        part
        for part in parts(entry)
        if related(part, claim(entry)) or _is_within(part, quotes) or _is_within(quotes, part)
    ]


def corrected_parts(old: Entry, new: Entry) -> list[str]:
    """Those that a newer entry bears on, or else all."""
    news = f"{new.heading}\n{claim(new)}"
    about = f"{news}\n{claim(old)}" if old.verbatim else news
    found = [part for part in parts(old) if related(part, about) or names_its_kind(news, part)]
    return found or parts(old)


def keeping(entry: Entry, kept: list[str]) -> Entry:
    """With a gap for each other part."""
    dropped = set(parts(entry)).difference(kept)
    between = _BETWEEN_PARTS if entry.verbatim else _BETWEEN_PREDICATES
    pieces = re.split(f"({between})", entry.heading)
    line = "".join(_GAP if piece in dropped else piece for piece in pieces)
    return with_heading(entry, re.sub(rf"{_GAP}(?:\s*{_GAP})+", _GAP, line)) if dropped else entry


def with_heading(entry: Entry, line: str, **fields: Any) -> Entry:
    text = line if entry.text == entry.heading else entry.text
    fields |= {"text": text, HEADINGS[entry.kind]: line}
    return replace(entry, **fields)


def _changes_meaning(entry: Entry, gone: Entry, kept: list[str]) -> bool:
    meant, rest = claim(entry), " ".join(kept)
    own_words = shared_words(meant, entry.heading) - shared_words(meant, claim(gone))
    # In "I don't eat meat and fish", the second part needs the first.
    if not own_words <= shared_words(meant, rest) or (is_negated(meant) and not is_negated(rest)):
        return True
    # So it does in "My brother lives in Oslo, and is diabetic".
    is_about_another = False
    for part in parts(entry):
        if part not in kept:
            is_about_another = _names_another(part) or (
                is_about_another and not has(_NEW_SUBJECT, part)
            )
        elif is_about_another and not has(_NEW_SUBJECT, part):
            return True
        else:
            is_about_another = False
    return False


def _names_another(part: str) -> bool:
    """Whether its subject may be someone else than the user."""
    words = Sentence(part).words
    others = vocabulary.terms_of(vocabulary.POSSESSIVE + vocabulary.THIRD_PERSON)
    opening = [word for word in words if not has(f"^(?:{_CONJUNCTION})$", word.term)][:2]
    is_someone = any(word.key in relative_keys() or word.term in others for word in opening)
    is_the_user = has(rf"^(?:(?:{_CONJUNCTION}) )?(?:i|we|ich|wir|je|yo)\b", part)
    has_name = bool(re.match(r"[A-Z][a-z]+ (?:is|has|[a-z]+s)\b", part))
    return not is_the_user and (is_someone or has_name)


def _better_parts(reader: Reader, entry: Entry, other: Entry) -> list[str]:
    """Those that fit its claim better than the other's, or else those that the other leaves."""
    own, theirs = ((claim(each), _quotes(reader, each)) for each in (entry, other))

    def fit(part: str, texts: tuple[str, str]) -> int:
        return sum(len(shared_words(part, text)) for text in texts)

    leads = {part: fit(part, own) - fit(part, theirs) for part in parts(entry)}
    better = [part for part, lead in leads.items() if lead > 0]
    return better or [part for part, lead in leads.items() if lead == 0] or list(leads)


def _quotes(reader: Reader, entry: Entry) -> str:
    return " ".join(
        one_line(message.whole.text[slice(*citation.quote)])
        for citation in entry.citations
        if citation.quote
        for message in finding.cited(reader, citation)[:1]
    )


def _cite_one_message(entry: Entry, other: Entry) -> bool:
    places = {(citation.session, citation.start) for citation in entry.citations}
    return any((citation.session, citation.start) in places for citation in other.citations)


def _differ(entry: Entry, other: Entry) -> bool:
    return entry.identity != other.identity and not is_one_claim(claim(entry), claim(other))


def _is_within(text: str, other: str) -> bool:
    return text == other or 3 * len(shared_words(text, other)) > 2 * len(content_words(text))
