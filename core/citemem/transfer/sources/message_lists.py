"""Lists of `{role, content}` messages, bare or under a conversation's `messages`."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from citemem.errors import InvalidInput
from citemem.model.metadata import checked_metadata
from citemem.transfer.chat import Chat, Located
from citemem.transfer.report import Report

_SPELLINGS = {
    "role": ("role", "sender", "author", "from"),
    "content": ("content", "text", "value", "message"),
    "at": (
        "at",
        "timestamp",
        "time",
        "createdat",
        "createtime",
        "created",
        "datetime",
        "date",
        "ts",
    ),
    "id": ("id", "messageid", "uuid"),
    "name": ("name",),
    "tool_calls": ("toolcalls",),
    "tool_call_id": ("toolcallid",),
    "metadata": ("metadata",),
    "session": ("session", "sessionid", "conversationid", "threadid", "chatid"),
    "project": ("project",),
    "user": ("userid",),
    "messages": ("messages", "conversation", "conversations", "history"),
}
_ROLES = {"gpt": "assistant", "bot": "assistant"}


def recognises(value: object, *, any_role: bool = False) -> bool:
    if isinstance(value, list):
        items = (item for item in value[:20] if isinstance(item, dict))
        return any(recognises(item, any_role=any_role) for item in items)
    fields = _fields(value)
    if isinstance(inner := fields.get("messages"), list):
        return recognises(inner, any_role=any_role)
    if not isinstance(role := fields.get("role"), str) or "content" not in fields:
        return False
    return any_role or role.strip().lower() in ("user", "human", "assistant")


def chats(values: Sequence[Located], report: Report) -> list[Chat]:
    users: set[str] = set()
    found = list(_chats(values, {}, users, report))
    if len(users) > 1:
        raise InvalidInput(
            f"it holds the messages of {len(users)} user_ids, which must not share a memory; "
            "split it, and import each part as its own user"
        )
    return found


def _chats(
    values: Sequence[Located], outer: dict[str, Any], users: set[str], report: Report
) -> Iterator[Chat]:
    by_session: dict[tuple[str | None, str | None], Chat] = {}
    for where, value in values:
        fields = _fields({"messages": value} if isinstance(value, list) else value)
        if fields.get("user") is not None:
            users.add(str(fields["user"]))
        if isinstance(inner := fields.get("messages"), list) and "role" not in fields:
            located = [(f"{where}, message {n}", each) for n, each in enumerate(inner, 1)]
            yield from _chats(located, fields, users, report)
        elif "role" not in fields or not ("content" in fields or "tool_calls" in fields):
            report.problem(where, 'a message needs "role" and "content"')
        elif not isinstance(fields.get("tool_calls") or [], list):
            report.problem(where, '"tool_calls" must be a list')
        else:
            session, project = (
                _name(fields.get(key, outer.get(key))) for key in ("session", "project")
            )
            if (session, project) not in by_session:
                by_session[session, project] = Chat(session, None, project, outer.get("at"))
            fields["role"] = _ROLES.get(str(fields["role"]).lower(), fields["role"])
            if "metadata" in fields and not _can_be_stored(fields["metadata"]):
                report.left_out["metadata that is too large or is no object"] += 1
                del fields["metadata"]
            by_session[session, project].messages.append((where, fields))
    yield from by_session.values()


def _can_be_stored(metadata: object) -> bool:
    try:
        checked_metadata(metadata)
    except InvalidInput:
        return False
    return True


def _name(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def _fields(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {name: value[key] for name, key in _keys(tuple(value))}


@lru_cache(maxsize=256)
def _keys(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each field's key in an object with these keys: `createdAt` and `Created At` are alike."""
    plain = {"".join(filter(str.isalnum, key.lower())): key for key in keys}
    found = ((name, [plain[s] for s in among if s in plain]) for name, among in _SPELLINGS.items())
    return [(name, matches[0]) for name, matches in found if matches]
