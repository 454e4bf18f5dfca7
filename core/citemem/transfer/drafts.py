"""A chat's messages, checked and masked as those of any other write."""

from datetime import datetime
from typing import Any

from citemem.errors import InvalidInput
from citemem.scoped_store import ScopedStore
from citemem.transcripts import normalize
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
    for draft in drafts[:1]:
        draft.forked_from = chat.forked_from
    return drafts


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
