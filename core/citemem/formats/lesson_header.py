"""A lesson's heading, and the labelled lines under it."""

import re

from citemem.text.measure import one_line

HEADING = re.compile(r"\ufeff?#[ \t\u00a0\u3000]")
_LABELLED = re.compile(
    r"[-*\s]{0,9}(keywords?|recorded[ _]?at|outcome)[*\s]{0,9}[:：](?:\*\*)?(.*)", re.IGNORECASE
)
# An editor that reflows the three labelled lines makes one paragraph of them.
_REFLOWED = re.compile(
    r"(?s)\s*(Keywords:(?:(?!\n\n).)*)\s(Recorded\sAt:[^\n]*\n?[^\n]*?)"
    r"\s(Outcome:\s\w+)[ \t]*(?=\n|$)"
)


def labelled(text: str) -> tuple[dict[str, str], list[str]]:
    """The labelled lines under a heading, in any order or case, and the lines after them."""
    if reflowed := _REFLOWED.match(text):
        text = "\n".join(map(one_line, reflowed.groups())) + text[reflowed.end() :]
    lines = text.split("\n")
    found: dict[str, str] = {}
    for position, line in enumerate(lines):
        match = _LABELLED.match(line)
        label = re.sub(r"s$|[ _]?at$", "", match[1].lower()) if match else None
        if match and label and label not in found:
            found[label] = match[2].strip()
        elif line.strip():
            return found, lines[position:]
    return found, []
