"""The list of sessions."""

from citemem import InvalidInput, Memory, Session
from citemem.kit import local_time, one_line, parse_time
from citemem_web.paging import Pager
from citemem_web.request import Page, Visit

_OPENING_CHARS = 200
_OPENING_WITHIN = 3
_HITS = 200


def listing(visit: Visit) -> Page:
    asked = visit.asked(["q", "since", "until"])
    try:
        sessions, error = _chosen(visit.memory, **asked), None
    except InvalidInput as refused:
        sessions, error = [], refused
    pager = Pager.of(visit, len(sessions))
    rows = [(session, _opening(visit.memory, session)) for session in pager.cut(sessions)]
    values = {"rows": rows, "pager": pager, "asked": asked, "error": error, "most": _HITS}
    return Page("sessions", values, 400 if error else 200)


def _chosen(memory: Memory, q: str = "", since: str = "", until: str = "") -> list[Session]:
    """Those that were active on any of these days, and have the words in their name or text."""
    sessions, zone = memory.sessions(), memory.settings.timezone
    if since:
        first = parse_time(since, zone).date()
        sessions = [each for each in sessions if local_time(each.ended, zone).date() >= first]
    if until:
        last = parse_time(until, zone).date()
        sessions = [each for each in sessions if local_time(each.started, zone).date() <= last]
    if not q:
        return sessions
    hits = memory.search(q, _HITS, kinds=["message"], since=since or None, until=until or None)
    found = {(hit.session, hit.project) for hit in hits if hit.kind == "message"}
    return [s for s in sessions if q.casefold() in s.id.casefold() or (s.id, s.project) in found]


def _opening(memory: Memory, session: Session) -> str:
    """The user's first words, if they come early. Older messages may have expired."""
    for start in dict.fromkeys([1, session.last_seq - session.messages + 1]):
        for message in memory.messages(session.id, start, start + _OPENING_WITHIN - 1):
            if message.role == "user" and message.project == session.project:
                return one_line(message.text[:_OPENING_CHARS])
    return ""
