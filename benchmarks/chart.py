"""Draws recall and search time side by side."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.conversations import Json
from benchmarks.figures import SEARCH, TIMED, best_recall, public_sets, sizes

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
    titles, width = public_sets(results), 0.85 / len(COLOURS)
    for position, (entrant, scores) in enumerate(best_recall(results)):
        places = [number + position * width for number in range(len(titles))]
        axes.bar(places, scores, width, color=COLOURS[entrant.key], label=entrant.title)
    axes.set_xticks([number + 0.36 for number in range(len(titles))], list(titles.values()))
    axes.set(ylim=(0, 1), title="Recall@10")


def _search(axes: Axes, results: dict[str, Json]) -> None:
    for entrant in TIMED:
        times = {n: SEARCH.of(results.get(f"time-{entrant.key}@{n}", {})) for n in sizes(results)}
        if points := {size: time for size, time in times.items() if time}:
            axes.loglog(list(points), list(points.values()), "o-", color=COLOURS[entrant.key])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.7g}")
    axes.minorticks_off()
    axes.grid(axis="y", color="#e5e5e5")
    axes.set(xlabel="Messages stored", title="Median search, in milliseconds")
