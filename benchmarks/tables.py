"""The results as Markdown, one piece for each generated region of docs/benchmarks.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from benchmarks.conversations import Json
from benchmarks.figures import (
    COMPARED,
    IDLE,
    MEMORY,
    SEARCH,
    START,
    TITLES,
    Measure,
    real_workloads,
    rows,
    set_titles,
    sizes,
    timings,
)
from benchmarks.roster import Entrant

Results = dict[str, Json]
INSTALLED = Measure("bytes", "Installed size", "bytes")
PROMPT, SAVE = Measure("prompt", "`prompt`"), Measure("save", "`save` a fact")


def regions(results: Results) -> dict[str, str]:
    return {
        "recall": _recall(results),
        "prompt": _prompt(results),
        "speed": "\n\n".join(_speed(results, size) for size in sizes(results)),
        "real": _real(results),
        "more": _more(results),
        "entries": _entries(results),
        "losses": "\n".join(_losses(results)) or "No peer is ahead on any row above.",
        "installed": _installed(results),
    }


def _recall(results: Results) -> str:
    titles, lines = set_titles(results), []
    for entrant, row in rows(results, "recall"):
        cells = [f"{row[name]['recall']:.3f}" for name in titles]
        won, total = map(sum, zip(*[scores["newer"] for scores in row.values()], strict=True))
        lines.append([entrant.title, *cells, f"{won} of {total}"])
    return _table(["Recall@10", *titles.values(), "Newer value first"], lines)


def _prompt(results: Results) -> str:
    ours = [(entrant, row) for entrant, row in rows(results, "recall") if entrant.ours]
    columns = {
        "Evidence in the prompt": "{in_prompt:.2f}",
        "Mean size": "{prompt_bytes:,.0f} B",
        "Silent when off topic": "{silent:.0%}",
    }
    turn_columns = {
        "Silent when nothing helps": "{turns_silent:.2f}",
        "Wanted message shown": "{turns_shown:.2f}",
        "Mean size": "{turn_bytes:,.0f} B",
    }

    def lines(formats: dict[str, str], needed: str) -> Iterator[list[str]]:
        for name, title in set_titles(results).items():
            if scores := [row[name] for _, row in ours if needed in row[name]]:
                cells = [" / ".join(each.format(**s) for s in scores) for each in formats.values()]
                yield [title, *cells]

    questions = _table(["Questions", *columns], lines(columns, "in_prompt"))
    return questions + "\n\n" + _table(["Turns", *turn_columns], lines(turn_columns, "turn_bytes"))


def _real(results: Results) -> str:
    columns = [(name, each) for name in real_workloads(results) for each in (SEARCH, IDLE)]
    cells: dict[str, list[str]] = defaultdict(list)
    for name, measure in columns:
        found = timings(results, name)
        for entrant, row in found:
            cells[entrant.title].append(measure.cell(row))
        for entrant, row in found:
            if entrant.ours:
                cells[_ratio_title(entrant)].append(_ratio(measure.of(row), _best(found, measure)))
    heads = [f"{TITLES.get(name, name)}: {each.title.lower()}" for name, each in columns]
    return _table(["System", *heads], [[title, *row] for title, row in cells.items()])


def _speed(results: Results, size: int) -> str:
    found = timings(results, size)
    lines = [[entrant.title, *(each.cell(row) for each in COMPARED)] for entrant, row in found]
    if any(not entrant.ours for entrant, _ in found):
        for entrant, row in found:
            if entrant.ours:
                ratios = (_ratio(each.of(row), _best(found, each)) for each in COMPARED)
                lines.append([_ratio_title(entrant), *ratios])
    notes = [f"{entrant.title}: {row['stopped']}." for entrant, row in found if "stopped" in row]
    if bare := (append := Measure("append", "")).of(found[0][1]):
        notes.insert(0, f"A bare append and fsync took {append.show(bare)}.")
    table = _table([f"{size:,} messages", *(each.title for each in COMPARED)], lines)
    return f"{table}\n\n{' '.join(notes)}".strip()


def _more(results: Results) -> str:
    measures = (
        PROMPT,
        SAVE,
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
    names = {"time-citemem@10000": "messages"}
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
    for name, title in set_titles(results).items():
        scores = [(each, row[name]["recall"]) for each, row in scored]
        best, peer = max([(s, each.title) for each, s in scores if not each.ours], default=(0, ""))
        for entrant, score in scores:
            if entrant.ours and score < best:
                yield f"- Recall@10, {title}: {entrant.title} {score:.3f}; {peer} {best:.3f}."
    for name in real_workloads(results):
        for measure in (SEARCH, IDLE):
            yield from _behind(timings(results, name), measure, f", {TITLES.get(name, name)}")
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


def _ratio_title(entrant: Entrant) -> str:
    return f"*Best peer ÷ {entrant.title}*"


def _ratio(own: float | None, best: tuple[float, str] | None) -> str:
    return f"*{best[0] / own:.1f}×*" if own and best else "–"


def _table(heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(heads) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, rule, *lines))
