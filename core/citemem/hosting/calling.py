"""Running a tool for a conversation, with what is known of all that its model has read."""

import logging

from citemem.hosting.capture import Capture
from citemem.memory import Memory
from citemem.model.message import Message
from citemem.reporting import Reporter
from citemem.tools.handlers import Call
from citemem.tools.replies import Reply
from citemem.transcripts.history import History
from citemem.transcripts.normalize import holds_outside_text

_SEEN_WITHIN = 400
_REPLIES_KEPT = 50
_READING_ACTIONS = ("search", "list")


def writes(memory: Memory, name: str, arguments: object) -> bool:
    action = arguments.get("action") if isinstance(arguments, dict) else None
    may_write = any(tool.writes for tool in memory.tools() if tool.name == name)
    return may_write and str(action).strip().lower() not in _READING_ACTIONS


def unlogged_of(
    capture: Capture, seen: History, *, only_turn_is_logged: bool
) -> tuple[list[Message], bool]:
    """What the model has read that the transcript cannot speak for, and whether there was more."""
    messages = seen.messages
    # Nobody knows what a summary was made from.
    drafts = capture.drafts(
        {"role": "tool", "content": message.text} if message.speaker == "summary" else message
        for message in messages[-_SEEN_WITHIN:]
    )
    if not drafts:
        return [], drafts.has_gaps
    stored = capture.memory._store.read(lambda reader: reader.fingerprints(capture.session))
    if only_turn_is_logged or not stored:
        return drafts, drafts.has_gaps or len(messages) > _SEEN_WITHIN
    outside = {m.fingerprint.content_hash for m in drafts if holds_outside_text(m)}
    return [], drafts.has_gaps or not outside <= {
        fingerprint.content_hash for fingerprint in stored
    }


def run(
    memory: Memory,
    session: str | None,
    name: str,
    arguments: object,
    seen: list[Message],
    *,
    remember: bool,
    outside: bool,
    approved: bool,
) -> Reply:
    store, runtime = memory._store, memory._runtime
    live, waiting = (
        runtime.live(store, session),
        runtime.retry_queue.send(store.scope.user, session),
    )
    unlogged = seen or [*live.unlogged, *waiting]
    outside = outside or live.saw_outside_text
    reply = Call(store, session, remember, unlogged, True, outside, approved).run(name, arguments)
    if session is not None:
        live.replies = [*live.replies[-_REPLIES_KEPT:], reply.text]
    return reply


def failed(name: str, error: Exception, report: Reporter) -> Reply:
    logging.getLogger("citemem").warning("The %s tool failed: %s", name, error, exc_info=True)
    report.outage("tool", error)
    return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)
