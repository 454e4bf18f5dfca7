"""Turns raw samples into the figures that the tables and the chart show."""

from dataclasses import dataclass
from math import ceil
from statistics import median

from benchmarks.conversations import Json
from benchmarks.roster import ENTRANTS, Entrant

TIMED = [entrant for entrant in ENTRANTS if entrant.timed]
SAMPLES_FOR_P95 = 20
TITLES = {"beam": "BEAM", "beam-long": "BEAM long", "coding": "Coding", "locomo": "LoCoMo"}


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    unit: str = "seconds"

    def of(self, row: Json) -> float | None:
        if self.key == "p95":
            samples = sorted(row.get("search", ()))
            enough = len(samples) >= SAMPLES_FOR_P95
            return samples[ceil(0.95 * len(samples)) - 1] if enough else None
        value = row.get(self.key)
        return (median(value) if value else None) if isinstance(value, list) else value

    def show(self, value: float | None) -> str:
        if value is None:
            return "–"
        if self.unit == "bytes":
            return f"{value / 1e6:,.0f} MB"
        number, unit = (value * 1000, "ms") if value < 1 else (value, "s")
        return f"{number:.{2 if number < 10 else 1 if number < 100 else 0}f} {unit}"

    def cell(self, row: Json) -> str:
        return self.show(self.of(row))


SEARCH = Measure("search", "Search p50")
IDLE = Measure("idle", "After a pause")
P95 = Measure("p95", "Search p95")
START = Measure("start", "Start to first result")
MEMORY = Measure("memory", "Peak memory", "bytes")
WRITE_SEARCH = Measure("write_search", "Write, then search")
COMPARED = (
    SEARCH,
    P95,
    IDLE,
    Measure("write", "One write"),
    WRITE_SEARCH,
    Measure("load", "Bulk load"),
    START,
    MEMORY,
    Measure("disk", "On disk", "bytes"),
)


def sizes(results: dict[str, Json]) -> list[int]:
    return sorted({int(name.partition("@")[2]) for name in results if name.startswith("time-")})


def real_workloads(results: dict[str, Json]) -> list[str]:
    return sorted({name.partition("@")[2] for name in results if name.startswith("real-")})


def timings(results: dict[str, Json], workload: int | str) -> list[tuple[Entrant, Json]]:
    kind = "time" if isinstance(workload, int) else "real"
    names = {f"{kind}-{each.key}@{workload}": each for each in TIMED}
    return [(each, results[name]) for name, each in names.items() if name in results]


def set_titles(results: dict[str, Json]) -> dict[str, str]:
    """Each set that was scored, and what the tables call it."""
    names = dict.fromkeys(name for _, row in rows(results, "recall") for name in row)
    return {name: TITLES.get(name, name.replace("written-", "Own ")) for name in names}


def rows(results: dict[str, Json], kind: str) -> list[tuple[Entrant, Json]]:
    """Each system's `recall` or `installed` result."""
    return [(each, results[name]) for each in ENTRANTS if (name := f"{kind}-{each.key}") in results]
