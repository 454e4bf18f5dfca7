"""What the systems are timed on: generated histories of any size, and real conversations."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from benchmarks.conversations import Json, messages
from benchmarks.filler import Filler

_FEWEST_REAL = 1_000


class Workloads:
    """A workload is named by a number of messages, or by the set whose longest history it is."""

    def __init__(self, sets: dict[str, list[Json]]) -> None:
        self.sets = sets

    @cached_property
    def filler(self) -> Filler:
        return Filler(self.sets.get("locomo") or next(iter(self.sets.values())))

    def real(self) -> list[str]:
        return [name for name in self.sets if self.size(name) >= _FEWEST_REAL]

    def size(self, workload: str) -> int:
        return int(workload) if workload.isdigit() else len(messages(self._longest(workload)))

    def sessions(self, workload: str) -> Iterable[Json]:
        if workload.isdigit():
            return self.filler.sessions(int(workload))
        return self._longest(workload)["sessions"]

    def script(self, workload: str) -> Json:
        """The questions to ask, and the messages to write."""
        texts = enumerate(islice(self.filler.texts("live"), 200))
        written = [{"id": f"live{n}", "role": "user", "content": text} for n, text in texts]
        if workload.isdigit():
            return {"questions": self.filler.questions(), "messages": written}
        # A conversation has few questions of its own, so those of its set follow.
        longest = self._longest(workload)
        members = sorted(self.sets[workload], key=lambda each: each is not longest)
        return {"questions": [asked for each in members for asked in each["questions"]]}

    def _longest(self, name: str) -> Json:
        return max(self.sets[name], key=lambda each: len(messages(each)))
