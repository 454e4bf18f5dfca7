"""How much each signal counts. `python -m benchmarks.fit` writes the numbers in `weights.json`."""

from __future__ import annotations

import json
from functools import cache, lru_cache
from operator import mul
from pathlib import Path
from typing import Any

from citemem.search.lexical.closeness import MEANING_SIGNALS
from citemem.search.lexical.signals import (
    FORM_SIGNALS,
    MATCH_SIGNALS,
    VOICES,
    form_signals,
)

FILE = Path(__file__).with_name("weights.json")


class Weights:
    """A linear model for each voice.

    `table` has one for search by `words`, and one for search with `meaning`. `trust`, from 0 to 1,
    says how far to go from the first to the second.
    """

    def __init__(self, table: dict[str, Any], trust: float) -> None:
        def of(names: tuple[str, ...], voice: int) -> tuple[float, ...]:
            return tuple(
                trust * table["meaning"][name][voice]
                + (1 - trust) * (table["words"][name][voice] if name in table["words"] else 0)
                for name in names
            )

        voices = range(len(VOICES))
        self.by_voice = [of(MATCH_SIGNALS + MEANING_SIGNALS, voice) for voice in voices]
        """The weights of the `MATCH_SIGNALS`, and then of the `MEANING_SIGNALS`."""
        self._of_form = [of(FORM_SIGNALS, voice) for voice in voices]
        self.form_score = lru_cache(maxsize=4096)(self._form_score)

    def _form_score(self, voice: int, shape: int, kind: tuple[int, bool, bool]) -> float:
        return float(sum(map(mul, self._of_form[voice], form_signals(shape, *kind))))


@cache
def table() -> dict[str, Any]:
    fitted: dict[str, Any] = json.loads(FILE.read_bytes())
    return fitted


@cache
def weights(trust: float = 0) -> Weights:
    return Weights(table(), trust)
