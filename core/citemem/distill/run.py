"""Running passes: read a window, ask the model with no lock held, then apply what holds up."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from citemem import clock
from citemem.distill import completion, cursors, reply, request
from citemem.distill.apply import Applying, Refused
from citemem.distill.completion import Completion
from citemem.distill.cursors import Cursor
from citemem.distill.window import Window, next_window
from citemem.errors import CutOff, InvalidInput
from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Session
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.search.run import query_for, search
from citemem.text.measure import size, tokens, well_formed
from citemem.text.secrets import redact

log = logging.getLogger("citemem")

_MAX_QUERIES = 20
_REGROWTH = 1.25
_LEAST_WINDOW_TOKENS = 50
"""About one short exchange. If the reply to so little is cut off, a smaller window is no cure."""


@dataclass(frozen=True)
class Pass:
    """One call of the model. With `at`, these are the fields of a line in the distillation log."""

    session: str
    project: str | None
    start: int
    end: int
    bytes_in: int
    bytes_out: int = 0
    changes: list[Json] = field(default_factory=list)
    """Each has `action`, `kind`, `id` and `rev`. Erasing the entry removes `id`."""
    refused: list[Json] = field(default_factory=list)
    """Each has a `reason`, and until any erasure the proposal's `summary` and `quote`."""
    error: str | None = None
    """Why the pass failed. With none, and no changes, there was nothing to remember."""
    detail: str = ""
    """The start of the reply or exception behind an error, until any erasure."""


def distill(store: ScopedStore, model: Completion, session: str | None = None) -> list[Pass]:
    """An explicit run, which retries a failed session at once instead of after its back-off."""
    if not callable(model):
        raise InvalidInput("The model must be a function from the prompt's text to the reply's.")
    name = None if session is None else label("session", session)
    return [
        done
        for each, _ in store.read(lambda reader: cursors.pending(reader, name))
        for done in passes(store, model, each, respect_backoff=False)
    ]


def passes(
    store: ScopedStore, model: Completion, session: Session, *, respect_backoff: bool
) -> Iterator[Pass]:
    """Distils a session's windows in order until one fails. Skips a session that is leased.

    After a reply that was cut off, half of the window is sent at once. Each whole reply lets
    the window grow back a little.
    """
    store = of_session(store, session)
    room = full_room = request.room_for_messages(store.settings)
    with store.backend.lease(store.scope, state_key(session.id, session.project)) as held:
        while held:
            cursor = store.read(partial(cursors.read, session=session.id, project=session.project))
            if cursor.done >= session.last_seq or (respect_backoff and not cursor.is_due):
                return
            window = next_window(store, session, cursor, room)
            if not window.lines:
                if not store.write(partial(_move, session=session, old=cursor, new=window.end)):
                    return
                continue
            answer = _ask(store, model, session, window)
            if answer.cut_off and min(room, window.tokens) / 2 >= _LEAST_WINDOW_TOKENS:
                moved, room = cursor, min(room, window.tokens) / 2
            elif answer.record.error:
                moved = cursor.failed()
            else:
                moved, room = window.end, min(room * _REGROWTH, full_room)
            done = _store(store, session, window, answer, cursor, moved)
            if done is None:
                return
            if done.error:
                log.warning("Distilling session %s failed: %s", session.id, done.error)
            yield done
            if moved.failures > cursor.failures:
                return


def of_session(store: ScopedStore, session: Session) -> ScopedStore:
    """The store as the session's own project sees it."""
    return replace(store, scope=replace(store.scope, project=session.project, every_project=False))


class _Answer(NamedTuple):
    record: Pass
    shown: list[Entry]
    proposals: list[reply.Proposal]
    cut_off: bool


def _ask(store: ScopedStore, model: Completion, session: Session, window: Window) -> _Answer:
    shown = request.entries_that_fit(_related_entries(store, window), window, store.settings)
    prompt = request.render(window, shown, store.settings)
    text, proposals, error, detail, cut_off = "", [], None, "", False
    try:
        answer = completion.ask(model, prompt, request.reply_schema())
        text = well_formed(str(answer))
        proposals = reply.proposals(answer)
    except CutOff as cut:
        error, detail, cut_off = _cut_off_error(cut, text), text, True
    except reply.BadReply as bad:
        error, detail = str(bad), text
    except Exception as raised:
        error, detail = f"the model raised {type(raised).__name__}", str(raised)
    first, last = window.messages[0].seq, window.messages[-1].seq
    record = Pass(session.id, session.project, first, last, size(prompt), size(text))
    record = replace(record, error=error, detail=_log_excerpt(detail))
    return _Answer(record, shown, proposals, cut_off)


def _cut_off_error(cut: CutOff, text: str) -> str:
    if cut.max_tokens:
        where = f"at the model's output cap of {cut.max_tokens:,} tokens"
    elif text:
        where = f"after about {tokens(text):,.0f} tokens, probably at the model's output cap"
    else:
        where = "at the model's output cap"
    return f"the reply was cut off {where}; raise its max_tokens"


def _store(
    store: ScopedStore,
    session: Session,
    window: Window,
    answer: _Answer,
    cursor: Cursor,
    moved: Cursor,
) -> Pass | None:
    """Applies the proposals, moves the cursor and logs the pass, all or none."""
    record = answer.record
    sent = [*filter(None, [window.question]), *window.messages]

    def job(reader: Reader, changes: Changes) -> Pass | None:
        if not _move(reader, changes, session, cursor, moved):
            return None
        now = {m.seq: m for m in reader.messages(session.id, sent[0].seq, record.end)}
        unchanged = [message for message in window.messages if now.get(message.seq) == message]
        # If anything that the model saw has gone meanwhile, its words must not reach the log.
        intact = all(now.get(message.seq) == message for message in sent) and all(
            reader.entry(entry.id) for entry in answer.shown
        )
        done = replace(record, changes=[], refused=[], detail=record.detail if intact else "")
        applying = Applying(store, reader, changes, unchanged, answer.shown)
        for proposal in answer.proposals:
            try:
                done.changes.append(applying.apply(proposal))
            except Refused as refusal:
                words = {"summary": proposal.summary, "quote": proposal.quote} if intact else {}
                excerpts = {name: _log_excerpt(text) for name, text in words.items()}
                done.refused.append({"reason": str(refusal), **excerpts})
        changes.passes.append({"at": clock.iso(clock.now()), **asdict(done)})
        return done

    return store.write(job)


def _move(reader: Reader, changes: Changes, session: Session, old: Cursor, new: Cursor) -> bool:
    """False if the session was erased, or another pass got there first."""
    if cursors.read(reader, session.id, session.project) != old or not reader.last(session.id):
        return False
    cursors.write(changes, session.id, session.project, new)
    return True


def _related_entries(store: ScopedStore, window: Window) -> list[Entry]:
    """Search hits for the messages, then the newest entries, as a correction may share no word."""
    user_texts = [m.text for m in window.messages if m.role == "user"] or window.lines
    step = math.ceil(len(user_texts) / _MAX_QUERIES)
    texts = [" ".join(user_texts[at : at + step]) for at in range(0, len(user_texts), step)]
    found = [search(store, query_for(store, t, request.MAX_RELATED, ENTRY_KINDS)) for t in texts]
    ranked = [hit for rank in zip_longest(*found) for hit in rank if isinstance(hit, Entry)]
    newest = store.read(
        lambda reader: reader.entries(store.settings.kinds, limit=request.MAX_RELATED)
    )
    return list({entry.key: entry for entry in [*ranked, *newest]}.values())


def _log_excerpt(text: str) -> str:
    return redact(well_formed(text[:30_000]))[:300]
