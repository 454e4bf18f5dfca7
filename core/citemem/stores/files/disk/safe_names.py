"""Turning any text into a file name that is safe and distinct on every disk."""

import re
import unicodedata
from functools import lru_cache

from citemem.model.ids import digest

_SAFE = re.compile(r"[^\W_][\w.-]{0,59}(?<!\.)")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\w|lpt\w)(\.|$)", re.IGNORECASE)


def is_safe(name: str) -> bool:
    return bool(_SAFE.fullmatch(name)) and not _DEVICE.match(name)


def folded(name: str) -> str:
    """Equal for names that some disk takes for the same."""
    return unicodedata.normalize("NFKD", name).upper().casefold()


def key(name: str) -> str:
    """The name itself if no other can collide with it, else a hint of it and its hash."""
    return name if is_safe(name) and folded(name) == name else hashed(name)


@lru_cache(maxsize=1024)
def hashed(name: str) -> str:
    hint = re.sub(r"[^a-z0-9]+", "-", name[-40:].lower()).strip("-")
    return f"{hint or 'x'}~{digest(name)}"
