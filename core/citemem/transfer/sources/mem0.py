"""Mem0's memories, as `get_all` returns them or OpenMemory exports them. Each becomes a fact."""

from collections.abc import Iterator, Sequence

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
            elif _has_ended(record):
                report.left_out["memories that Mem0 had deleted, paused or let expire"] += 1
            else:
                yield _fact(record, memory.project)


def _has_ended(record: Json) -> bool:
    expires = record.get("expiration_date")
    is_expired = bool(expires) and clock.parse(expires) < clock.now()
    return is_expired or record.get("state", "active") != "active"


def _fact(record: Json, project: str | None) -> Entry:
    created = clock.parse(record.get("created_at") or clock.EPOCH)
    return Entry(
        kind="fact",
        id=digest(str(record["id"]), size=4),
        text=record["memory" if "memory" in record else "content"].strip(),
        tags=[tag for tag in record.get("categories") or () if isinstance(tag, str)],
        project=project,
        created=created,
        updated=clock.parse(record.get("updated_at") or created),
    )
