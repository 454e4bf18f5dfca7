"""One session's transcript, with what memory gave the model on each turn."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, islice

from citemem import Memory, Message, NotFound, Shown
from citemem.kit import terms_to_show
from citemem_web import highlight
from citemem_web.conversation import said
from citemem_web.highlight import Span
from citemem_web.request import Page, Redirect, Visit

_PER_PAGE = 50
_LEAD = 10
"""How many messages are shown before the one that a link leads to."""
_MOST_READ = 5_000


def show(visit: Visit) -> Page:
    """A page starts `from` a number, or lies around the one it is `at`. Numbers can be missing."""
    id, of = visit.query.get("id", ""), visit.query.get("of")
    memory = visit.within(of) if of else visit.memory
    parts = [session for session in memory.sessions() if session.id == id]
    if not parts:
        where = "" if memory.sees_all_projects else " in the chosen project"
        raise NotFound(f"There is no session {id!r:.80}{where}.")
    last, asked = max(part.last_seq for part in parts), visit.asked(["find", "role"])
    at = visit.number("at") if visit.asked(["at"]) else None
    start = min(at or visit.number("from"), last)

    def nearest(numbers: range) -> list[Message]:
        return list(islice(filter(_wanted(**asked), _walk(memory, id, numbers)), _PER_PAGE * 2))

    later, earlier = nearest(range(start, last + 1)), nearest(range(start - 1, 0, -1))
    lead = max(_LEAD, _PER_PAGE - len(later)) if at or not later else 0
    messages = [*reversed(earlier[:lead]), *later][:_PER_PAGE]
    before = earlier[lead : lead + _PER_PAGE]
    after = [message for message in later if message.seq > messages[-1].seq]
    chosen = next(iter(later or earlier), None) if at else None
    values = {
        "id": id,
        "activity": parts,
        "last": last,
        "asked": asked,
        "messages": [
            said(visit, m, _marks(visit, m, is_chosen=m is chosen), "chosen" if m is chosen else "")
            for m in messages
        ],
        "previous": before[-1].seq if before else None,
        "next": after[0].seq if after else None,
        "given": _by_turn(memory.shown(id)),
    }
    return Page("session", values)


def message(visit: Visit) -> Redirect:
    """A ref has only a hash of a long session's name."""
    found = visit.within(every=True).expand(visit.query.get("ref", ""))
    if not found:
        raise NotFound("That message is no longer there.")
    return Redirect(visit.to_message(found[0]))


def _walk(memory: Memory, id: str, numbers: range) -> Iterator[Message]:
    """The messages that have these numbers, in this order, read a growing part at a time."""
    size = _PER_PAGE * 2
    while part := numbers[:size]:
        yield from memory.messages(id, *sorted([part[0], part[-1]]))[:: part.step]
        numbers, size = numbers[size:], min(size * 2, _MOST_READ)


def _wanted(find: str = "", role: str = "") -> Callable[[Message], bool]:
    words = find.casefold().split()
    return lambda message: (
        role in ("", message.role) and all(word in message.text.casefold() for word in words)
    )


def _marks(visit: Visit, message: Message, *, is_chosen: bool) -> list[Span]:
    """The quote or the search that led to the chosen message; or else the words to find."""
    quote = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", visit.query.get("quote", ""))
    is_quoted = message.seq == visit.number("at")  # if that one is gone, the next is chosen
    if is_quoted and quote and int(quote[1]) < int(quote[2]) <= len(message.text):
        return [(int(quote[1]), int(quote[2]))]
    if is_chosen and (query := visit.query.get("hit", "").strip()):
        return highlight.places(message.text, query, terms_to_show(query, message.text))
    return highlight.occurrences(message.text, visit.query.get("find", "").split())


def _by_turn(shown: list[Shown]) -> dict[int, list[Shown]]:
    return {turn: list(run) for turn, run in groupby(shown, lambda each: each.turn)}
