"""A tool's output as a person saw it, and so would paste it."""

import re

_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_JSON_ESCAPE = r'\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[nrt"\\])'
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


def uncoloured(text: str) -> str:
    """Without a terminal's codes, whose last letter would run into the next word."""
    return re.sub(_COLOUR, "", text) if "\x1b" in text else text


def as_printed(text: str) -> str:
    """Also with JSON's escapes undone. That spoils a Windows path, so use the text itself too."""
    return uncoloured(re.sub(_JSON_ESCAPE, _unescaped, text) if "\\" in text else text)


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[1]) or chr(int(escape[1][1:], 16))
