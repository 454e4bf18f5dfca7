"""The results as Markdown, one piece for each generated region of docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from benchmarks.conversations import Json
from benchmarks.figures import (
    COMPARED,
    IDLE,
    SEARCH,
    TITLES,
    Measure,
    best_recall,
    public_sets,
    real_workloads,
    rows,
    sizes,
    timings,
)
from benchmarks.roster import Entrant

Results = dict[str, Json]
Timings = list[tuple[Entrant, Json]]
INSTALLED = Measure("bytes", "", "MB")


def regions(results: Results) -> dict[str, str]:
    return {
        "recall": _recall(results),
        "prompt": _prompt(results),
        "speed": "\n\n".join([*(_speed(results, n) for n in sizes(results)), _buried(results)]),
        "real": _real(results),
        "installed": _installed(results),
    }


def _recall(results: Results) -> str:
    lines = [
        [entrant.title, *(f"{score:.3f}" for score in scores)]
        for entrant, scores in best_recall(results)
    ]
    return _table(["Recall@10", *public_sets(results).values()], lines)


def _prompt(results: Results) -> str:
    titles, scores = public_sets(results), results.get("recall-citemem", {})
    measures = {
        "Evidence shown": "{in_prompt:.2f}",
        "Mean bytes": "{prompt_bytes:,.0f}",
        "Silent when off topic": "{silent:.2f}",
    }
    lines = [
        [title, *(form.format(**scores[name]) for name in titles if name in scores)]
        for title, form in measures.items()
    ]
    turns = [
        f"On {title.lower()} turns, recall is silent for {row['turns_silent']:.2f} of those that "
        f"nothing helps, shows a wanted message for {row['turns_shown']:.2f} of the others, and "
        f"averages {row['turn_bytes']:,.0f} bytes."
        for name, title in titles.items()
        if "turn_bytes" in (row := scores.get(name, {}))
    ]
    return "\n\n".join([_table(["`prompt(question)`", *titles.values()], lines), *turns])


def _speed(results: Results, size: int) -> str:
    found = timings(results, size)
    # A column in which no peer was timed compares nothing.
    columns = [(each.head, each, found) for each in COMPARED if _best_peer(found, each)]
    notes = [f"{entrant.title}: {row['stopped']}." for entrant, row in found if "stopped" in row]
    return "\n\n".join([_compared(f"{size:,} messages", columns), *notes])


def _real(results: Results) -> str:
    columns = [
        (head, measure, timings(results, name))
        for name in real_workloads(results)
        for head, measure in ((TITLES.get(name, name), SEARCH), (IDLE.title, IDLE))
    ]
    return _compared("Search, ms", columns)


def _compared(title: str, columns: list[tuple[str, Measure, Timings]]) -> str:
    """A row for each system, and then the best peer's figures over each of citemem's."""
    entrants = {each.key: each for _, _, found in columns for each, _ in found}
    figures, ratios = [], []
    for key, entrant in entrants.items():
        cells, lead = [], []
        for _, measure, found in columns:
            own = next((measure.of(row) for each, row in found if each.key == key), None)
            best = _best_peer(found, measure)
            cells.append(measure.show(own))
            lead.append(f"*{best / own:.1f}×*" if own and best else "–")
        figures.append([entrant.title, *cells])
        if entrant.ours:
            ratios.append(["*Lead, with embedder*" if entrant.embeds else "*Lead*", *lead])
    return _table([title, *(head for head, _, _ in columns)], figures + ratios)


def _buried(results: Results) -> str:
    shares = [
        f"{fmean(row['found']):.2f} at {size:,}"
        for size in sizes(results)
        if "found" in (row := results.get(f"time-citemem@{size}", {}))
    ]
    return f"In these stores citemem's recall@10 is {', '.join(shares)}."


def _installed(results: Results) -> str:
    systems = [
        f"{row['versions']} ({INSTALLED.show(INSTALLED.of(row))} MB)"
        for _, row in rows(results, "installed")
    ]
    hardware = results.get("hardware", {}).get("text", "")
    return f"{hardware} Installed, without the embedding model: {'; '.join(systems)}."


def _best_peer(found: Timings, measure: Measure) -> float | None:
    figures = [measure.of(row) for entrant, row in found if not entrant.ours]
    return min(filter(None, figures), default=None)


def _table(heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (heads, *lines))
    return "\n".join([head, "|---|" + "--:|" * (len(heads) - 1), *body])
