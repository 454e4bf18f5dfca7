"""Closeness to a query in what tells its candidates apart.

Texts on one subject have much in common, and plain closeness is mostly that. So here their mean is
taken away, and the directions in which many of them vary count for less, as common words do.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from citemem.index.quantised import row_products

if TYPE_CHECKING:
    from citemem.index.quantised import Floats

_DAMPING = 5
"""A direction counts half if it holds as much of the variation as so many whole texts do."""
_STEPS = 4
"""More steps of the solver did not change the ranking."""
_ROUNDING = 1e-6
"""A squared length below this is only the error of storing a vector."""


def contrasts(query: Floats, vectors: Floats) -> list[float]:
    """For each row, by how many standard deviations it is closer to the query than the mean."""
    # A blank vector stands for a text that the model refused, and would seem very unusual.
    is_blank = ~vectors.any(1)
    mean = vectors.sum(0) / max(len(vectors) - int(is_blank.sum()), 1)
    rows = vectors - mean
    rows[is_blank] = 0
    variance = float(np.einsum("ij,ij", rows, rows)) / len(rows)
    if variance < _ROUNDING:
        return [0.0] * len(rows)
    products = row_products(rows, _whitened(query - mean, rows, _DAMPING * variance))
    deviation = np.sqrt(products @ products / len(products))
    # Rounded, so that equal texts tie whatever their alignment in memory.
    rounded: list[float] = (products / (deviation or 1)).round(3).tolist()
    return rounded


def _whitened(query: Floats, rows: Floats, damping: float) -> Floats:
    """Nearly the `x` for which `rows.T @ rows @ x + damping * x` is the query.

    It is found by conjugate gradients, whose cost grows only in proportion to the rows.
    """
    found, remainder, direction = np.zeros_like(query), query, query
    for _ in range(_STEPS):
        if (size := remainder @ remainder) < _ROUNDING:
            break
        effect = np.einsum("i,ij->j", row_products(rows, direction), rows) + damping * direction
        step = size / (direction @ effect)
        found, remainder = found + step * direction, remainder - step * effect
        direction = remainder + (remainder @ remainder / size) * direction
    return found
