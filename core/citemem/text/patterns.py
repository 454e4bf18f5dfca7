"""Matching word patterns in any case. Each is compiled when it is first used."""

import re


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, text.replace("’", "'"), re.IGNORECASE) is not None


def opens(pattern: str, text: str) -> bool:
    return re.match(pattern, text.replace("’", "'"), re.IGNORECASE) is not None
