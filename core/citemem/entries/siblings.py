"""Entries from one sentence of the user's. When one ends, its words leave the others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce

from citemem.entries import compound
from citemem.entries.compound import claim
from citemem.hiding.suspects import Suspects
from citemem.model.entry import Entry
from citemem.protocols.store import Reader

_MOST = 4
"""A page could have one sentence saved in many wordings, to fill the profile with it."""


def with_claim(wording: str, same_sentence: Sequence[Entry]) -> Entry | None:
    """Of the entries that show a sentence, the one that a model's wording of it restates."""
    for entry in same_sentence:
        if not entry.verbatim or compound.is_one_claim(wording.partition("\n")[0], claim(entry)):
            return entry
    return same_sentence[0] if len(same_sentence) >= _MOST else None


def without_claim(reader: Reader, gone: Entry) -> list[tuple[Entry, Entry]]:
    """Each current entry that would go on showing the claim of `gone`, and its next revision."""
    return _changed((old, compound.cut(reader, old, gone)) for old in _with_words_of(reader, gone))


def without_temporary_claims(
    reader: Reader, new: Entry, just_put: Sequence[Entry]
) -> tuple[Entry, list[tuple[Entry, Entry]]]:
    """A new entry, and the changes to others, such that only one that expires shows its claim."""
    if not (new.expires or (new.verbatim and len(compound.parts(new)) > 1)) or not new.citations:
        return new, []
    others = {each.key: each for each in [*_with_words_of(reader, new), *just_put]}.values()

    def without(entry: Entry, other: Entry) -> Entry:
        ends_sooner = other.expires and (entry.expires is None or other.expires < entry.expires)
        rest = compound.cut(reader, entry, other) if ends_sooner else entry
        return rest if rest.verbatim else entry

    return reduce(without, others, new), _changed((old, without(old, new)) for old in others)


def narrowed(reader: Reader, revisions: Sequence[Entry]) -> list[Entry]:
    """An entry's revisions, less what their sentences say beside its own claim."""

    def narrow(entry: Entry) -> Entry:
        if not entry.verbatim:
            return entry
        others = [*_with_words_of(reader, entry), *_history(reader)]
        theirs = {part for other in others for part in compound.carrying(reader, entry, other)}
        quoted = compound.quoted_parts(reader, entry) or compound.parts(entry)
        own = [part for part in quoted if part not in theirs]
        return compound.keeping(entry, own) if own else compound.with_heading(entry, claim(entry))

    return list(map(narrow, revisions))


def restored(reader: Reader, entry: Entry) -> list[Entry]:
    """An entry that returns, and then the next revision of each that lost words when it went.

    The claims that have ended in the meantime stay out of them all.
    """
    history = _history(reader)
    wholes = {(each.identity, claim(each)): each for each in reversed(history) if each.verbatim}
    if not wholes:
        return [entry]
    current = reader.entries(["fact", "note"])
    held = {(each.identity, claim(each)) for each in [entry, *current] if not each.expires}
    endings = ("forgotten", "revised", "outdated")
    gone = [e for e in history if e.ended in endings and (e.identity, claim(e)) not in held]
    gone += [each for each in [entry, *current] if each.expires]

    def as_now(each: Entry) -> Entry:
        whole = wholes.get((each.identity, claim(each)))
        if whole is None or (each.confirmed and not each.verbatim):
            return each
        standing = {"confirmed": True, "verbatim": True, "wording": each.wording or whole.wording}
        uncut = compound.with_heading(each, whole.heading, **standing)
        return reduce(partial(compound.cut, reader), gone, uncut)

    def lost_words(each: Entry) -> bool:
        whole = wholes.get((each.identity, claim(each)))
        return whole is not None and bool(compound.carrying(reader, whole, as_confirmed))

    as_confirmed = wholes.get((entry.identity, claim(entry)), entry)
    mended = _changed((old, as_now(old)) for old in current if lost_words(old))
    return [as_now(entry), *(new for _, new in mended)]


def last_confirmed(revisions: Sequence[Entry]) -> Entry:
    """The last revision, or its confirmed form if only a cut had left it unconfirmed."""
    last = revisions[-1]
    same = (each for each in reversed(revisions) if each.confirmed and claim(each) == claim(last))
    return next(same, last)


def _changed(pairs: Iterable[tuple[Entry, Entry]]) -> list[tuple[Entry, Entry]]:
    return [(old, replace(new, rev=old.rev + 1)) for old, new in pairs if new != old]


def _history(reader: Reader) -> list[Entry]:
    return [each for each in reader.history() if reader.scope.sees(each.project)]


def _with_words_of(reader: Reader, entry: Entry) -> list[Entry]:
    if entry.kind == "lesson" or not entry.confirmed:
        return []
    texts = [entry.heading, claim(entry)]
    hits = Suspects(reader.whole_user().index, texts, ["fact", "note"]).broadly()
    return [hit for hit in hits if hit.kind != "message" and reader.scope.sees(hit.project)]
