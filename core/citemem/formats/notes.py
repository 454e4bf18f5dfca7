"""`NAME.md`: one note, as a JSON header in a comment and then the body.

A git merge of two notes of one name leaves both in the file, and each is then read.
"""

import re
from contextlib import suppress
from itertools import pairwise

from citemem import clock, limits
from citemem.formats import common, fields, padding, revisions
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import one_line

_LABEL = "dsh-memory"
_OPENING = re.compile(r"^[ \t]*<!--\s{0,9}dsh-memory\s{0,9}:", re.MULTILINE | re.IGNORECASE)
_REMAINS_OF_HEADER = re.compile(
    r'(?i)dsh\\?-memory:\\?\{|"createdAt":\d+,"updatedAt":.{0,999}?\}--'
)
_SHARED_LINES = 100
_CHECKED = f'"{fields.CHECK}":'
_WRITTEN_FOR = "for"
"""The key of a hash of the note's project, which tells if git has put it with another project's."""
_TWO_PROJECTS = (
    "git took one project's note for another's, renamed, and has put both in this file;"
    " move one to its own project's folder, or delete it"
)


def has_header(text: str) -> bool:
    return bool(_OPENING.search(text))


def is_ours(text: str) -> bool:
    """Whether citemem wrote it, rather than the older plugin."""
    return has_header(text) and (_CHECKED in text or '"digest":' in text)


def split(text: str) -> tuple[str, list[str]]:
    """A title above the header is no part of the note. Other text there starts its body."""
    if _holds_two_projects(text):
        return "", [text]
    starts = [opening.start() for opening in _OPENING.finditer(text)]
    above = text[: starts[0]] if starts else ""
    if not all(line.startswith("#") or line.isspace() for line in common.lines(above)):
        above = ""
    # An older note's body was not escaped, so it may hold something that looks like a header.
    ours = [_CHECKED in text[start : text.find("-->", start)] for start in starts]
    cuts = [len(above), *(starts[1:] if any(ours) else ()), len(text)]
    chunks = [text[start:end] for start, end in pairwise(cuts)]
    chunks[:-1] = [_with_shared_ending(chunk, chunks[-1]) for chunk in chunks[:-1]]
    if not all(ours):  # git keeps a second form only if it was edited, which no checksum would tell
        return above, chunks
    return above, revisions.mark_outdated(chunks, r'"name": ?"([^"]+)"', parse)


def parse(
    chunk: str, complain: common.Complain, typed_at: fields.TypedAt = fields.unknown_time
) -> Entry | None:
    if not chunk.strip() or isinstance(chunk, revisions.Outdated):
        return None
    if _holds_two_projects(chunk):
        raise common.Unreadable(_TWO_PROJECTS)
    prose = "\n".join(line for line, in_fence in fenced(chunk.split("\n")) if not in_fence)
    if common.CONFLICT.search(prose):
        complain(common.CONFLICT_CAUSE)
    record = {}
    if opening := _OPENING.search(chunk):
        if not (header := common.COMMENT_REST.match(chunk, opening.end())):
            raise common.Unreadable("the header has no closing '-->', or a quote is left open")
        record, chunk = (
            common.load_comment(header[1]),
            chunk[: opening.start()] + chunk[header.end() :],
        )
    elif _REMAINS_OF_HEADER.search(common.squeezed_prose(chunk)):  # a typed note is confirmed
        raise common.Unreadable("the header is damaged; it must start with '<!-- dsh-memory:'")
    record.pop(_WRITTEN_FOR, None)
    chunk = padding.removed(trimmed(chunk), record)
    body = trimmed(common.unescape(_LABEL, chunk) if fields.CHECK in record else chunk)
    description = one_line(str(record.pop("description", None) or "")) or _first_line(body)
    if not description:
        raise common.Unreadable("the note has no description and no body")
    return fields.read(
        record,
        record.pop("createdAt", None),
        complain,
        typed_at,
        kind="note",
        id=str(record.pop("name", None) or ""),
        description=description,
        type=str(record.pop("type", None) or "").lower(),
        text=body,
    )


def render(entry: Entry, *, in_git: bool = False) -> str:
    record = {
        "name": entry.id,
        "description": entry.description,
        "type": entry.type,
        "citations": [],
        "createdAt": clock.micros(entry.created) // 1000,
        "updatedAt": clock.micros(entry.updated) // 1000,
        "rev": entry.rev,
    }
    record |= fields.written(entry)
    if in_git:
        record |= padding.of(entry) | {_WRITTEN_FOR: digest(entry.project, size=4)}
    body = padding.added(["", *common.escape(_LABEL, entry.text).split("\n")], record)
    return "\n".join([common.comment(_LABEL, record), *body, ""])


def _holds_two_projects(text: str) -> bool:
    """Two revisions of one note share their creation time, wherever each was written."""
    headers = [text[each.end() :].partition("-->")[0] for each in _OPENING.finditer(text)]

    def differ_in(key: str) -> bool:
        return len({tuple(re.findall(rf'"{key}":\s*"?(\w+)', each)) for each in headers}) > 1

    return differ_in(_WRITTEN_FOR) and differ_in("createdAt")


def _with_shared_ending(chunk: str, last: str) -> str:
    """Git writes the last lines that two notes have in common only once, after the second."""
    ending = common.lines(last)[1:]
    for length in reversed(range(min(len(ending), _SHARED_LINES) + 1)):
        whole = chunk + "".join(ending[len(ending) - length :])
        with suppress(common.Unreadable):
            entry = parse(whole, lambda flaw: None)
            if entry and f'{_CHECKED}"{fields.checksums(entry)}"' in chunk:
                return whole
    return chunk


def _first_line(body: str) -> str:
    return one_line(body.partition("\n")[0].lstrip("# "))[: limits.HEADING_CHARS]
