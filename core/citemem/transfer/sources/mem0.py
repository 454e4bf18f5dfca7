"""Mem0's memories, as `get_all` returns them or OpenMemory exports them. Each becomes a fact."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from citemem import clock
from citemem.errors import InvalidInput
from citemem.memory import Memory
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.json_object import Json
from citemem.transfer.chat import Located
from citemem.transfer.report import Report


def recognises(value: object) -> bool:
    if not isinstance(value, dict) or "id" not in value:
        return False
    is_open_memory = {"content", "state", "created_at"} <= value.keys() and "role" not in value
    return is_open_memory or isinstance(value.get("memory"), str)


def entries(values: Sequence[Located], memory: Memory, report: Report) -> Iterator[Entry]:
    """Of several users' memories, only those of `memory`'s user are taken."""
    user = memory.user
    owners = {str(v["user_id"]) for _, v in values if isinstance(v, dict) and v.get("user_id")}
    if len(owners) > 1 and user not in owners:
        raise InvalidInput(
            f"it holds the memories of {len(owners)} user_ids, which must not share a memory; "
            f"import it once for each, as the user of that name, such as {min(owners)!r:.60}"
        )
    for where, record in values:
        with report.reading(where, "a Mem0 memory"):
            if len(owners) > 1 and str(record.get("user_id")) != user:
                report.left_out["other users"] += 1
            elif record.get("state", "active") != "active":
                report.left_out["memories that Mem0 had deleted or paused"] += 1
            elif (fact := _fact(record, memory.project)).expired:
                report.left_out["memories that had expired"] += 1
            else:
                yield fact


def _fact(record: Json, project: str | None) -> Entry:
    created = clock.parse(record.get("created_at") or clock.EPOCH)
    text, last_day = (
        record["memory" if "memory" in record else "content"],
        record.get("expiration_date"),
    )
    speaker = record.get("actor_id")  # in a chat of several people, "I" may be any of them
    return Entry(
        kind="fact",
        id=digest(str(record["id"]), size=4),
        text=f"{speaker}: {text.strip()}" if speaker else text.strip(),
        tags=[tag for tag in record.get("categories") or () if isinstance(tag, str)],
        project=project,
        confirmed=_is_users_word(record),
        created=created,
        updated=clock.parse(record.get("updated_at") or created),
        expires=clock.parse_end(last_day, UTC) if last_day else None,
        metadata=record.get("metadata") or {},
    )


def _is_users_word(record: Json) -> bool:
    """Mem0 also keeps what assistants and tools said, and memories that are an agent's alone."""
    is_agents = record.get("agent_id") and not record.get("user_id")
    return not is_agents and (record.get("attributed_to") or record.get("role") or "user") == "user"
