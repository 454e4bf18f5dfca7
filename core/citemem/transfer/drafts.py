"""A chat's messages, checked and masked as those of any other write."""

from datetime import datetime
from functools import partial
from typing import Any

from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.message import Message
from citemem.protocols.store import Reader
from citemem.scoped_store import ScopedStore
from citemem.transcripts import normalize
from citemem.transcripts.erased import erased_fingerprints
from citemem.transfer.chat import Chat
from citemem.transfer.report import Report

_NOT_KEPT = "system prompts, reasoning, empty messages and citemem's own tools"


def drafts_of(
    store: ScopedStore, chat: Chat, project: str | None, saved: datetime, report: Report
) -> normalize.Drafts:
    """A message with no time gets the one before it, or else `saved`. A bad one is reported."""
    session, messages = chat.session or "", [message for _, message in chat.messages]
    try:
        drafts = normalize.drafts(store, session, project, _dated(messages, chat.started or saved))
    except InvalidInput:
        messages = [
            message for where, message in chat.messages if _valid(store, where, message, report)
        ]
        drafts = normalize.drafts(store, session, project, _dated(messages, saved))
    report.left_out[_NOT_KEPT] += max(len(messages) - len(drafts), 0)
    drafts.has_gaps |= chat.has_gaps
    if chat.parent and drafts:
        parent = validation.name("parent", chat.parent)
        if store.read(partial(_is_erased_through, session=parent, time=drafts[0].at)):
            report.gone += len(drafts)
            return normalize.Drafts()
        for draft in drafts:
            draft.role, draft.parent = "assistant" if draft.role == "user" else draft.role, parent
    elif chat.forked_from and drafts:
        origins = [validation.name("forked_from", each) for each in chat.forked_from]
        own = store.read(partial(_without_copies, drafts=drafts, origins=origins))
        report.left_out["messages that a fork copied"] += len(drafts) - len(own)
        drafts[:] = own
        for draft in drafts[:1]:
            draft.forked_from = origins[-1]
    return drafts


def _is_erased_through(reader: Reader, session: str, time: datetime) -> bool:
    """Whether the session was erased, and has nothing left from before this time."""
    if not erased_fingerprints(reader, session):
        return False
    return all(message.at > time for message in reader.messages(session))


def _without_copies(reader: Reader, drafts: list[Message], origins: list[str]) -> list[Message]:
    """A copy stays if its original was never stored, as the only record of what was said."""
    held = {
        each.id_hash
        for session in origins
        for each in (*reader.fingerprints(session), *erased_fingerprints(reader, session))
        if each.id_hash
    }
    return [draft for draft in drafts if draft.fingerprint.id_hash not in held]


def _dated(messages: list[Any], at: object) -> list[Any]:
    times = [m["at"] for m in messages if m.get("at") not in (None, "")]
    at, dated = times[0] if times else at, []
    for message in messages:
        at = at if message.get("at") in (None, "") else message["at"]
        dated.append({**message, "at": at})
    return dated


def _valid(store: ScopedStore, where: str, message: Any, report: Report) -> bool:
    try:
        normalize.drafts(store, "", None, [message])
    except InvalidInput as error:
        report.problem(where, str(error).removeprefix("Message 1: "))
        return False
    return True
