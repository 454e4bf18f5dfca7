"""The results as Markdown, one piece for each generated region of docs/benchmarks.md."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from benchmarks import labelled
from benchmarks.conversations import Json
from benchmarks.figures import (
    COMPARED,
    MEMORY,
    SEARCH,
    START,
    Measure,
    rows,
    sizes,
    timings,
)
from benchmarks.quality import DATA
from benchmarks.roster import Entrant

Results = dict[str, Json]
SETS = {DATA: "LoCoMo", **{name: name.title() for name in labelled.NAMES}}
INSTALLED = Measure("bytes", "Installed size", "bytes")
PROMPT, SAVE = Measure("prompt", "`prompt`"), Measure("save", "`save` a fact")


def regions(results: Results) -> dict[str, str]:
    return {
        "recall": _recall(results),
        "prompt": _prompt(results),
        "speed": "\n\n".join(_speed(results, size) for size in sizes(results)),
        "more": _more(results),
        "entries": _entries(results),
        "losses": "\n".join(_losses(results)) or "No peer is ahead on any row above.",
        "installed": _installed(results),
    }


def _recall(results: Results) -> str:
    lines = []
    for entrant, row in rows(results, "recall"):
        cells = [
            "{recall5:.3f} / {recall10:.3f}".format(**row[name]) if name in row else "not run"
            for name in SETS
        ]
        newer = [row[name]["newer"] for name in labelled.NAMES if name in row]
        first = f"{sum(won for won, _ in newer)} of {sum(total for _, total in newer)}"
        lines.append([entrant.title, *cells, first])
    return _table(["Recall@5 / @10", *SETS.values(), "Newer value first"], lines)


def _prompt(results: Results) -> str:
    lines = [
        [
            f"{title}, {entrant.title}",
            f"{found['in_prompt']:.3f}",
            f"{found['prompt_bytes']:,.0f} B",
            f"{found['prompt_bytes'] / found['history_bytes']:.1%}",
            f"{found['silent']:.0%}",
        ]
        for name, title in SETS.items()
        for entrant, row in rows(results, "recall")
        if "in_prompt" in (found := row.get(name, {}))
    ]
    heads = "Evidence in the prompt", "Mean size", "Of the history", "Silent when off topic"
    return _table(["Set", *heads], lines)


def _speed(results: Results, size: int) -> str:
    found = timings(results, size)
    lines = [[entrant.title, *(each.cell(row) for each in COMPARED)] for entrant, row in found]
    if any(not entrant.ours for entrant, _ in found):
        for entrant, row in found:
            if entrant.ours:
                ratios = (_ratio(each.of(row), _best(found, each)) for each in COMPARED)
                lines.append([f"*Best peer ÷ {entrant.title}*", *ratios])
    notes = [f"{entrant.title}: {row['stopped']}." for entrant, row in found if "stopped" in row]
    if bare := (append := Measure("append", "")).of(found[0][1]):
        notes.insert(0, f"A bare append and fsync took {append.show(bare)}.")
    table = _table([f"{size:,} messages", *(each.title for each in COMPARED)], lines)
    return f"{table}\n\n{' '.join(notes)}".strip()


def _more(results: Results) -> str:
    measures = (
        PROMPT,
        SAVE,
        Measure("idle", "Search after a pause"),
        Measure("load_memory", "Peak memory while loading", "bytes"),
    )
    lines = [
        [
            f"{size:,}, {entrant.title}",
            *(each.cell(row) for each in measures),
            f"{fmean(row['found']):.2f}" if "found" in row else "–",
        ]
        for size in sizes(results)
        for entrant, row in timings(results, size)
        if entrant.ours
    ]
    return _table(
        ["Messages", *(each.title for each in measures), "Recall@10 in the filler"], lines
    )


def _entries(results: Results) -> str:
    measures = (
        SEARCH,
        PROMPT,
        SAVE,
        Measure("load", "First open, building the index"),
        START,
        MEMORY,
    )
    names = {"time-citemem-10000": "messages"}
    names |= {f"entries-{kind}": f"{kind}s" for kind in ("fact", "lesson", "note")}
    lines = [
        [f"10,000 {title}", *(each.cell(results[name]) for each in measures)]
        for name, title in names.items()
        if name in results
    ]
    return _table(["Store", *(each.title for each in measures)], lines)


def _installed(results: Results) -> str:
    lines = [
        [entrant.title, INSTALLED.cell(row), str(row["packages"]), row["versions"]]
        for entrant, row in rows(results, "installed")
    ]
    table = _table(["System", INSTALLED.title, "Packages", "Versions"], lines)
    return f"{table}\n\n{results.get('hardware', {}).get('text', '')}".strip()


def _losses(results: Results) -> Iterator[str]:
    scored = rows(results, "recall")
    for name, title in SETS.items():
        for k in (5, 10):
            scores = [(each, row[name][f"recall{k}"]) for each, row in scored if name in row]
            peers = [(score, each.title) for each, score in scores if not each.ours]
            best, peer = max(peers, default=(0, ""))
            for entrant, score in scores:
                if entrant.ours and score < best:
                    yield f"- Recall@{k}, {title}: {entrant.title} {score:.3f}; {peer} {best:.3f}."
    for size in sizes(results):
        for measure in COMPARED:
            yield from _behind(timings(results, size), measure, f" at {size:,}")
    yield from _behind(rows(results, "installed"), INSTALLED, "")


def _behind(found: list[tuple[Entrant, Json]], measure: Measure, where: str) -> Iterator[str]:
    if best := _best(found, measure):
        for entrant, row in found:
            if entrant.ours and (own := measure.of(row)) and own > best[0]:
                ours, theirs = measure.show(own), measure.show(best[0])
                yield f"- {measure.title}{where}: {entrant.title} {ours}; {best[1]} {theirs}."


def _best(found: list[tuple[Entrant, Json]], measure: Measure) -> tuple[float, str] | None:
    peers = [(measure.of(row), entrant.title) for entrant, row in found if not entrant.ours]
    return min(((value, title) for value, title in peers if value), default=None)


def _ratio(own: float | None, best: tuple[float, str] | None) -> str:
    return f"*{best[0] / own:.1f}×*" if own and best else "–"


def _table(heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(heads) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, rule, *lines))
