"""Knowing a turn again when a host resends it, in any process, without keeping its text.

The `turns` table has two kinds of record. A user's own list the turns that were withheld. Those in
the scope of the store's owner say, for each session name, which user asked which question.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from citemem.model.ids import digest
from citemem.protocols.store import Changes, Reader
from citemem.transcripts.providers import Parsed

_UNIQUE_ID_CHARS = 16
"""A shorter message id, such as "1", may be given twice by chance."""
_CLAIMS_KEPT = 200


def of_question(question: Parsed) -> set[str]:
    """Its id serves where a host has redacted its text since."""
    return {digest(question.text), *of_id(question)}


def of_id(question: Parsed) -> set[str]:
    id = str(question.fields.get("id") or "")
    return {digest("id", id)} if len(id) >= _UNIQUE_ID_CHARS else set()


def of_cut_turn(session: str) -> str:
    """Stands for any turn of a session whose question has been trimmed away."""
    return digest("cut", session)


def withheld_among(reader: Reader, hashes: Collection[str]) -> set[str]:
    found: set[str] = set()
    for key in {_withheld_key(each) for each in hashes}:
        found.update(_record(reader, key, "hashes"))
    return found.intersection(hashes)


def withhold(reader: Reader, changes: Changes, hashes: Iterable[str]) -> None:
    by_key = defaultdict(set)
    for each in hashes:
        by_key[_withheld_key(each)].add(each)
    for key, new in by_key.items():
        if not new <= (known := set(_record(reader, key, "hashes"))):
            changes.state["turns", key] = {"hashes": sorted(known | new)}


def claims(reader: Reader, session: str) -> list[tuple[str, str]]:
    """Each is a question's hash and its asker's, oldest first."""
    return [(each, asker) for each, asker in _record(reader, _claims_key(session), "claims")]


def claim(reader: Reader, changes: Changes, session: str, hashes: set[str], asker: str) -> None:
    known = dict.fromkeys([*claims(reader, session), *((each, asker) for each in sorted(hashes))])
    changes.state["turns", _claims_key(session)] = {"claims": [*map(list, known)][-_CLAIMS_KEPT:]}


def _withheld_key(hash: str) -> str:
    """There are 16 records, so that none grows large."""
    return f"withheld-{hash[0]}"


def _claims_key(session: str) -> str:
    return f"asked-{digest(session)}"


def _record(reader: Reader, key: str, field: str) -> list[Any]:
    return list(reader.state("turns", key).get(key, {}).get(field, ()))
