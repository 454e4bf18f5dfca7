"""`NAME.md`: one note, as a JSON header in a comment and then the body."""

import re

from citemem import clock, limits
from citemem.formats import common
from citemem.model.entry import Entry
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import one_line

_OPENING = re.compile(r"^[ \t]*<!--\s{0,9}dsh-memory\s{0,9}:", re.MULTILINE | re.IGNORECASE)
# The older plugin may leave a "-->" inside a JSON string, so strings are stepped over whole.
_HEADER = re.compile(r'((?>(?:"(?>(?:[^"\\]|\\.)*)"|(?!-->)[^"])*))-->', re.DOTALL)


def has_header(text: str) -> bool:
    return bool(_OPENING.search(text))


def split(text: str) -> tuple[str, list[str]]:
    """A title above the header is no part of the note. Other text there starts its body."""
    opening = _OPENING.search(text)
    above = text[: opening.start()] if opening else ""
    if not all(line.startswith("#") or line.isspace() for line in common.lines(above)):
        above = ""
    return above, [text[len(above) :]]


def parse(chunk: str, complain: common.Complain) -> Entry | None:
    if not chunk.strip():
        return None
    record = {}
    if common.CONFLICT.search("\n".join(t for t, code in fenced(chunk.split("\n")) if not code)):
        complain(common.CONFLICT_CAUSE)
    if opening := _OPENING.search(chunk):
        if not (header := _HEADER.match(chunk, opening.end())):
            raise common.Unreadable("the header has no closing '-->', or a quote is left open")
        record, chunk = common.load(header[1]), chunk[: opening.start()] + chunk[header.end() :]
    body = trimmed(chunk)
    description = one_line(str(record.pop("description", None) or "")) or _first_line(body)
    if not description:
        raise common.Unreadable("the note has no description and no body")
    return Entry(
        kind="note",
        id=str(record.pop("name", None) or ""),
        description=description,
        type=str(record.pop("type", None) or "").lower(),
        text=body,
        **common.take_common(record, record.pop("createdAt", None), complain),
    )


def render(entry: Entry) -> str:
    record = {
        "name": entry.id,
        "description": entry.description,
        "type": entry.type,
        "citations": [],
        "createdAt": clock.micros(entry.created) // 1000,
        "updatedAt": clock.micros(entry.updated) // 1000,
        "rev": entry.rev,
    }
    return f"{common.comment('dsh-memory', record | common.common_keys(entry))}\n\n{entry.text}\n"


def _first_line(body: str) -> str:
    return one_line(body.partition("\n")[0].lstrip("# "))[: limits.HEADING_CHARS]
