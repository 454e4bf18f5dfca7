"""Messages that repeat each other, such as a scheduled job's, take one place among the hits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citemem.index.keys import CODE_BITS
from citemem.index.wording import wording_term
from citemem.search.query.matches import outside

if TYPE_CHECKING:
    from citemem.protocols.index import Index
    from citemem.search.lexical.evidence import Evidence
    from citemem.search.query.analysis import Question


class Repeats:
    """The wordings that more than one candidate had, and all the messages that have them."""

    def __init__(self, index: Index, question: Question, evidence: Evidence) -> None:
        self._index, self._question, self._evidence = index, question, evidence
        self._keys: dict[int, list[int]] = {}
        self._unread: set[int] = set()

    def add(self, wording: int) -> None:
        if wording not in self._keys:
            self._unread.add(wording)

    def known_keys(self) -> set[int]:
        return {key for keys in self._by_wording().values() for key in keys}

    def standing_for(self, best: int, wording: int) -> tuple[int, int]:
        """The key to show for the best candidate with a wording, and how many have the wording.

        It is the latest, unless the question picks out another by its number or its time.
        """
        keys, held = self._by_wording().get(wording), self._evidence.held
        if not keys:
            return best, 1
        if not self._question.spans and (terms := held(best)):
            [best] = self._index.latest([key for key in keys if held(key) == terms], 1)
        return best, len(keys)

    def _by_wording(self) -> dict[int, list[int]]:
        if self._unread:
            runs = self._index.postings(list(map(wording_term, self._unread)), ["message"])
            for wording in self._unread:
                run = outside(runs.get(wording_term(wording), ()), self._question.skipped)
                self._keys[wording] = [posting >> CODE_BITS for posting in run]
            self._unread.clear()
        return self._keys
