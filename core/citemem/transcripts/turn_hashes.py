"""Knowing a question again when a host resends it, without keeping its text.

The `turns` table, in the scope of the store's owner, has claims: for each session name, which user
asked which question.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem.model.ids import digest
from citemem.model.scope import Scope

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore
    from citemem.transcripts.providers import Parsed

_UNIQUE_ID_CHARS = 16
"""A shorter message id, such as "1", may be given twice by chance."""
_CLAIMS_KEPT = 200
REFUSED = ""
"""Stands for the asker of a question that was refused. A host may have stored it all the same."""


def of_question(question: Parsed) -> set[str]:
    """Its id serves where a host has redacted its text since."""
    return {digest(question.text), *of_id(question)}


def of_id(question: Parsed) -> set[str]:
    id = str(question.fields.get("id") or "")
    return {digest("id", id)} if len(id) >= _UNIQUE_ID_CHARS else set()


def of_cut_turn(session: str) -> str:
    """Stands for any turn of a session whose question has been trimmed away."""
    return digest("cut", session)


def of_asker(session: str, user: str | None) -> str:
    return digest(session, user)


def claims(store: ScopedStore, session: str) -> list[tuple[str, str]]:
    """Each is a question's hash and its asker's, oldest first."""
    return _everyones(store).read(lambda reader: _claims(reader, session))


def claim(store: ScopedStore, session: str, hashes: set[str], asker: str) -> None:
    def job(reader: Reader, changes: Changes) -> None:
        _put(changes, session, extended(_claims(reader, session), hashes, asker))

    _everyones(store).write(job)


def extended(known: list[tuple[str, str]], hashes: set[str], asker: str) -> list[tuple[str, str]]:
    """Refusals are capped apart, so that no number of them pushes out the owner's claims."""
    every = dict.fromkeys([*known, *((each, asker) for each in sorted(hashes))])
    owned = [each for each in every if each[1] != REFUSED]
    refused = [each for each in every if each[1] == REFUSED]
    return [*owned[-_CLAIMS_KEPT:], *refused[-_CLAIMS_KEPT:]]


def release(store: ScopedStore, sessions: Collection[str]) -> None:
    """Removes the user's claims in these sessions."""

    def is_own(session: str, asker: str) -> bool:
        return asker == of_asker(session, store.scope.user)

    def claimed(reader: Reader) -> list[str]:
        return [s for s in sessions if any(is_own(s, asker) for _, asker in _claims(reader, s))]

    def job(reader: Reader, changes: Changes) -> None:
        for session in claimed(reader):
            others = [each for each in _claims(reader, session) if not is_own(session, each[1])]
            _put(changes, session, others)

    if store.scope.user is not None and _everyones(store).read(claimed):
        _everyones(store).write(job)


def _everyones(store: ScopedStore) -> ScopedStore:
    return replace(store, scope=Scope(upkeep=False))


def _claims(reader: Reader, session: str) -> list[tuple[str, str]]:
    records = reader.state("turns", digest(session)).values()
    return [(each, asker) for record in records for each, asker in record.get("claims", ())]


def _put(changes: Changes, session: str, claims: list[tuple[str, str]]) -> None:
    changes.state["turns", digest(session)] = {"claims": [list(each) for each in claims]}
