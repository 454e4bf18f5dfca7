"""Running passes: read a window, ask the model with no lock held, then apply what holds up."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest

from citemem import clock
from citemem.distill import cursors, reply, request
from citemem.distill.apply import Applying, Refused
from citemem.distill.completion import Completion
from citemem.distill.cursors import Cursor
from citemem.errors import InvalidInput
from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.json_object import Json
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Session
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.search import run as search
from citemem.search.run import query_for
from citemem.text.measure import size, well_formed
from citemem.text.secrets import redact

log = logging.getLogger("citemem")
_READ_AHEAD = 2000
_RELATED = 30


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
    """Asked for by a person or program, so it does not wait out the back-off of a failed pass."""
    if not callable(model):
        raise InvalidInput("The model must be a function from the prompt's text to the reply's.")
    name = None if session is None else label("session", session)
    return [
        done
        for each, _ in store.read(lambda reader: cursors.pending(reader, name))
        for done in passes(store, model, each, patient=False)
    ]


def passes(
    store: ScopedStore, model: Completion, session: Session, *, patient: bool
) -> Iterator[Pass]:
    """Windows in order, until one fails. None, if another process is at this session."""
    store = replace(store, scope=replace(store.scope, project=session.project, every_project=False))
    with store.backend.lease(store.scope, state_key(session.id, session.project)) as held:
        while held and (work := store.read(lambda reader: _next(store, reader, session, patient))):
            done = _run(store, model, session, *work)
            if done is None:
                return
            if done.error:
                log.warning("Distilling session %s failed: %s", session.id, done.error)
            if done.bytes_in:
                yield done
            if done.error:
                return


def _next(
    store: ScopedStore, reader: Reader, session: Session, patient: bool
) -> tuple[Cursor, request.Window] | None:
    cursor = cursors.read(reader, session.id, session.project)
    if cursor.done >= session.last_seq or (patient and not cursor.is_due):
        return None
    through = min(cursor.done + _READ_AHEAD, session.last_seq)
    ahead = reader.messages(session.id, cursor.done + 1, through)
    new = [m for m in ahead if m.project == session.project and not m.hidden]
    offset = cursor.offset if new and new[0].seq == cursor.done + 1 else 0
    return cursor, request.window(new, offset, through, store.settings.distill_tokens)


def _run(
    store: ScopedStore, model: Completion, session: Session, cursor: Cursor, window: request.Window
) -> Pass | None:
    """None if the session was erased, or another pass got there first."""
    sent, shown = window.messages, []
    proposals: list[reply.Proposal] = []
    asked = Pass(session.id, session.project, cursor.done + 1, window.done, 0)
    if sent:
        shown = request.shown(_related(store, window), store.settings.distill_tokens)
        text = request.render(window.lines, shown, store.settings.kinds)
        asked = replace(asked, start=sent[0].seq, end=sent[-1].seq, bytes_in=size(text))
        asked, proposals = _ask(model, text, asked)

    def job(reader: Reader, changes: Changes) -> Pass | None:
        current = cursors.read(reader, session.id, session.project)
        if current != cursor or not reader.last(session.id):
            return None
        moved = cursor.failed() if asked.error else Cursor(window.done, window.offset)
        cursors.write(changes, session.id, session.project, moved)
        if not sent:
            return asked
        now = {m.seq: m for m in reader.messages(session.id, asked.start, asked.end)}
        standing = [message for message in sent if now.get(message.seq) == message]
        # If anything that the model saw has gone meanwhile, its words must not reach the log.
        intact = standing == sent and all(reader.entry(entry.id) for entry in shown)
        done = replace(asked, changes=[], refused=[], detail=asked.detail if intact else "")
        applying = Applying(store, reader, changes, standing, shown)
        for proposal in proposals:
            try:
                done.changes.append(applying.apply(proposal))
            except Refused as refusal:
                words = {"summary": _brief(proposal.summary), "quote": _brief(proposal.quote)}
                done.refused.append({"reason": str(refusal), **(words if intact else {})})
        changes.passes.append({"at": clock.iso(clock.now()), **asdict(done)})
        return done

    return store.write(job)


def _ask(model: Completion, text: str, asked: Pass) -> tuple[Pass, list[reply.Proposal]]:
    try:
        answer = model(text)
    except Exception as error:
        failure = f"the model raised {type(error).__name__}"
        return replace(asked, error=failure, detail=_brief(str(error))), []
    asked = replace(asked, bytes_out=size(well_formed(str(answer))))
    try:
        return asked, reply.proposals(answer)
    except reply.BadReply as error:
        return replace(asked, error=str(error), detail=_brief(str(answer))), []


def _related(store: ScopedStore, window: request.Window) -> list[Entry]:
    """What the messages bring up, then the newest: a correction may share no word with the old."""
    spoken = [m.text for m in window.messages if m.role == "user"] or window.lines
    step = -(-len(spoken) // 20)
    texts = [" ".join(spoken[at : at + step]) for at in range(0, len(spoken), step)]
    found = [search.search(store, query_for(store, t, _RELATED, ENTRY_KINDS)) for t in texts]
    ranked = [hit for rank in zip_longest(*found) for hit in rank if isinstance(hit, Entry)]
    newest = store.read(lambda reader: reader.entries(store.settings.kinds, limit=_RELATED))
    return list({entry.key: entry for entry in [*ranked, *newest]}.values())


def _brief(text: str) -> str:
    return redact(well_formed(text[:30_000]))[:300]
