"""The list of sessions, and one session's transcript."""

from typing import NamedTuple

from citemem import Citation, Memory, Message, NotFound, Session
from citemem.kit import one_line
from citemem_web.highlight import Run, quoted
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_MESSAGE_CHARS = 2_000
_OPENING_CHARS = 200


class Said(NamedTuple):
    message: Message
    runs: list[Run]
    cited: bool


def said(visit: Visit, message: Message, citation: Citation | None = None) -> Said:
    """A long message is cut around its quote, unless the query asks for it whole."""
    limit = None if visit.query.get("whole") == message.ref else _MESSAGE_CHARS
    quote = citation.quote if citation and citation.start == message.seq else None
    cited = citation is not None and citation.start <= message.seq <= citation.end
    return Said(message, quoted(message.text, quote, limit), cited)


def listing(visit: Visit) -> Page:
    pager = Pager.of(visit, len(sessions := visit.memory.sessions()))
    rows = [(session, _opening(visit.memory, session)) for session in pager.cut(sessions)]
    return Page("sessions", {"rows": rows, "pager": pager})


def show(visit: Visit) -> Page:
    """Pages are ranges of message numbers, so a message's page stays the same."""
    memory, id = visit.within(every=True), visit.query.get("id", "")
    parts = [session for session in memory.sessions() if session.id == id]
    if not parts:
        raise NotFound(f"There is no session {id!r:.80}.")
    last = max(parts, key=lambda session: session.last_seq)
    pager = Pager.of(visit, last.last_seq)
    if "page" not in visit.query:
        pager = pager._replace(number=min((visit.number("at") - 1) // pager.size + 1, pager.last))
    messages = [said(visit, m) for m in memory.messages(id, pager.start + 1, pager.end)]
    return Page("session", {"id": id, "last": last, "messages": messages, "pager": pager})


def _opening(memory: Memory, session: Session) -> str:
    for message in memory.messages(session.id, 1, 3):
        if message.role == "user" and message.project == session.project:
            return one_line(message.text[:_OPENING_CHARS])
    return ""
