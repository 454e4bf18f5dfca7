"""`memory.jsonl`: a fact on each line."""

from citemem.formats import common
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.text.measure import one_line


def split(text: str) -> tuple[str, list[str]]:
    return "", common.lines(text)


def parse(chunk: str, complain: common.Complain) -> Entry | None:
    if not chunk.strip():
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
    return Entry(
        kind="fact",
        id="" if id == "unknown" else id,
        text=one_line(content),
        tags=validation.distinct(one_line(str(tag)) for tag in tags if tag is not None),
        **common.take_common(record, record.pop("createdAt", None), complain),
    )


def render(entry: Entry) -> str:
    record = {
        "id": entry.id,
        "content": entry.text,
        "tags": entry.tags,
        "createdAt": common.utc(entry.created),
        "updatedAt": common.utc(entry.updated),
    }
    return common.dump({**record, **common.common_keys(entry), **record}) + "\n"
