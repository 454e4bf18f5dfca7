"""How surely a sentence restates a claim.

Rules decide the plain cases, and all that is erased. `likelihood.py` scores the rest.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

from citemem.hiding import likelihood, vocabulary
from citemem.hiding.overlap import ONE_WORD, THREE_WORDS, TWO_WORDS, Overlap
from citemem.hiding.words import COMMONPLACE, keys_in, keys_of, with_uses, words_of
from citemem.index.claims import is_negated
from citemem.model.ids import digest
from citemem.model.link import TELLING, Claim, ClaimWord
from citemem.model.message import Role

_SOME, _MOST, _NEARLY_ALL = 0.25, 0.6, 0.8
"""Shares of a claim's weight."""
_MANY_COMMONPLACE = 3
"""So many commonplace words of one claim are seldom together by chance."""
_SELDOM = 4
"""Uses by chance, up to which a word is rare."""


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

    @cached_property
    def _keys_outside_commands(self) -> set[str]:
        return keys_in(
            re.sub(r"`[^`]*`", lambda code: "" if " " in code[0] else code[0], self.text)
        )

    def shared(self, claim: Claim) -> list[ClaimWord]:
        return [word for word in claim.words if not self.keys.isdisjoint(word.keys)]

    def shared_weight(self, claim: Claim) -> float:
        return sum(word.weight for word in self.shared(claim))

    def overlap(self, claim: Claim) -> Overlap | None:
        """Nothing, unless they have a telling word in common."""
        shared = self.shared(claim)
        is_telling = any(word.weight >= TELLING for word in shared)
        return Overlap(self.words, self.role, claim, shared) if is_telling else None

    def match(self, claim: Claim, *, in_reply: bool = False) -> Match:
        """`in_reply`: the claim is known to be the topic, so an allusion to it is enough."""
        if not (overlap := self.overlap(claim)) or not self.sides_with(claim):
            return Match.NONE
        # A reply that runs `pnpm install` reports its work, and is not about a liking for pnpm.
        in_reply = in_reply and not claim.telling_keys.isdisjoint(self._keys_outside_commands)
        if claim.is_other_word:
            return Match.LIKELY if self._uses_of_user(overlap, in_reply) else Match.NONE
        may_be_chance = overlap.is_commonplace and not (in_reply or self.is_about_forgetting)
        best = _best_for_commonplace(overlap) if may_be_chance else Match.CLEAR
        if best < Match.LIKELY:
            return best
        if (match := self.by_rule(overlap, in_reply)) is not None:
            return min(match, best)
        if claim.correction and overlap.says_something_else():  # which may well be true still
            return _doubtful(overlap)
        return Match.LIKELY if likelihood.is_likely(overlap, in_reply) else _doubtful(overlap)

    def by_rule(self, overlap: Overlap, in_reply: bool = False) -> Match | None:
        """Nothing, if the sentence is neither plainly the claim nor plainly someone else's."""
        if self._is_another_speakers(overlap):
            return _doubtful(overlap)
        if overlap.is_about_another():
            return None if overlap.follows_possessive() else _doubtful(overlap)
        if overlap.has_another_value or (overlap.has_another_subject() and not in_reply):
            return None
        if self._is_clear(overlap, in_reply):
            is_sure = self._agrees(overlap) and not self._may_mean_another(overlap)
            return Match.CLEAR if is_sure else Match.LIKELY
        if overlap.share >= _MOST and (overlap.weight >= TWO_WORDS or in_reply):
            return Match.LIKELY
        has_all = len(overlap.shared) > 1 and not overlap.missing
        is_pointed = overlap.adds_nothing or overlap.is_said_of_user
        return Match.LIKELY if has_all and is_pointed else None

    def sides_with(self, claim: Claim) -> bool:
        """Whether it has what a correction took back, if the claim was corrected."""
        if claim.correction is None:
            return True
        dropped, old_denial, old_order = claim.correction
        order = dict.fromkeys(word.key for word in self.words if word.key in old_order)
        return (
            any(word.key in dropped for word in self.shared(claim))
            or (old_denial is not None and self.denies == old_denial)
            or (bool(old_order) and tuple(order) in (old_order, old_order[:1]))
        )

    def _uses_of_user(self, overlap: Overlap, in_reply: bool) -> bool:
        """Whether it says a word or phrase of the user. The commoner that is, the more plainly."""
        if self.role == "tool" or not overlap.has_phrase() or self._is_another_speakers(overlap):
            return False
        uses = min(word.uses for word in overlap.claim.words)
        if uses > COMMONPLACE:
            return overlap.follows_possessive()
        if uses > _SELDOM:
            return overlap.follows_possessive() or overlap.is_said_of_user
        return in_reply or bool(overlap.mentions)

    def _is_clear(self, overlap: Overlap, in_reply: bool) -> bool:
        weight, share = overlap.weight, overlap.share
        if overlap.adds_nothing and (in_reply or self.is_about_forgetting):
            return True
        if in_reply and share > 0.5 and weight >= ONE_WORD:
            return True
        if share >= _MOST and weight >= THREE_WORDS and overlap.has_whole_value():
            return True
        return share >= _NEARLY_ALL and (
            weight >= THREE_WORDS
            or (weight >= TWO_WORDS and (bool(overlap.mentions) or overlap.adds_nothing))
            or (overlap.is_said_of_user and (weight >= ONE_WORD or overlap.adds_nothing))
            or overlap.is_all_that_it_says()
        )

    def _may_mean_another(self, overlap: Overlap) -> bool:
        """A short claim's words also make up "I want to live in New York"."""
        if overlap.weight >= THREE_WORDS or self.is_about_forgetting:
            return False
        return overlap.has_longer_name() or overlap.is_supposed()

    def _agrees(self, overlap: Overlap) -> bool:
        """Whether it is negated just as the claim is."""
        if self.is_about_forgetting:  # as in "I won't remember that..."
            return True
        parts = re.split(r"[,;:，；：]", self.text)
        own = [part for part in parts if self.words[overlap.first].key in keys_of(words_of(part))]
        return overlap.claim.negated in {is_negated(self.text), *map(is_negated, own)}

    def _is_another_speakers(self, overlap: Overlap) -> bool:
        """Whether one named user says it of themselves, and the claim is another's."""
        if self.role != "user" or not self.speaker or not overlap.mentions:
            return False
        return overlap.claim.speaker not in (None, digest(self.speaker))


def _best_for_commonplace(overlap: Overlap) -> Match:
    """The surest match that commonplace words can make, since they often meet by chance.

    "## The fix" does not restate "Wants tests first, then the fix."
    """
    has_several = len(overlap.shared) > 1
    if not has_several and not overlap.mentions:
        return _doubtful(overlap)
    is_of_user = overlap.is_said_of_user and overlap.has_user_in_clause() and overlap.adds_nothing
    signs = [has_several, is_of_user, overlap.has_no_other_content()]
    is_long_phrase = len(set(overlap.places.values())) >= _MANY_COMMONPLACE and overlap.has_phrase()
    return Match.CLEAR if signs.count(True) >= 2 or is_long_phrase else Match.LIKELY


def _doubtful(overlap: Overlap) -> Match:
    # Thousands of sentences may share a few commonplace words, and nobody could judge them all.
    if overlap.share <= 0.5 and overlap.is_commonplace:
        return Match.NONE
    return Match.WEAK if overlap.share >= _SOME or overlap.weight >= TWO_WORDS else Match.NONE


def weighed(claim: Claim, sentences: Iterable[Sentence], times: int = 1) -> Claim:
    """A word that many other sentences have, as "commit" in coding sessions, tells little."""
    uses: Counter[str] = Counter()
    undecided = claim.telling_keys
    for sentence in sentences:
        overlap = None if undecided.isdisjoint(sentence.keys) else sentence.overlap(claim)
        if not overlap or overlap.follows_possessive():
            continue
        if sentence.by_rule(overlap) in (Match.LIKELY, Match.CLEAR):
            continue
        for word in overlap.shared:
            uses[word.key] += times
            if uses[word.key] > COMMONPLACE and not word.pairs:  # its neighbours share those
                undecided.discard(word.key)
    return with_uses(claim, uses)
