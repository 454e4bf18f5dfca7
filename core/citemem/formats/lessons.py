"""`memory.md`: each lesson is a level-one heading, three labelled lines, a comment, a body
and an end line.

The older parser takes every line that starts with "# " for a heading, even in a code fence. Such
lines are stored indented, and the lesson's comment says by how much.
"""

import re
from contextlib import suppress
from itertools import count, pairwise, starmap

from citemem.formats import (
    common,
    fields,
    lesson_comment,
    lesson_ends,
    lesson_header,
    lesson_merges,
    padding,
    revisions,
)
from citemem.formats.lesson_header import HEADING
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.model.kinds import OUTCOMES
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import one_line

# A heading, found in a whole text. It is quick because it starts with a set of characters.
_HEADING_LINE = re.compile(r"[#\ufeff](?<![^\r\n].)(?:(?<=#)|(?<!#)#)[ \t\u00a0\u3000][^\r\n]*")
# The last one in the heading counts, since a title may hold others, and people type after it.
_ID = re.compile(r"(.*)\{ ?((?i:memory)-\d{1,15}|[0-9a-f]{8}) ?\}(.*)")
_WRITTEN_BY_PROGRAM = re.compile(r"#.*\}\s+Keywords: .*\s+Recorded At: \S+\.\d{3}Z\s")
_SPARE_NUMBERS = range(1_000_000, 10_000_000)
"""For a lesson whose number another clone also used. Counting does not go on from these."""


def last_number(text: str) -> int:
    """The highest `memory-N` in a heading, even of a lesson that cannot be read."""
    numbers = re.findall(r"(?mi)^\ufeff?#\s.*\{ ?memory-(\d{1,15}) ?\}", text.replace("\r", "\n"))
    return max((n for n in map(int, numbers) if n not in _SPARE_NUMBERS), default=0)


def spare_id(id: str, identity: str) -> str:
    """Another id of a shape that the older parser accepts, and the same in every clone."""
    number = _SPARE_NUMBERS[int(digest(id, identity), 16) % len(_SPARE_NUMBERS)]
    return f"{id.rpartition('-')[0]}-{number}"


def split(text: str) -> tuple[str, list[str]]:
    chunks, in_git = _at_headings(text), f'"{padding.KEY}":' in text
    if (sorted_out := lesson_merges.untangle(chunks, in_git=in_git)) is not None:
        chunks = _at_headings(sorted_out)
    if in_git:
        _set_spare_headings_apart(chunks)
    _return_stray_comments(chunks)
    return "", revisions.mark_outdated(chunks, r"(?m)^Recorded At: (\S+)", parse)


def _at_headings(text: str) -> list[str]:
    # A heading with an id starts a lesson even after a fence that was left open.
    starts = [line.start() for line in _HEADING_LINE.finditer(text) if _ID.match(line[0])]
    chunks: list[list[str]] = []
    for start, end in pairwise([0, *starts, len(text)]):
        if not _HEADING_LINE.search(text, start + 1, end):
            chunks.append([text[start:end]])
            continue
        chunks.append([])
        # A code fence that a lesson leaves open ends with that lesson.
        cuts = [each.end() for each in lesson_ends.END.finditer(text, start, end)]
        for part in starmap(slice, pairwise([start, *cuts, end])):
            for line, in_fence in fenced(common.lines(text[part])):
                if not in_fence and HEADING.match(line):
                    chunks.append([])
                chunks[-1].append(line)
    return ["".join(chunk) for chunk in chunks if any(chunk)]


def _set_spare_headings_apart(chunks: list[str]) -> None:
    """A merge can leave a lesson's heading twice, and under one whatever was typed near it."""
    for position, chunk in enumerate(chunks):
        id = "Keywords:" not in chunk and _ID.match(chunk.partition("\n")[0])
        if id and sum(f"{{{id[2]}}}" in each for each in chunks) > 1:
            chunks[position] = f"{lesson_merges.STRAYS}\n\n {chunk}"


def _return_stray_comments(chunks: list[str]) -> None:
    """Version 0.1 wrote the comment last, so a lesson typed above it took it from its owner."""
    owner = None
    for position, chunk in enumerate(chunks):
        if _WRITTEN_BY_PROGRAM.match(chunk.lstrip("\ufeff")):
            owner = None if lesson_comment.LABEL + ":" in chunk else position
        elif owner is not None and f'"{fields.CHECK}"' not in chunk:
            with suppress(common.Unreadable):
                if found := lesson_comment.find(chunk):
                    start, end, _ = found
                    chunks[owner] = f"{chunks[owner].rstrip()}\n\n{chunk[start:end]}\n\n"
                    # With an id, it may instead be the owner, with a date that was edited.
                    if not _ID.match(chunk):
                        chunks[position] = chunk[:start] + chunk[end:]
                    owner = None


def parse(
    chunk: str, complain: common.Complain, typed_at: fields.TypedAt = fields.unknown_time
) -> Entry | None:
    if not chunk.strip() or isinstance(chunk, revisions.Outdated):
        return None
    chunk, ends = trimmed(chunk), list(lesson_ends.END.finditer(chunk))
    if not (chunk := lesson_ends.END.sub("", chunk)).strip():
        return None  # all that a merge, or a person, has left of a lesson
    heading, _, rest = trimmed(chunk).partition("\n")
    if not HEADING.match(heading):
        raise common.Unreadable(
            common.CONFLICT_CAUSE
            if common.CONFLICT.search(chunk)
            else "text that is in no lesson; a lesson starts with a line like '# Title'"
        )
    if heading == lesson_merges.STRAYS:
        raise common.Unreadable(
            "lines that are in no lesson, as a merge can leave them; move them into one, between"
            " its comment and its end line, or delete them"
        )
    title = one_line(heading.lstrip("\ufeff")[1:])
    id = _ID.match(title)
    labelled, body = lesson_header.labelled(rest)
    if not id and not labelled:
        if not body:
            return None  # the file's own title
        raise common.Unreadable("a heading with no 'Keywords:' line under it, so not a lesson")
    outcome = labelled.get("outcome", "").lower().rstrip(".") or "unknown"
    if outcome not in OUTCOMES:
        raise common.Unreadable(f"the outcome {outcome!r:.40} is not one of {', '.join(OUTCOMES)}")
    if any(one.string[one.end() : next.start()].strip() for one, next in pairwise(ends)):
        raise common.Unreadable("it has two end lines, so it is mixed up with another lesson")
    record, text = lesson_comment.take("\n".join(body))
    if record is None:
        own = {*map(fields.checksum, [heading, f"Recorded At: {labelled.get('recorded')}"])}
        if any(own & {each.heading, each.date} for each in map(lesson_ends.listed, ends)):
            raise common.Unreadable(lesson_comment.DAMAGED + "; restore it, or delete the end line")
        record = {}
    _check_body(text, complain, checked=bool(record))
    if isinstance(indent := record.pop("indent", None), int) and 0 < indent < len(text):
        text = re.sub(rf"(?m)^ {{{indent}}}(?=#(?:\s|$)|\ufeff#)", "", text)
    if not (text := padding.removed(text, record)).strip():
        raise common.Unreadable("the lesson has no body")
    project = record.pop("project", None)
    return fields.read(
        record,
        labelled.get("recorded"),
        complain,
        typed_at,
        kind="lesson",
        id=id[2].lower() if id else "",
        title=one_line(id[1] + id[3]) if id else title,
        text=trimmed(text),
        keywords=validation.keywords(labelled.get("keyword", "")),
        outcome=outcome,
        project=str(project) if project else None,
    )


def render(entry: Entry, *, in_git: bool = False) -> str:
    record = ({"project": entry.project} if entry.project else {}) | fields.written(entry)
    record |= padding.of(entry) if in_git else {}
    typed_date = record.pop("createdAt", None)
    if entry.updated != entry.created or typed_date:
        record["updatedAt"] = fields.utc(entry.updated)
    escaped = common.escape(lesson_comment.LABEL, entry.text)
    body = padding.added(["", *escaped.split("\n"), ""], record)
    if any(map(HEADING.match, body)):
        taken = {
            len(line) - len(bare)
            for line in body
            if (bare := line.lstrip(" ")).startswith(("#", "\ufeff#"))
        }
        record["indent"] = indent = next(n for n in count(1) if n not in taken)
        body = [" " * indent + line if HEADING.match(line) else line for line in body]
    lines = [
        f"# {entry.title} {{{entry.id.rpartition(':')[2]}}}",
        "",
        f"Keywords: {', '.join(entry.keywords)}",
        f"Recorded At: {one_line(str(typed_date or fields.utc(entry.created)))}",
        f"Outcome: {entry.outcome}",
        "",
        common.comment(lesson_comment.LABEL, record),
        *body,
    ]
    return "\n".join([*lines, lesson_ends.end_line(lines), ""])


def _check_body(body: str, complain: common.Complain, *, checked: bool) -> None:
    for line in (line for line, in_fence in fenced(body.split("\n")) if not in_fence):
        if common.CONFLICT.match(line):
            complain(common.CONFLICT_CAUSE)
        elif not checked and line.lower().startswith("keywords:"):
            complain("its body has a 'Keywords:' line; another lesson needs a '# Title' line")
