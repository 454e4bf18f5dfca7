"""Running a tool for a conversation, with what is known of all that its model has read."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from citemem.hosting.capture import Capture
from citemem.memory import Memory
from citemem.model.message import Message
from citemem.tools.handlers import Call
from citemem.tools.replies import Reply
from citemem.transcripts.history import History
from citemem.transcripts.normalize import holds_outside_text

_SEEN_WITHIN = 400
_REPLIES_KEPT = 50
_READING_ACTIONS = ("search", "list")


def call(
    capture: Capture,
    name: str,
    arguments: object,
    seen: Iterable[object],
    *,
    remember: bool,
    log_turn: Callable[[Iterable[object]], None] | None,
    approved: bool,
    outside: bool,
) -> Reply:
    """`log_turn` is given the last turn, where nothing else logs it."""
    session = capture.session or None
    try:
        history = History(seen if _writes(capture.memory, name, arguments) else ())
        if log_turn:
            log_turn(history.messages[history.question or 0 : -1])
        capture = replace(capture, memory=capture.placed())
        unlogged, has_gaps = _unlogged_of(capture, history, only_turn_is_logged=bool(log_turn))
        store, runtime = capture.memory._store, capture.memory._runtime
        live = runtime.live(store, session)
        waiting = runtime.retry_queue.send(store.scope.user, session)
        unlogged = unlogged or [*live.unlogged, *waiting]
        outside = outside or has_gaps or live.saw_outside_text
        tool = Call(store, session, remember, unlogged, True, outside, approved)
        reply = tool.run(name, arguments)
    except Exception as error:
        logging.getLogger("citemem").warning("The %s tool failed: %s", name, error, exc_info=True)
        capture.memory._store.reporter(session).outage("tool", error)
        return Reply(f"Error: memory failed ({type(error).__name__}: {error}).", failed=True)
    if session is not None:
        live.replies = [*live.replies[-_REPLIES_KEPT:], reply.text]
    return reply


def _writes(memory: Memory, name: str, arguments: object) -> bool:
    action = arguments.get("action") if isinstance(arguments, dict) else None
    may_write = any(tool.writes for tool in memory.tools() if tool.name == name)
    return may_write and str(action).strip().lower() not in _READING_ACTIONS


def _unlogged_of(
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
