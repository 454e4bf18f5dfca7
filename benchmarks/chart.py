"""Draws recall and search time side by side."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.conversations import Json
from benchmarks.figures import SEARCH, TIMED, rows, set_titles, sizes
from benchmarks.quality import WRITTEN
from benchmarks.roster import ENTRANTS

COLOURS = {
    "citemem": "#0072b2",
    "citemem-semantic": "#56b4e9",
    "mem0": "#d55e00",
    "mempalace": "#e69f00",
    "langgraph": "#009e73",
    "llamaindex": "#cc79a7",
    "bm25": "#999999",
}


def draw(results: dict[str, Json], path: Path) -> None:
    style = {"svg.fonttype": "none", "svg.hashsalt": "citemem", "axes.titlelocation": "left"}
    with matplotlib.rc_context(style | {"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(12, 4), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(5, 4))
        _recall(left, results)
        _search(right, results)
        figure.legend(frameon=False, loc="outside right upper")
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _recall(axes: Axes, results: dict[str, Json]) -> None:
    """Each peer at its best configuration, on the sets that do not come with the project."""
    titles = {name: title for name, title in set_titles(results).items() if name not in WRITTEN}
    width = 0.85 / len(COLOURS)
    for position, (key, colour) in enumerate(COLOURS.items()):
        scored = [
            row
            for each, row in rows(results, "recall")
            if key == (each.key if each.ours else each.module)
        ]
        best = [max((row[name]["recall"] for row in scored), default=0) for name in titles]
        label = next(each.title for each in ENTRANTS if each.key == key).replace("`", "")
        places = [number + position * width for number in range(len(titles))]
        axes.bar(places, best, width, color=colour, label=label)
    axes.set_xticks([number + 0.36 for number in range(len(titles))], list(titles.values()))
    axes.set(ylim=(0, 1), title="Recall@10")


def _search(axes: Axes, results: dict[str, Json]) -> None:
    for entrant in TIMED:
        times = {n: SEARCH.of(results.get(f"time-{entrant.key}@{n}", {})) for n in sizes(results)}
        if points := {size: seconds * 1000 for size, seconds in times.items() if seconds}:
            axes.loglog(list(points), list(points.values()), "o-", color=COLOURS[entrant.key])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.7g}")
    axes.minorticks_off()
    axes.grid(axis="y", color="#e5e5e5")
    axes.set(xlabel="Messages stored", title="Median search, in milliseconds")
