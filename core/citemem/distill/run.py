"""Running passes: read a window, ask the model with no lock held, then apply what holds up."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from citemem.distill import asking, cursors, request
from citemem.distill.apply import Applying, Refused
from citemem.distill.asking import Answer, Pass, log_excerpt
from citemem.distill.completion import Completion
from citemem.distill.cursors import Cursor
from citemem.distill.reply import Proposal
from citemem.distill.window import Window, as_sent, next_window
from citemem.entries.evidence import closest
from citemem.entries.quotes import find_quote
from citemem.model.entry import Entry
from citemem.model.ids import state_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Session
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.scoping.resolve import label
from citemem.search.run import query_for, search

_MAX_QUERIES = 20
_REGROWTH = 1.25
_LEAST_WINDOW_TOKENS = 50
"""About one short exchange. If the reply to so little is cut off, a smaller window is no cure."""


def distill(store: ScopedStore, model: Completion, session: str | None = None) -> list[Pass]:
    """An explicit run, which retries a failed session at once instead of after its back-off."""
    asking.check_model(model)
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
    store = of_project(store, session.project)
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
            report, related = store.reporter(session.id), _related_entries(store, window)
            shown = request.entries_that_fit(related, window, store.settings)
            answer = _ask(store, model, session, window, shown)
            if answer.cut_off and min(room, window.tokens) / 2 >= _LEAST_WINDOW_TOKENS:
                moved, room = cursor, min(room, window.tokens) / 2
            elif answer.record.error:
                moved = cursor.failed()
            else:
                moved, room = window.end, min(room * _REGROWTH, full_room)
            done = _store(store, session, window, shown, answer, cursor, moved)
            if done is None:
                return
            asking.announce(done, report)
            yield done
            if moved.failures > cursor.failures:
                return


def of_project(store: ScopedStore, project: str | None) -> ScopedStore:
    """The store as this project alone sees it."""
    return replace(store, scope=replace(store.scope, project=project, every_project=False))


def _ask(
    store: ScopedStore, model: Completion, session: Session, window: Window, shown: list[Entry]
) -> Answer:
    prompt, redact = request.render(window, shown, store.settings), store.settings.redact
    record = Pass(session.id, session.project, window.messages[0].seq, window.messages[-1].seq)
    answer = asking.ask(model, prompt, request.reply_schema(), record, redact)
    if not redact:
        return answer
    quoted = [p._replace(quote=_stored_quote(store, window, p)) for p in answer.proposals]
    return answer._replace(proposals=quoted)


def _stored_quote(store: ScopedStore, window: Window, proposal: Proposal) -> str:
    """The quote as the transcript has it, even if its message was redacted only when sent."""
    for quote in (proposal.quote, proposal.redacted_quote):
        if any(find_quote(quote, window.messages)):
            return quote
    for message in window.messages:
        was_sent = any(find_quote(proposal.quote, [as_sent(store, message)]))
        if was_sent and (sentence := closest(proposal.quote, [message])):
            return sentence.text
    return proposal.quote


def _store(
    store: ScopedStore,
    session: Session,
    window: Window,
    shown: list[Entry],
    answer: Answer,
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
            reader.entry(entry.id) for entry in shown
        )
        done = replace(record, changes=[], refused=[], detail=record.detail if intact else "")
        applying = Applying(store, reader, changes, unchanged, shown)
        for proposal in answer.proposals:
            try:
                done.changes.append(applying.apply(proposal))
            except Refused as refusal:
                words = {"summary": proposal.summary, "quote": proposal.redacted_quote}
                excerpts = {name: log_excerpt(text) for name, text in words.items() if intact}
                named = [e.id for e in shown if intact and e.id in (proposal.name, *proposal.ids)]
                about = {"ids": named} if named else {}
                done.refused.append({"reason": str(refusal), **excerpts, **about})
        asking.add_to_log(changes, done)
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
