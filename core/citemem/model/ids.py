"""Hashes, and the keys and short names that are made from them."""

import re
from functools import lru_cache
from hashlib import blake2b

_SHORT_NAME = re.compile(r"[A-Za-z0-9_.:-]{1,24}")


def digest(*parts: str | None, size: int = 8) -> str:
    """A hash of `size` bytes, in hex, that tells `("ab", "c")` from `("a", "bc")`."""
    joined = ""
    for part in parts:
        joined += "-" if part is None else f"{len(part)}:{part}"
    return blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def entry_key(kind: str, id: str, project: str | None = None) -> str:
    """Identifies an entry within its user. A hash, because a note's name can be private."""
    return digest(kind, id, project if kind == "note" else None)


def handle(session: str) -> str:
    """The session's part of a ref: its name if that is short and plain, else a hash of it."""
    return session if _SHORT_NAME.fullmatch(session) else "~" + digest(session, size=6)


@lru_cache(maxsize=1024)
def state_key(session: str, project: str | None = None) -> str:
    return digest(session, project, size=12)
