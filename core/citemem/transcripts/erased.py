"""What is left of erased messages, so that none is ever logged again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from citemem.model.ids import state_key
from citemem.model.message import Fingerprint

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader


def erased_fingerprints(reader: Reader, session: str) -> list[Fingerprint]:
    """What is left of erased messages: enough to refuse them when a host sends them again."""
    records = reader.state("erased", state_key(session)).values()
    return [Fingerprint(*fingerprint) for record in records for fingerprint in record["marks"]]


def record_tombstones(
    reader: Reader, changes: Changes, session: str, fingerprints: Iterable[Fingerprint]
) -> None:
    """Records the fingerprints of messages that are about to be erased."""
    by_seq = {
        fingerprint.seq: list(fingerprint)
        for fingerprint in [*erased_fingerprints(reader, session), *fingerprints]
    }
    changes.state["erased", state_key(session)] = {"marks": [by_seq[n] for n in sorted(by_seq)]}
