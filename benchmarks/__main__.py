"""Runs citemem and its peers side by side: python -m benchmarks DATA"""

import argparse
import sys
from itertools import groupby
from pathlib import Path

from benchmarks import machine
from benchmarks.roster import ENTRANTS, REPOSITORY
from benchmarks.runs import Runs

STEPS = ("prepare", "recall", "time", "report")
SIZES = (1_000, 10_000, 100_000)


def main() -> None:
    options = _parser().parse_args()
    work = options.work.expanduser().resolve()
    runs = Runs(options.data.resolve(), work, options.python, options.patience)
    chosen = [entrant for entrant in ENTRANTS if entrant.key in options.systems]
    timed = [entrant for entrant in chosen if entrant.timed]
    workloads = [*map(str, options.sizes), *runs.workloads.real()]
    sizes = {workload: runs.workloads.size(workload) for workload in workloads}
    rows = [(each, name) for name, size in sizes.items() for each in timed if size <= each.largest]
    if "prepare" in options.steps:
        for entrant, workload in rows:
            runs.prepare(entrant, workload)
    if "recall" in options.steps:
        # BM25 keeps nothing on disk, so its configurations cannot share a store.
        for _, variants in groupby(
            chosen, lambda each: each.environment if each.embeds else each.key
        ):
            runs.recall(list(variants))
    if "time" in options.steps:
        runs.keep("hardware", machine.hardware(runs.environments))
        for entrant in timed:
            installed = machine.installed(runs.environments, entrant.environment)
            runs.keep(f"installed-{entrant.key}", installed)
        for entrant, workload in rows:
            runs.time(entrant, workload)
    if "report" in options.steps:
        from benchmarks import page, tables

        regions = tables.regions(runs.results())
        print(*regions.values(), sep="\n\n")
        if options.publish:
            from benchmarks import chart

            page.refresh(REPOSITORY / "docs" / "benchmarks.md", regions)
            chart.draw(runs.results(), REPOSITORY / "docs" / "benchmarks.svg")


def _parser() -> argparse.ArgumentParser:
    keys = [entrant.key for entrant in ENTRANTS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder of sets, one set's folder, or locomo10.json")
    add("--work", type=Path, default=Path("~/.cache/citemem-benchmarks"), help="kept between runs")
    add("--python", default=sys.executable, help="LangGraph needs one that loads SQLite extensions")
    add(
        "--steps", nargs="+", choices=STEPS, default=STEPS, help="only `time` needs a quiet machine"
    )
    add("--systems", nargs="+", choices=keys, default=keys)
    add("--sizes", nargs="+", type=int, default=SIZES, help="messages in a store")
    add("--patience", type=float, default=60, help="seconds for one system's searches and writes")
    add("--publish", action="store_true", help="rewrite the tables and chart in docs/")
    return parser


if __name__ == "__main__":
    main()
