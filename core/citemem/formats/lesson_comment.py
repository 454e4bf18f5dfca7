"""The comment that holds a lesson's project, standing and citations.

It is written above the body. Version 0.1 wrote it below, so it is read anywhere. A lesson whose
comment is damaged is not read at all, since it would count as user-wide and confirmed.
"""

import re

from citemem.formats import common, fields
from citemem.model.json_object import Json
from citemem.text.markdown import fenced

LABEL = "citemem"
_OPENING = re.compile(r"^[ \t]*<!--\s*citemem\s*:\s*(?=\{)", re.IGNORECASE | re.MULTILINE)
_UNTOUCHED = re.compile(r"<!-- citemem: \{.*\} -->\s*$")
_KEY = r"\W(?:project|unconfirmed|check)\W:"
_REMAINS = re.compile(rf"(?i)citemem:\\?\{{[^<]*?{_KEY}|{_KEY}[^<]{{0,999}}?\}}--(?:>|&gt;)")
"""The start or the end of a comment with a key that matters. Other text may mention citemem."""
DAMAGED = "its '<!-- citemem: {…} -->' comment is damaged or gone, so who may see it is not known"


def find(text: str) -> tuple[int, int, str] | None:
    """The start, end and JSON of the last comment. An older body may hold others of its shape."""
    for opening in reversed(list(_OPENING.finditer(text))):
        line_start = opening.start()
        rest = common.COMMENT_REST.match(text, opening.end())
        # A body can leave a code fence open, so a comment just as we wrote it counts even there.
        if _UNTOUCHED.match(text[line_start:].partition("\n")[0]) or not _in_fence(
            text, line_start
        ):
            if not rest:
                raise common.Unreadable(DAMAGED)
            return opening.start(), rest.end(), rest[1]
    return None


def take(body: str) -> tuple[Json | None, str]:
    """The comment's record, if there is one, and the body without it."""
    if not (found := find(body)):
        if _REMAINS.search(common.squeezed_prose(body)):
            raise common.Unreadable(DAMAGED)
        return None, body
    start, end, json = found
    record = common.load_comment(json)
    body = body[:start] + body[end:].removeprefix("\n")
    if fields.CHECK not in record:
        return record, body
    if not _OPENING.search(body):
        return record, common.unescape(LABEL, body)
    # A merge has left two. The lesson's own has the checksum of its text, unless that was edited.
    other, body = take(body)
    both = [record, other or {}]
    own = [
        each for each in both if str(each.get(fields.CHECK)).endswith(fields.checksum(body))
    ] or both
    if any(own[0].get(key) != own[-1].get(key) for key in ("project", "unconfirmed")):
        raise common.Unreadable("it has two '<!-- citemem: {…} -->' comments; keep only its own")
    return max(own, key=lambda each: str(each.get("updatedAt", ""))), body


def _in_fence(text: str, position: int) -> bool:
    return list(fenced(text[:position].split("\n")))[-1][1]
