"""`memory.md`: each lesson is a level-one heading, three labelled lines and a body.

The older parser takes every line that starts with "# " for a heading, even in a code fence. Such
lines are stored indented, and the lesson's comment says by how much.
"""

import re
from itertools import count

from citemem.formats import common
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.model.kinds import OUTCOMES
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import one_line

_HEADING = re.compile(r"\ufeff?#[ \t\u00a0\u3000]")
# The last one in the heading counts, since a title may hold others, and people type after it.
_ID = re.compile(r"(.*)\{ ?((?i:memory)-\d{1,15}|[0-9a-f]{8}) ?\}(.*)")
_LABELLED = re.compile(
    r"[-*\s]{0,9}(keywords?|recorded[ _]?at|outcome)[*\s]{0,9}[:：](?:\*\*)?(.*)", re.IGNORECASE
)
_COMMENT = re.compile(r"<!-- citemem: (.*) -->\s*$")


def last_number(text: str) -> int:
    """The highest `memory-N` in a heading, even of a lesson that cannot be read."""
    numbers = re.findall(r"(?mi)^\ufeff?#\s.*\{ ?memory-(\d{1,15}) ?\}", text.replace("\r", "\n"))
    return max(map(int, numbers), default=0)


def split(text: str) -> tuple[str, list[str]]:
    # A heading with an id starts a lesson even after a fence that was left open.
    records: list[list[str]] = [[]]
    for line in common.lines(text):
        if _HEADING.match(line) and _ID.match(line):
            records.append([])
        records[-1].append(line)
    chunks: list[list[str]] = [[]]
    for record in records:
        for line, in_fence in fenced(record):
            if not in_fence and _HEADING.match(line):
                chunks.append([])
            chunks[-1].append(line)
    return "", ["".join(chunk) for chunk in chunks if chunk]


def parse(chunk: str, complain: common.Complain) -> Entry | None:
    if not chunk.strip():
        return None
    heading, *rest = trimmed(chunk).split("\n")
    if not _HEADING.match(heading):
        raise common.Unreadable(
            common.CONFLICT_CAUSE
            if common.CONFLICT.search(chunk)
            else "text that is in no lesson; a lesson starts with a line like '# Title'"
        )
    title = one_line(heading.lstrip("\ufeff")[1:])
    id = _ID.match(title)
    labelled, body = _labelled(rest)
    if not id and not labelled:
        if not body:
            return None  # the file's own title
        raise common.Unreadable("a heading with no 'Keywords:' line under it, so not a lesson")
    outcome = labelled.get("outcome", "").lower().rstrip(".") or "unknown"
    if outcome not in OUTCOMES:
        raise common.Unreadable(f"the outcome {outcome!r:.40} is not one of {', '.join(OUTCOMES)}")
    record = _take_comment(body, complain)
    text = "\n".join(body)
    if isinstance(indent := record.pop("indent", None), int) and 0 < indent < len(text):
        text = re.sub(rf"(?m)^ {{{indent}}}(?=#[ \t\u00a0\u3000]|\ufeff#)", "", text)
    if not text.strip():
        raise common.Unreadable("the lesson has no body")
    project = record.pop("project", None)
    return Entry(
        kind="lesson",
        id=id[2].lower() if id else "",
        title=one_line(id[1] + id[3]) if id else title,
        text=trimmed(text),
        keywords=validation.keywords(labelled.get("keyword", "")),
        outcome=outcome,
        project=str(project) if project else None,
        **common.take_common(record, labelled.get("recorded"), complain),
    )


def render(entry: Entry) -> str:
    record, body = common.common_keys(entry), entry.text.split("\n")
    if entry.project:
        record["project"] = entry.project
    if entry.updated != entry.created:
        record["updatedAt"] = common.utc(entry.updated)
    if any(map(_HEADING.match, body)):
        taken = {
            len(line) - len(bare)
            for line in body
            if (bare := line.lstrip(" ")).startswith(("#", "\ufeff#"))
        }
        record["indent"] = indent = next(n for n in count(1) if n not in taken)
        body = [" " * indent + line if _HEADING.match(line) else line for line in body]
    if record or any(_COMMENT.match(line) or _LABELLED.match(line) for line in body):
        body += ["", common.comment("citemem", record)]
    return "\n".join(
        [
            f"# {entry.title} {{{entry.id.rpartition(':')[2]}}}",
            "",
            f"Keywords: {', '.join(entry.keywords)}",
            f"Recorded At: {common.utc(entry.created)}",
            f"Outcome: {entry.outcome}",
            "",
            *body,
            "",
        ]
    )


def _labelled(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """The labelled lines under a heading, in any order or case, and the lines after them."""
    found: dict[str, str] = {}
    for position, line in enumerate(lines):
        match = _LABELLED.match(line)
        label = re.sub(r"s$|[ _]?at$", "", match[1].lower()) if match else None
        if match and label and label not in found:
            found[label] = match[2].strip()
        elif line.strip():
            return found, lines[position:]
    return found, []


def _take_comment(body: list[str], complain: common.Complain) -> Json:
    """Removes our comment from the body. It is the last of its shape: the body may hold others."""
    last = max((n for n, line in enumerate(body) if _COMMENT.match(line)), default=-1)
    for position, (line, in_fence) in enumerate(fenced(body)):
        if common.CONFLICT.match(line) and not in_fence:
            complain(common.CONFLICT_CAUSE)
        elif position > last and not in_fence and line.lower().startswith("keywords:"):
            complain("its body has a 'Keywords:' line; another lesson needs a '# Title' line")
    match = _COMMENT.match(body.pop(last)) if last >= 0 else None
    return common.load(match[1]) if match else {}
