"""Draws recall and search time side by side."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.conversations import Json
from benchmarks.figures import SEARCH, TIMED, rows, sizes
from benchmarks.quality import DATA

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
        left, right = figure.subplots(1, 2, width_ratios=(4, 5))
        _recall(left, results)
        _search(right, results)
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _recall(axes: Axes, results: dict[str, Json]) -> None:
    """Each peer at its best configuration."""
    scored = [(row[DATA]["recall10"], each) for each, row in rows(results, "recall") if DATA in row]
    scored.sort(key=lambda pair: pair[0])
    best = {each.key if each.ours else each.module: (score, each.title) for score, each in scored}
    for key, (score, title) in sorted(best.items(), key=lambda item: item[1]):
        bars = axes.barh(title.replace("`", ""), score, color=COLOURS[key])
        axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set(xlim=(0, 1), title="Recall@10 on LoCoMo")


def _search(axes: Axes, results: dict[str, Json]) -> None:
    for entrant in TIMED:
        times = {n: SEARCH.of(results.get(f"time-{entrant.key}-{n}", {})) for n in sizes(results)}
        if points := {size: seconds * 1000 for size, seconds in times.items() if seconds}:
            label, colour = entrant.title.replace("`", ""), COLOURS[entrant.key]
            axes.loglog(list(points), list(points.values()), "o-", color=colour, label=label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.7g}")
    axes.minorticks_off()
    axes.grid(axis="y", color="#e5e5e5")
    axes.set(xlabel="Messages stored", title="Median search, in milliseconds")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
