"""What distilling would cost, worked out without a model."""

from dataclasses import dataclass
from functools import partial

from citemem.distill import cursors, request
from citemem.distill.run import of_project
from citemem.distill.window import next_window
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.text.measure import tokens


@dataclass(frozen=True)
class Estimate:
    sessions: int
    messages: int
    passes: int
    """Calls of the model, if none fails."""
    input_tokens: int
    """At four ASCII characters to a token, with today's entries. Replies are not counted."""
    entries: int = 0
    """How many would be looked over, when tidying."""


def estimate(store: ScopedStore, only: str | None = None) -> Estimate:
    name = None if only is None else label("session", only)
    settings, room = store.settings, request.room_for_messages(store.settings)
    pending = store.read(partial(cursors.pending, only=name))
    messages, costs = 0, []
    for session, cursor in pending:
        own = of_project(store, session.project)
        newest = own.read(lambda reader: reader.entries(settings.kinds, limit=request.MAX_RELATED))
        while cursor.done < session.last_seq:
            window = next_window(own, session, cursor, room)
            messages += sum(message.seq <= window.end.done for message in window.messages)
            if window.lines:
                shown = request.entries_that_fit(newest, window, settings)
                costs.append(tokens(request.render(window, shown, settings)))
            cursor = window.end
    sessions = {session.id for session, _ in pending}
    return Estimate(len(sessions), messages, len(costs), round(sum(costs)))
