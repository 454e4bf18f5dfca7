"""Asking the index for what may restate a claim, without reading all that has a frequent word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from citemem.hiding.words import COMMONPLACE, STEM_LETTERS, claim_of, search_terms
from citemem.index.document import traffic_term
from citemem.index.keys import CODE_BITS
from citemem.model.entry import Hit
from citemem.model.link import TELLING, Claim

if TYPE_CHECKING:
    from citemem.protocols.index import Index

_SAMPLE = COMMONPLACE + 10
_FREQUENT = 500
_MOST = 0.6
_WORD_FORMS = 50


class Suspects:
    def __init__(self, index: Index, texts: Iterable[str], kinds: Collection[str]) -> None:
        self._index, self._kinds = index, kinds
        self._holders: dict[str, set[int]] = {}
        """By the key of each telling word, the index's keys of what has it."""
        self._words = [self._look_up(text) for text in texts]
        self._given: set[int] = set()

    def sample(self) -> list[Hit]:
        """For each word, enough to tell whether it is commonplace."""
        newest = (sorted(holders)[-_SAMPLE:] for holders in self._holders.values())
        return self._new(chain.from_iterable(newest))

    def rest(self, weighed: Mapping[str, Claim]) -> list[Hit]:
        """What has a word that the sample left telling, or has several words of one claim."""
        keys: set[int] = set()
        for claim in weighed.values():
            telling = [word for word in claim.words if word.weight >= TELLING]
            for word in telling:
                # Of commonplace words, and of a script's single characters, one is too little.
                holders = self._holders.get(word.key, ())
                is_rare_character = bool(word.pairs) and len(holders) <= _FREQUENT
                if word.weight > TELLING or len(telling) == 1 or is_rare_character:
                    keys.update(holders)
        return self._new(keys.union(*map(self._with_several, self._words)))

    def broadly(self) -> list[Hit]:
        """With no claim weighed: also what has any word that is not frequent, or is the rarest."""
        keys = set[int]().union(*map(self._with_several, self._words))
        for words in self._words:
            held = sorted(filter(None, map(self._holders.get, words)), key=len)
            keys.update(*held[:1], *(each for each in held if len(each) <= _FREQUENT))
        return [*self.sample(), *self._new(keys)]

    def _with_several(self, words: list[str]) -> set[int]:
        """Those with most of the words, or with two of which one is not frequent."""
        held = [self._holders[word] for word in words if self._holders[word]]
        counts, most = Counter(chain.from_iterable(held)), len(held) * _MOST
        has_rare = set[int]().union(*(each for each in held if len(each) <= _FREQUENT))
        return {key for key, n in counts.items() if n > 1 and (n >= most or key in has_rare)}

    def _look_up(self, text: str) -> list[str]:
        terms, words = search_terms(text), [w for w in claim_of(text).words if w.weight >= TELLING]
        for word in (word for word in words if word.key not in self._holders):
            starts = [form for key in word.keys for form in (terms[key], traffic_term(terms[key]))]
            stems = [start for start in starts if len(start) >= STEM_LETTERS]
            forms = {*starts, *(self._index.vocabulary(stems, _WORD_FORMS) if stems else ())}
            runs = self._index.postings(forms, self._kinds).values()
            self._holders[word.key] = {posting >> CODE_BITS for run in runs for posting in run}
        return [word.key for word in words]

    def _new(self, keys: Iterable[int]) -> list[Hit]:
        new = set(keys) - self._given
        self._given |= new
        return list(self._index.hits(new).values()) if new else []
