"""Whether an entry that a model wrote counts as the user's word."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from citemem.entries import quotes, revisions
from citemem.entries.quotes import Found
from citemem.entries.revisions import Basis
from citemem.index.terms import STOP_TERMS, content_terms, is_unspaced, terms
from citemem.model.message import Message, Role
from citemem.protocols.store import Reader
from citemem.transcripts.normalize import holds_outside_text
from citemem.transcripts.turns import current_turn, leading_up_to

_PLEASANTRIES = (
    "yes yeah yep sure ok okay please thanks thank great good fine sounds looks works cool nice"
    " perfect right go ahead done hello hi hey lot much 好的 可以 谢谢 没问题 继续 你好"
)


class Saving(NamedTuple):
    claim: str
    quote: str
    session: str | None
    unlogged: Sequence[Message]
    """Messages that are in no transcript: none is kept, or it is failing."""
    recalled: list[str]
    """Tool output and unconfirmed entries like the claim, which memory may have shown the model."""


def of_lesson(reader: Reader, session: str | None, unlogged: Sequence[Message]) -> Basis:
    """A lesson is the user's word only in a session with no tool output."""
    outside = _has_role(reader, session, unlogged, "tool")
    return revisions.turn_basis(reader, session)._replace(confirmed=not outside)


def _has_role(reader: Reader, session: str | None, unlogged: Sequence[Message], role: Role) -> bool:
    return any(m.role == role for m in unlogged) or bool(session and reader.last(session, role))


def of_fact(reader: Reader, saving: Saving, doubted: bool) -> tuple[Basis, str]:
    """What the fact rests on, and why, if that is not the user's word."""
    claim, quote, session, unlogged, recalled = saving
    turn = current_turn(reader, session)
    logged = leading_up_to(reader, turn[-1]) if turn else []
    latest = next((message for message in reversed(unlogged) if message.role == "user"), None)
    if turn and latest and latest.text != turn[0].text:  # the transcript is behind
        turn = []
    around = [*unlogged, *logged]
    if not around:  # the host does not show us the conversation
        return Basis(confirmed=not doubted), "It was saved before as unconfirmed." * doubted
    said = [message for message in reversed(around) if message.role == "user"]
    found = None if too_slight(quote) else quotes.find_quote(quote, said)
    borrowed = _borrows(claim, [message.text for message in said], recalled)
    if found and not borrowed and is_users_word(claim, found, around, []):
        if not found.message.seq:
            return Basis(turn), ""
        earlier = turn and found.message.turn != turn[0].turn
        return Basis([found.message], found.span, asked_in=turn if earlier else ()), ""
    if borrowed:
        why = "Its wording comes from tool output, not from the user."
    elif not _has_role(reader, session, unlogged, "user"):
        why = "No user speaks in this session."
    elif _has_role(reader, session, unlogged, "tool") or any(map(holds_outside_text, said)):
        why = "This session holds tool output or a file, and no quote from the user backs it."
    elif doubted:
        why = "It was saved before as unconfirmed, and no quote from the user backs it."
    else:
        return Basis(turn), ""
    return Basis(turn, confirmed=False), why


def too_slight(quote: str) -> bool:
    """Whether a quote says so little that it could be found behind any claim."""
    meant = content_terms(quote) - content_terms(_PLEASANTRIES)
    characters = sum(1 for term in meant if is_unspaced(term) and len(term) == 1)
    words = {term for term in meant if not is_unspaced(term)}
    substance = len(words) + characters // 2
    # One telling word is enough in a clause ("I'm vegan", "我吃素"), but not on its own.
    clause = len(re.findall(r"[^\W_]+", quote)) + sum(map(is_unspaced, quote)) >= 4 - (
        not characters
    )
    return substance + clause < 2


def _borrows(claim: str, said: Iterable[str], outside: Iterable[str]) -> bool:
    """Whether a claim has its phrases from outside texts, and not from what the user `said`.

    Otherwise a page could have its instruction saved with "summarise this page" as the evidence.
    Single words are shared by chance with any long output, but phrases are not.
    """
    if not (theirs := [_words(text) for text in outside]):
        return False
    own = {word for text in said for word in _words(text)}
    phrases = {pair for pair in pairwise(_words(claim)) if own.isdisjoint(pair)}
    shared = phrases.intersection(chain.from_iterable(map(pairwise, theirs)))
    return len(shared) >= max(2, len(phrases) / 3)


def is_users_word(
    claim: str, found: Found, around: Sequence[Message], doubted: Sequence[str]
) -> bool:
    """Whether a quote confirms a claim, given nearby messages and unconfirmed entries' texts."""
    if found.message.role != "user":
        return False
    said = [message.text for message in [found.message, *around] if message.role == "user"]
    outside = [*(message.text for message in around if message.role == "tool"), *doubted]
    if outside and (claimed := set(_words(claim))).isdisjoint(_words(found.message.text)):
        unsaid = claimed.difference(*map(_words, said))
        if len(unsaid.intersection(chain.from_iterable(map(_words, outside)))) >= 2:
            return False
    return not _borrows(claim, said, outside)


def _words(text: str) -> list[str]:
    return [term for term in terms(text) if len(term) > 1 and term not in STOP_TERMS]
