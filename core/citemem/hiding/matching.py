"""How surely a sentence restates a claim.

It goes by shared words, by whom the sentence is about, and by what else it says. A word or two
count only when they are said of the user: "you're vegetarian", but not "a vegetarian recipe".
"""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache, cached_property
from itertools import pairwise

from citemem.hiding import vocabulary
from citemem.hiding.vocabulary import terms_of
from citemem.hiding.words import Word, keys_of, words_of
from citemem.index.claims import is_negated
from citemem.model.ids import digest
from citemem.model.link import TELLING, Claim, ClaimWord
from citemem.model.message import Role

_MOST, _NEARLY_ALL = 0.6, 0.8
"""Shares of a claim's weight."""
_ONE_WORD, _TWO_WORDS, _THREE_WORDS = 1.25, 2.0, 3.0
"""Weights. Two telling words seldom meet by chance, and three hardly ever."""


class Match(IntEnum):
    NONE = 0
    WEAK = 1
    """It shares the subject. Only a person can tell."""
    LIKELY = 2
    """Sure enough to hide, which can be undone."""
    CLEAR = 3
    """Sure enough to erase."""


class Sentence:
    def __init__(self, text: str, role: Role = "user", speaker: str | None = None) -> None:
        self.text, self.role, self.speaker = text, role, speaker
        self.words = words_of(text)
        self.keys = keys_of(self.words)

    @cached_property
    def is_about_forgetting(self) -> bool:
        return re.search(vocabulary.FORGETTING, self.text, re.IGNORECASE) is not None

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("。").endswith(("?", "？", "吗", "嗎"))

    @property
    def denies(self) -> bool:
        """Whether it says that something is not so, or no longer."""
        return is_negated(self.text) or bool(re.search(vocabulary.ENDED, self.text, re.IGNORECASE))

    def shared(self, claim: Claim) -> list[ClaimWord]:
        return [word for word in claim.words if not self.keys.isdisjoint(word.keys)]

    def match(self, claim: Claim, *, in_reply: bool = False) -> Match:
        """`in_reply`: the claim is known to be the topic, so an allusion to it is enough."""
        shared = self.shared(claim)
        if not any(word.weight >= TELLING for word in shared):
            return Match.NONE
        found = _Comparison(self, claim, shared).match(in_reply)
        return Match.NONE if found and not self._sides_with(claim) else found

    def _sides_with(self, claim: Claim) -> bool:
        """Whether it has what a correction took back, if the claim was corrected."""
        if claim.correction is None:
            return True
        dropped, old_denial, old_order = claim.correction
        order = dict.fromkeys(word.key for word in self.words if word.key in old_order)
        return (
            any(word.key in dropped for word in self.shared(claim))
            or (old_denial is not None and self.denies == old_denial)
            or (bool(old_order) and tuple(order) == old_order)
        )


class _Comparison:
    """A sentence and a claim that have a telling word in common."""

    def __init__(self, sentence: Sentence, claim: Claim, shared: list[ClaimWord]) -> None:
        self._sentence, self._claim, self._words = sentence, claim, sentence.words
        self._claimed = {word.key for word in claim.words}
        self._missing = [w for w in claim.words if w.weight >= TELLING and w not in shared]
        self._weight = sum(word.weight for word in shared)
        self._count = len(shared)
        self._share = self._weight / claim.weight
        telling = {word.key for word in shared if word.weight >= TELLING}
        self._first = next(n for n, word in enumerate(self._words) if word.key in telling)
        is_user = sentence.role == "user"
        self._the_user = terms_of(vocabulary.SPEAKER if is_user else vocabulary.LISTENER)

    def match(self, in_reply: bool) -> Match:
        weak = Match.WEAK if self._share >= 0.3 or self._weight >= _TWO_WORDS else Match.NONE
        if self._is_about_another() or self._has_another_value():
            return weak
        weight, share, role = self._weight, self._share, self._sentence.role
        adds_nothing = not self._foreign(self._clause())
        if self._sentence.is_about_forgetting and adds_nothing:
            return Match.CLEAR
        if in_reply and (adds_nothing or (share > 0.5 and weight >= _ONE_WORD)):
            return Match.CLEAR if self._agrees() else Match.LIKELY
        said_of_user = self._is_said_of_user()
        names_user = any(word.term in self._the_user for word in self._words)
        is_sure = (
            weight >= _THREE_WORDS
            or (weight >= _TWO_WORDS and (names_user or adds_nothing))
            or (weight >= _ONE_WORD and said_of_user)
            or (adds_nothing and said_of_user)
            or (share == 1 and not any(map(self._is_other_content, self._words)))
        )
        if share >= _NEARLY_ALL and is_sure:
            return Match.CLEAR if self._agrees() else Match.LIKELY
        is_likely = (
            (share >= _MOST and (in_reply or said_of_user or weight >= _TWO_WORDS))
            or (share >= _NEARLY_ALL and self._count > 1 and (names_user or adds_nothing))
            or (share >= 0.4 and weight >= _THREE_WORDS and role != "tool")
            or (said_of_user and weight >= _TWO_WORDS)
            or (said_of_user and adds_nothing and (weight >= _ONE_WORD or role == "assistant"))
        )
        return Match.LIKELY if is_likely else weak

    def _agrees(self) -> bool:
        """Whether it is negated just as the claim is."""
        if self._sentence.is_about_forgetting:  # as in "I won't remember that..."
            return True
        parts = re.split(r"[,;:，；：]", self._sentence.text)
        own = [part for part in parts if self._words[self._first].key in keys_of(words_of(part))]
        return self._claim.negated in {is_negated(self._sentence.text), *map(is_negated, own)}

    def _clause(self) -> list[Word]:
        """The words between the punctuation marks around the first shared word."""
        pauses = [n for n, word in enumerate(self._words) if not word.term]
        start = max((n for n in pauses if n < self._first), default=-1)
        end = min((n for n in pauses if n > self._first), default=len(self._words))
        return self._words[start + 1 : end]

    def _is_other_content(self, word: Word) -> bool:
        return word.weight > 0 and word.key not in self._claimed

    def _foreign(self, words: list[Word]) -> list[Word]:
        return [word for word in words if word.weight >= TELLING and word.key not in self._claimed]

    def _is_said_of_user(self) -> bool:
        """Whether "I" or "you" leads straight to the first shared word, or follows its clause."""
        before, between = self._words[: self._first], list[Word]()
        while before and before[-1].term not in self._the_user:
            between.append(before.pop())
        if before:
            possessives = terms_of(vocabulary.POSSESSIVE)
            is_possessive = any(word.term in possessives for word in [before[-1], *between[-1:]])
            others = sum(map(self._is_other_content, between))
            light = sum(word.weight for word in between if word.key not in self._claimed)
            if others <= is_possessive or (light < TELLING and self._weight >= _ONE_WORD):
                return True
        after = [word for word in self._words[self._first :] if word.key not in self._claimed]
        return len(after) > 1 and not after[0].term and after[1].term in self._the_user

    def _is_about_another(self) -> bool:
        """Whether the last person named before the first shared word is not the claim's."""
        speaker = self._sentence.speaker if self._sentence.role == "user" else None
        relative_keys = _relative_keys()
        is_of_relative = not relative_keys.isdisjoint(self._claimed)
        for word in reversed(self._words[: self._first + 1]):
            if word.key in relative_keys:
                return word.key not in self._claimed
            if word.term in terms_of(vocabulary.THIRD_PERSON):
                return not is_of_relative and self._weight < _THREE_WORDS
            if word.term in self._the_user:
                if speaker and self._claim.speaker not in (None, digest(speaker)):
                    return True
                lacks_relative = any(each.key in relative_keys for each in self._missing)
                return lacks_relative and word.term not in terms_of(vocabulary.POSSESSIVE)
        return False

    def _has_another_value(self) -> bool:
        """Whether another word stands where the claim has one: "allergic to peanuts"."""
        places = {word.after for word in self._missing if word.after}
        return any(
            previous.key in places and self._foreign([word])
            for previous, word in pairwise(self._words)
        )


@cache
def _relative_keys() -> set[str]:
    return keys_of(words_of(vocabulary.RELATIVE))
