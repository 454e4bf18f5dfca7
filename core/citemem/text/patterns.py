"""Matching word patterns in any case. Each is compiled when it is first used."""

import re
from functools import lru_cache


def has(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text.replace("’", "'")) is not None


def opens(pattern: str, text: str) -> bool:
    return _compiled(pattern).match(text.replace("’", "'")) is not None


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    """Quicker than the cache in `re`, which the host's own patterns also crowd."""
    return re.compile(pattern, re.IGNORECASE)
