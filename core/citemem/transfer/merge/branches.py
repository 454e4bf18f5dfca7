"""Finding room for a session's messages when the store has others under the same name.

`NAME~2` is a branch of `NAME`: it goes on from the turn where two stores' sessions part. A store
that imports its own messages back, under a branch's name, must still know them.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from citemem import limits
from citemem.model.message import Fingerprint

Span = tuple[int, int]


@dataclass
class Branch:
    """One session of the store, as a merge finds it and leaves it."""

    name: str
    live: set[Fingerprint] = field(default_factory=set)
    erased: set[Fingerprint] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._found = {fingerprint[:2] for fingerprint in self.live | self.erased}
        self.numbers = {seq for seq, _ in self._found}
        self.end = max(self.numbers, default=0)

    def had(self, fingerprint: Fingerprint) -> bool:
        return fingerprint[:2] in self._found

    def fits(self, fingerprints: Iterable[Fingerprint]) -> bool:
        return all(
            fingerprint.seq not in self.numbers or self.had(fingerprint)
            for fingerprint in fingerprints
        )

    def take(self, fingerprints: Sequence[Fingerprint]) -> None:
        self.numbers.update(fingerprint.seq for fingerprint in fingerprints)
        self.end = max(self.end, fingerprints[-1].seq)


def trunk(session: str) -> str:
    return re.sub(r"(?<=.)~\d{1,6}\Z", "", session)[: limits.NAME_CHARS - 10]


def names(session: str) -> Iterator[str]:
    return (f"{trunk(session)}~{number}" for number in count(2))


def place(
    fingerprints: list[Fingerprint],
    spans: list[Span],
    own: Branch,
    others: Sequence[Branch],
    unused: Callable[[], Branch],
) -> Iterator[tuple[Branch, list[Fingerprint]]]:
    """A branch for each run of the fingerprints, which are in order. No span is split."""
    if not others and own.fits(fingerprints):
        own.take(fingerprints)
        yield own, fingerprints
        return
    current = None
    for run in _runs(fingerprints, spans):
        fitting = [branch for branch in (own, current, *others) if branch and branch.fits(run)]
        best = max(fitting, key=lambda branch: sum(map(branch.had, run)), default=None)
        if best and any(map(best.had, run)):
            current = best
        elif not current or current.end >= run[0].seq:
            current = unused() if own.end else own
        current.take(run)
        yield current, run


def _runs(fingerprints: list[Fingerprint], spans: list[Span]) -> Iterator[list[Fingerprint]]:
    waiting, reach, run = sorted(spans, reverse=True), 0, list[Fingerprint]()
    for fingerprint in fingerprints:
        while waiting and waiting[-1][0] < fingerprint.seq:
            reach = max(reach, waiting.pop()[1])
        if run and reach < fingerprint.seq:
            yield run
            run = []
        run.append(fingerprint)
    yield run
