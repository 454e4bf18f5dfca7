"""Knowing messages that repeat each other, such as a scheduled job's prompts and reports."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from citemem.model.ids import digest

if TYPE_CHECKING:
    from citemem.model.message import Message

_RUN_STAMP = r"""(?x)
    \d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*
    | \[ (?=[^][\n]{0,120} (?:\d:\d\d|-[\da-f]{12})) [^][\n]{1,160} \]  # a time or UUID in brackets
    | Current\ (?:date|time)\b [^\n]{0,60} \d:\d\d (?:\ ?[AaPp][Mm]\b)?
"""
"""What a scheduler adds to each prompt."""
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_DAY_OR_ID = rf"""(?x)\b(?:
    (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|{_MONTH})[a-z]{{0,6}} (?=,?\ (?:(?:{_MONTH})[a-z]*\ )?\d)
    | (?<=\d\ ) (?:{_MONTH})[a-z]{{0,6}}
    | (?=[a-f]*\d) [\da-f]{{7,}} (?:-[\da-f]{{4,}})*
)\b"""
_NUMBER = r"\d+(?:[.,:]\d+)*"
_REPORT_CHARS = 2000
"""Looking for days and ids in longer texts would slow indexing, and few of those recur."""


def wording_of(message: Message) -> int:
    """A hash that is the same for messages that repeat each other.

    Replies and tool output do so even if their numbers, dates and ids differ, unless those are most
    of what they hold. A user's always count, apart from a scheduler's stamp.
    """
    text = message.text
    if message.role == "user":
        text = re.sub(_RUN_STAMP, "0", text)
    elif re.search(r"\d", text):
        plain = re.sub(_DAY_OR_ID, "0", text) if len(text) <= _REPORT_CHARS else text
        plain, numbers = re.subn(_NUMBER, "0", plain)
        text = plain if len(plain.encode(errors="replace")) > 8 * numbers else text
    return int(digest(message.role, message.name, text.strip(), size=7), 16)


def wording_term(wording: int) -> str:
    """The term that all messages with this `Document.wording` have."""
    return f"#{wording:x}"
