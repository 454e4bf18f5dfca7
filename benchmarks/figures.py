"""Turns raw samples into the figures that the tables and the chart show."""

from dataclasses import dataclass
from statistics import median

from benchmarks.conversations import Json
from benchmarks.quality import WRITTEN
from benchmarks.roster import ENTRANTS, Entrant

TIMED = [entrant for entrant in ENTRANTS if entrant.timed]
TITLES = {"beam": "BEAM", "beam-long": "BEAM long", "coding": "Coding", "locomo": "LoCoMo"}
_PER_UNIT = {"ms": 1e3, "s": 1, "MB": 1e-6}


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    unit: str = "ms"

    @property
    def head(self) -> str:
        return f"{self.title}, {self.unit}"

    def of(self, row: Json) -> float | None:
        """In its unit. Of several samples, the median."""
        value = row.get(self.key)
        if not value:
            return None
        return float(median(value) if isinstance(value, list) else value) * _PER_UNIT[self.unit]

    def show(self, value: float | None) -> str:
        if value is None:
            return "–"
        return f"{value:,.{2 if value < 1 else 1 if value < 10 else 0}f}"


SEARCH = Measure("search", "Search")
IDLE = Measure("idle", "After a pause")
COMPARED = (
    SEARCH,
    IDLE,
    Measure("write", "Write"),
    Measure("write_search", "Write and search"),
    Measure("load", "Load", "s"),
    Measure("start", "Start"),
    Measure("memory", "Memory", "MB"),
    Measure("disk", "Disk", "MB"),
)


def sizes(results: dict[str, Json]) -> list[int]:
    return sorted({int(name.partition("@")[2]) for name in results if name.startswith("time-")})


def real_workloads(results: dict[str, Json]) -> list[str]:
    return sorted({name.partition("@")[2] for name in results if name.startswith("real-")})


def timings(results: dict[str, Json], workload: int | str) -> list[tuple[Entrant, Json]]:
    kind = "time" if isinstance(workload, int) else "real"
    names = {f"{kind}-{each.key}@{workload}": each for each in TIMED}
    return [(each, results[name]) for name, each in names.items() if name in results]


def public_sets(results: dict[str, Json]) -> dict[str, str]:
    """Each scored set that does not come with the project, and what the tables call it."""
    names = dict.fromkeys(name for _, row in rows(results, "recall") for name in row)
    return {name: TITLES.get(name, name) for name in names if name not in WRITTEN}


def best_recall(results: dict[str, Json]) -> list[tuple[Entrant, list[float]]]:
    """Each system's recall on each public set. A peer's is that of its best configuration there."""
    by_system: dict[str, list[tuple[Entrant, Json]]] = {}
    for entrant, row in rows(results, "recall"):
        system = entrant.key if entrant.ours else entrant.module
        by_system.setdefault(system, []).append((entrant, row))
    names = public_sets(results)
    return [
        (scored[0][0], [max(row[name]["recall"] for _, row in scored) for name in names])
        for scored in by_system.values()
    ]


def rows(results: dict[str, Json], kind: str) -> list[tuple[Entrant, Json]]:
    """Each system's `recall` or `installed` result."""
    return [(each, results[name]) for each in ENTRANTS if (name := f"{kind}-{each.key}") in results]
