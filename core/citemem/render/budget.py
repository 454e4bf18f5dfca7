"""Fitting whole lines into a part of the prompt."""

from collections.abc import Callable, Sequence

from citemem.text.data_tags import tagged
from citemem.text.measure import size


def fit(
    name: str,
    header: str,
    lines: Sequence[str],
    total: int,
    budget: float,
    measure: Callable[[str], float] = size,
) -> tuple[str, list[int]]:
    """A frame within the budget, and the positions of the lines in it.

    `total` also counts lines that were not fetched. The header goes before any line does, unless
    the budget is so large that the header is a small part of it.
    """
    header_cost = measure(header + "\n")
    costs = [measure(line + "\n") for line in lines]
    room = budget - measure(tagged(name, ""))
    chosen, notice = list(range(len(lines))), []
    if total > len(lines) or sum(costs) - measure("\n") > room:
        room -= measure(_notice(total)) + (header_cost if budget >= 12 * header_cost else 0)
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
