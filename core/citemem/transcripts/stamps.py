"""Whose run wrote each reply, in a host where only messages outlive a run.

A stamp is `Conversation.pinned()`, kept in a reply's `response_metadata["citemem"]`.
LlamaIndex has only `additional_kwargs` for it.
"""

from collections.abc import Sequence
from typing import Any

from citemem.model.json_object import Json
from citemem.transcripts.history import History
from citemem.transcripts.providers import fields_of
from citemem.transcripts.resent import is_fresh_uuid


def stamp_of_turn(messages: Sequence[object]) -> Json:
    """The latest reply's stamp. It is empty if the user has written since."""
    spoken = (each for each in map(fields_of, reversed(messages)) if each.get("type") != "tool")
    return _stamp(next(spoken, {}))


def session_and_parent(
    id: str | None, history: Sequence[tuple[str | None, Json]]
) -> tuple[str | None, str | None]:
    """A run's session and the one that it is forked from, where messages name their conversation.

    `id` is the run's conversation, and `history` has each earlier message's, with its stamp.
    """
    stamped_last = sorted(history, key=lambda message: bool(message[1]))
    sessions = {name: stamp.get("session", name) for name, stamp in stamped_last if name}
    if history and not sessions and is_fresh_uuid(id):  # The host makes one up at each run.
        return None, None
    return sessions.pop(id or "", id), next(reversed(sessions.values()), None)


def withheld(history: History, start: int, last_id: object) -> int:
    """Where the last run that was not to be remembered ends, if that is after `start`."""
    for position in reversed(range(start, len(history))):
        fields = history.messages[position].fields
        if _stamp(fields).get("remember") is False or (last_id and fields.get("id") == last_id):
            return position + 1
    return 0


def latest(messages: Sequence[object]) -> Json:
    return next(filter(None, map(_stamp, map(fields_of, reversed(messages)))), {})


def _stamp(fields: Any) -> Json:
    holder = fields.get("response_metadata") or fields.get("additional_kwargs")
    return (holder and fields_of(holder).get("citemem")) or {}
