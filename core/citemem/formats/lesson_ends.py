"""The line that ends a lesson. It lists a checksum for each of the lesson's lines.

It has no colon, so that version 0.1 does not take it for the lesson's comment.
"""

import re
from typing import NamedTuple

from citemem.formats.fields import checksum

END = re.compile(r"^[ \t]*<!--\s+citemem\s+end\s([0-9a-f.\s]*)-->[ \t]*\r?\n?", re.MULTILINE)
BLANK = "."
"""Stands for a blank line."""


class Listed(NamedTuple):
    heading: str
    keywords: str
    date: str
    """The lesson's revisions share this line, and other lessons seldom do."""
    outcome: str
    comment: str
    body: list[str]


def end_line(lines: list[str]) -> str:
    return f"<!-- citemem end {''.join(map(line_checksum, lines))} -->"


def line_checksum(line: str) -> str:
    return checksum(line.lstrip("\ufeff")) if line.strip() else BLANK


def listed(end: re.Match[str]) -> Listed:
    sums = re.findall(r"\.|[0-9a-f]{6}", end[1])
    heading, _, keywords, date, outcome, _, comment = [*sums, *[""] * 7][:7]
    return Listed(heading, keywords, date, outcome, comment, sums[7:])
