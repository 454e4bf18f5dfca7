"""`memory.jsonl`: a fact on each line."""

from citemem.formats import common, fields, revisions
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.text.measure import one_line


def split(text: str) -> tuple[str, list[str]]:
    return "", revisions.mark_outdated(common.lines(text), r'"id": ?"([^"]+)"', parse)


def parse(
    chunk: str, complain: common.Complain, typed_at: fields.TypedAt = fields.unknown_time
) -> Entry | None:
    if not chunk.strip() or isinstance(chunk, revisions.Outdated):
        return None
    record = common.load(chunk.rstrip().removesuffix(","))
    content, tags = record.pop("content", None), record.pop("tags", None) or []
    if not isinstance(content, str) or not content.strip():
        raise common.Unreadable('a fact needs "content" that is not blank')
    if isinstance(tags, str):
        tags = tags.replace("，", ",").split(",")
    if not isinstance(tags, list):
        raise common.Unreadable('"tags" must be a list')
    id = one_line(str(record.pop("id", None) or ""))
    return fields.read(
        record,
        record.pop("createdAt", None),
        complain,
        typed_at,
        kind="fact",
        id="" if id == "unknown" else id,
        text=one_line(content),
        tags=validation.distinct(one_line(str(tag)) for tag in tags if tag is not None),
    )


def render(entry: Entry, *, in_git: bool = False) -> str:
    """Git cannot mix up two facts, since each is one line."""
    own = {"id": entry.id, "content": entry.text, "tags": entry.tags}
    created, updated = (
        {"createdAt": fields.utc(entry.created)},
        {"updatedAt": fields.utc(entry.updated)},
    )
    # The older plugin's keys come first. Of them, only a typed date may be overridden.
    return common.dump(own | created | updated | fields.written(entry) | own | updated) + "\n"
