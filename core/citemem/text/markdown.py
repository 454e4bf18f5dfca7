"""The little that citemem needs to know of Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")


def trimmed(body: str) -> str:
    """With Unix line ends, and no blank lines around it. The first line keeps its indent."""
    body = body.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def fenced(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line of Markdown, and whether it is in a code fence."""
    fence = ""
    for text in lines:
        yield text, bool(fence)
        if match := _FENCE.match(text):
            if not fence:
                fence = match[1]
            elif match[1].startswith(fence) and not text[match.end() :].strip():
                fence = ""
