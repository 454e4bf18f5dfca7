"""Measuring and cutting text."""

import re
import unicodedata

CUT = "\n[… the middle was cut …]\n"
_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Half of an emoji, as JavaScript hosts can send, cannot be encoded: it becomes U+FFFD."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str) -> str:
    return " ".join(text.split())


def size(text: str) -> int:
    return len(text.encode())


def tokens(text: str) -> float:
    """An estimate: four ASCII characters to a token, and one for every other character."""
    plain = len(text.encode("ascii", "ignore"))
    return plain / 4 + len(text) - plain


def head(text: str, limit: int) -> str:
    """As much of the start as fits in `limit` bytes."""
    limit = max(limit, 0)
    return text[:limit].encode()[:limit].decode(errors="ignore")


def shorten(text: str, limit: int) -> str:
    """The head and tail within `limit` bytes, with a mark where the middle was."""
    if len(text) <= limit and size(text) <= limit:
        return text
    half = max(limit - size(CUT), 2) // 2
    return head(text, half) + CUT + text[-half:].encode()[-half:].decode(errors="ignore")


def canonical(text: str) -> str:
    """Equal for two texts that differ only in case or spacing."""
    return one_line(unicodedata.normalize("NFC", text).casefold())
