"""What the formats share: lines, JSON, and JSON in a comment."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable

from citemem.model.json_object import Json
from citemem.text.markdown import fenced
from citemem.text.measure import well_formed

Complain = Callable[[str], None]
"""Reports a flaw that does not stop the record from being read."""

# The older notes plugin may leave a "-->" inside a JSON string, so strings are stepped over whole.
COMMENT_REST = re.compile(r'((?>(?:"(?>(?:[^"\\]|\\.)*)"|(?!-->)[^"])*))-->', re.DOTALL)
"""A comment's JSON, and its end."""
CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
CONFLICT_CAUSE = "a git conflict marker; resolve the conflict"
NOT_UTF8 = "it is not UTF-8 text, so it is neither read nor changed; save it again as UTF-8"
# JSON leaves these raw, and many programs take them for line ends.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# NaN is no JSON, so it is kept as text.
_DECODER = json.JSONDecoder(parse_constant=str)
_WITH_TABS = json.JSONDecoder(parse_constant=str, strict=False)


class Unreadable(ValueError):
    """A record that is skipped, reported and kept."""


def lines(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, only CR and LF end a line."""
    return io.StringIO(text, newline="").readlines()


def dump(record: Json) -> str:
    if (text := _ENCODER.encode(record)).isascii():
        return text
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def quoted(text: str) -> str:
    """How a string stands in a line that `dump` made."""
    return dump({"": text})[4:-1]


def comment(label: str, record: Json) -> str:
    escaped = dump(record).replace("-->", "--\\u003e")
    return f"<!-- {label}: {escaped} -->"


def load_comment(text: str) -> Json:
    """The JSON of a comment, which an editor may have wrapped over several lines."""
    last_key = ""

    def unwrap(string: re.Match[str]) -> str:
        nonlocal last_key
        joined = re.sub(r"\s*[\r\n]\s*", "" if string[2] else " ", string[1])
        if string[2]:
            last_key = joined
        elif last_key == '"project"' and joined != string[1]:
            raise Unreadable("the project's name is split over two lines; join them again")
        return joined + (string[2] or "")

    if "\n" in text or "\r" in text:
        text = re.sub(r'(?s)("(?>(?:[^"\\]|\\.)*)")(\s*:)?', unwrap, text)
    return load(text)


def squeezed_prose(markdown: str) -> str:
    """What is not code, without any white space. A damaged comment shows in this."""
    prose = (line for line, in_fence in fenced(markdown.split("\n")) if not in_fence)
    return "".join("".join(re.sub(r"`[^`]*`", "", line) for line in prose).split())


def escape(label: str, body: str) -> str:
    """Puts a backslash after the label of whatever in a body could pass for such a comment."""
    return re.sub(rf"(?i)(<!--\s*{label}\\*)(?=\s*:|\s+end\s)", lambda m: m[0] + "\\", body)


def unescape(label: str, body: str) -> str:
    return re.sub(rf"(?i)(<!--\s*{label}\\*)\\(?=\s*:|\s+end\s)", lambda m: m[1], body)


def load(text: str) -> Json:
    # Joining two files leaves the second one's byte-order mark at the start of a line.
    text = text.strip().lstrip("\ufeff")
    if CONFLICT.match(text) or text == "=======":
        raise Unreadable(CONFLICT_CAUSE)
    try:
        record = (_WITH_TABS if "\t" in text else _DECODER).decode(text)
        if "\\ud" in text or "\\uD" in text:
            record = json.loads(well_formed(_ENCODER.encode(record)))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid JSON ({error})") from None
    if not isinstance(record, dict):
        raise Unreadable("not a JSON object")
    return record
