"""`memory.jsonl`: a fact on each line."""

from citemem import forms
from citemem.entry import Entry
from citemem.stores.files.formats import fields
from citemem.text import one_line


def split(text: str) -> tuple[str, list[str]]:
    return "", fields.lines(text)


def parse(chunk: str, complain: fields.Complain) -> Entry | None:
    if not chunk.strip():
        return None
    record = fields.load(chunk.rstrip().removesuffix(","))
    content, tags = record.pop("content", None), record.pop("tags", None) or []
    if not isinstance(content, str) or not content.strip():
        raise fields.Unreadable('a fact needs "content" that is not blank')
    if isinstance(tags, str):
        tags = tags.replace("，", ",").split(",")
    if not isinstance(tags, list):
        raise fields.Unreadable('"tags" must be a list')
    id = one_line(str(record.pop("id", None) or ""))
    return Entry(
        kind="fact",
        id="" if id == "unknown" else id,
        text=one_line(content),
        tags=forms.distinct(one_line(str(tag)) for tag in tags if tag is not None),
        **fields.take_common(record, record.pop("createdAt", None), complain),
    )


def render(entry: Entry) -> str:
    record = {
        "id": entry.id,
        "content": entry.text,
        "tags": entry.tags,
        "createdAt": fields.utc(entry.created),
        "updatedAt": fields.utc(entry.updated),
    }
    return fields.dump({**record, **fields.common(entry), **record}) + "\n"
