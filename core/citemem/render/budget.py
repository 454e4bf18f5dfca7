"""Fitting whole lines into a part of the prompt."""

from collections.abc import Callable, Sequence

from citemem.text.data_tags import tagged
from citemem.text.measure import size

_SMALL_SHARE = 1 / 12
"""A header that takes no more of the budget than this is always kept."""


def fit(
    name: str,
    header: str,
    lines: Sequence[str],
    total: int,
    budget: float,
    measure: Callable[[str], float] = size,
) -> tuple[str, list[int]]:
    """The lines that fit the budget, inside the tags called `name`, and their positions.

    A notice says how many of `total` were left out; `total` may count lines that were not fetched.
    In a small budget the header is dropped to make room for lines.
    """
    header_cost = measure(header + "\n")
    costs = [measure(line + "\n") for line in lines]
    room = budget - measure(tagged(name, ""))
    chosen, notice = list(range(len(lines))), []
    if total > len(lines) or sum(costs) - measure("\n") > room:
        room -= measure(_notice(total))
        if header_cost <= _SMALL_SHARE * budget:
            room -= header_cost
        chosen = []
        for position, cost in enumerate(costs):
            if cost <= room:
                chosen.append(position)
                room -= cost
        notice = [_notice(total - len(chosen))]
    body = [*(lines[position] for position in chosen), *notice]
    for rows in ([header, *body], body):
        if body and measure(text := tagged(name, "\n".join(rows))) <= budget:
            return text, chosen
    return "", []


def _notice(left_out: int) -> str:
    return f"({left_out} more not shown)"
