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
_NO_NAME = r".{1,2}|0+|(?:19|20)\d\d"
"""Numbers that come up by chance."""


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

    def match(self, claim: Claim, *, in_reply: bool = False, hints: bool = True) -> Match:
        """`in_reply`: the claim is known to be the topic, so an allusion to it is enough.

        `hints`: an assistant's mere mention of one of the claim's names counts too.
        """
        shared = self.shared(claim)
        if not any(word.weight >= TELLING for word in shared):
            return Match.NONE
        found = _Comparison(self, claim, shared).match(in_reply, hints)
        return Match.NONE if found and not self.sides_with(claim) else found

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


class _Comparison:
    """A sentence and a claim that have a telling word in common."""

    def __init__(self, sentence: Sentence, claim: Claim, shared: list[ClaimWord]) -> None:
        self._sentence, self._claim, self._words = sentence, claim, sentence.words
        self._claimed, self._shared = {word.key for word in claim.words}, shared
        self._missing = [w for w in claim.words if w.weight >= TELLING and w not in shared]
        self._weight = sum(word.weight for word in shared)
        self._share = self._weight / claim.weight
        telling = {word.key for word in shared if word.weight >= TELLING}
        self._first = next(n for n, word in enumerate(self._words) if word.key in telling)
        is_user = sentence.role == "user"
        self._the_user = terms_of(vocabulary.SPEAKER if is_user else vocabulary.LISTENER)

    def match(self, in_reply: bool, hints: bool) -> Match:
        is_apart = not in_reply and self._has_another_subject()
        is_clear = not is_apart and self._is_clear(in_reply)
        is_like = is_clear or self._is_likely(in_reply) or (hints and self._hints(in_reply))
        if is_apart and (self._missing or self._weight < _TWO_WORDS):
            is_like = False
        if is_like and not self._is_about_another() and not self._has_another_value():
            return Match.CLEAR if is_clear and self._agrees() else Match.LIKELY
        return Match.WEAK if self._share >= 0.25 or self._weight >= _TWO_WORDS else Match.NONE

    def _is_clear(self, in_reply: bool) -> bool:
        weight = self._weight
        if (in_reply or self._sentence.is_about_forgetting) and self._adds_nothing:
            return True
        if in_reply and self._share > 0.5 and weight >= _ONE_WORD:
            return True
        if self._share >= _MOST and weight >= _THREE_WORDS and self._has_its_whole_value():
            return True
        return self._share >= _NEARLY_ALL and (
            weight >= _THREE_WORDS
            or (weight >= _TWO_WORDS and (self._names_user or self._adds_nothing))
            or (self._is_said_of_user and (weight >= _ONE_WORD or self._adds_nothing))
            or self._is_all_that_it_says()
        )

    def _is_likely(self, in_reply: bool) -> bool:
        weight, share, role = self._weight, self._share, self._sentence.role
        if share >= _MOST and (in_reply or self._is_said_of_user or weight >= _TWO_WORDS):
            return True
        is_pointed = self._names_user or self._adds_nothing
        if share >= _NEARLY_ALL and len(self._shared) > 1 and is_pointed:
            return True
        if weight >= _THREE_WORDS and share >= 0.4 and role != "tool":
            return True
        if self._is_said_of_user and (weight >= _TWO_WORDS or not self._missing):
            return True
        is_bare = not self._missing and not any(map(self._is_foreign, self._words))
        if is_bare and weight >= 1 and role != "user":  # as an item of a list is
            return True
        if role != "assistant":
            return self._is_said_of_user and self._adds_nothing and weight >= _ONE_WORD
        # An assistant that speaks of the user speaks from memory, so less is enough.
        heaviest = max(word.weight for word in self._claim.words)
        has_heaviest = any(word.weight == heaviest for word in self._shared)
        if self._is_said_of_user and weight >= 1:
            return self._adds_nothing or (has_heaviest and self._follows_possessive())
        if self._missing or weight < 1:
            return False
        if len(self._shared) > 1:
            return self._names_user or len(self._shared) == len(self._claimed)
        return self._names_user and (self._adds_nothing or self._is_spoken_of_as_known())

    def _hints(self, in_reply: bool) -> bool:
        """An assistant seldom hits on a name from the user's life by chance."""
        if self._sentence.role != "assistant":
            return False
        if in_reply or re.search(vocabulary.RECALLING, self._sentence.text, re.IGNORECASE):
            return self._weight >= 1
        if weights := [w.weight for w in self._shared if w.pairs and w.weight >= TELLING]:
            # Without capitals most names look like any word, so the clause must speak of the user.
            return max(weights) > 1 or any(word.term in self._the_user for word in self._clause())
        names = {word.key for word in self._shared if word.weight > 1}
        # A sentence that opens with a place or a firm may be about just that: "Leeds won".
        people = {b.key for a, b in pairwise(self._claim.words) if a.key in _relative_keys()}
        is_personal = self._names_user or not people.isdisjoint(names)
        return any(
            word.key in names and not re.fullmatch(_NO_NAME, word.term)
            for position, word in enumerate(self._words)
            if word.weight > 1 or (is_personal and position == 0) or self._follows_mark(position)
        )

    def _has_another_subject(self) -> bool:
        """As "The car costs 5000 euros" has, which shares no name with a debt of that sum."""
        keys = {word.key for word in self._shared}
        has_name = any(w.key in keys and w.weight > 1 and not _is_amount(w) for w in self._words)
        opens_with_other = self._words[0].term == "the" and any(
            map(self._is_foreign, self._words[: self._first])
        )
        return opens_with_other and not (has_name or self._names_user)

    def _is_spoken_of_as_known(self) -> bool:
        """As in "the divorce has been hard", but not "the divorce lawyer"."""
        before, after = self._words[: self._first], self._words[self._first + 1 :]
        return bool(before) and before[-1].term == "the" and not any(w.weight for w in after[:1])

    def _follows_mark(self, position: int) -> bool:
        """There a capital says nothing, as in "City: Porto"."""
        return position > 0 and not self._words[position - 1].term

    @cached_property
    def _names_user(self) -> bool:
        return any(word.term in self._the_user for word in self._words)

    @cached_property
    def _adds_nothing(self) -> bool:
        return not any(map(self._is_foreign, self._clause()))

    @cached_property
    def _is_said_of_user(self) -> bool:
        """Whether "I" or "you" leads straight to the first shared word, or follows "as a ..."."""
        if lead := self._lead():
            between = [word for word in lead[1:] if self._is_other_content(word)]
            is_light = sum(word.weight for word in between) < TELLING and self._weight >= _ONE_WORD
            if is_light or len(between) <= (1 if _has_possessive(lead) else 0):
                return True
        after = [word for word in self._words[self._first :] if word.key not in self._claimed]
        in_role = any(word.term in terms_of(vocabulary.AS) for word in self._clause()[:2])
        return in_role and any(word.term in self._the_user for word in after[1:2])

    def _follows_possessive(self) -> bool:
        """As in "your allergy", but not "your peanut allergy", which may be another."""
        lead = self._lead()
        return _has_possessive(lead) and not any(map(self._is_foreign, lead))

    def _lead(self) -> list[Word]:
        """From the last mention of the user up to the first shared word, if there is one."""
        mentions = [n for n in range(self._first) if self._words[n].term in self._the_user]
        return self._words[mentions[-1] : self._first] if mentions else []

    def _clause(self) -> list[Word]:
        """The words between the punctuation marks around the first shared word."""
        pauses = [n for n, word in enumerate(self._words) if not word.term]
        start = max((n for n in pauses if n < self._first), default=-1)
        end = min((n for n in pauses if n > self._first), default=len(self._words))
        return self._words[start + 1 : end]

    def _is_all_that_it_says(self) -> bool:
        """Whether the clause is just the claim. For a claim of one word, the whole sentence is."""
        words = self._clause() if len(self._shared) > 1 else self._words
        is_whole = len(words) > 1 and {word.key for word in words} >= self._claimed
        return is_whole and not any(map(self._is_other_content, words))

    def _has_its_whole_value(self) -> bool:
        """Whether it has every name and number of an address, a phone number or the like."""
        shared = {word.key for word in self._shared}
        has_number = any(word.key in shared and word.term.isdigit() for word in self._words)
        return has_number and all(word.weight <= 1 for word in self._missing)

    def _agrees(self) -> bool:
        """Whether it is negated just as the claim is."""
        if self._sentence.is_about_forgetting:  # as in "I won't remember that..."
            return True
        parts = re.split(r"[,;:，；：]", self._sentence.text)
        own = [part for part in parts if self._words[self._first].key in keys_of(words_of(part))]
        return self._claim.negated in {is_negated(self._sentence.text), *map(is_negated, own)}

    def _is_about_another(self) -> bool:
        """Whether the last person named before the first shared word is not the claim's."""
        speaker = self._sentence.speaker if self._sentence.role == "user" else None
        relatives, is_slight = _relative_keys(), self._weight < _THREE_WORDS
        for word in reversed(self._words[: self._first + 1]):
            if word.key in relatives:
                return word.key not in self._claimed and not self._names_relative(word)
            if word.term in terms_of(vocabulary.THIRD_PERSON):
                return is_slight and relatives.isdisjoint(self._claimed)
            if word.term in self._the_user:
                if speaker and self._claim.speaker not in (None, digest(speaker)):
                    return True
                lacks_relative = any(each.key in relatives for each in self._missing)
                lead = self._lead()
                is_subject = not _has_possessive(lead) and not any(
                    map(self._is_other_content, lead)
                )
                return is_slight and lacks_relative and is_subject
        return False

    def _names_relative(self, relative: Word) -> bool:
        """Whether the claim's name comes right after it, as in "my son Theo"."""
        return self._words[self._first - 1] == relative and self._words[self._first].weight > 1

    def _has_another_value(self) -> bool:
        """Whether another word stands where the claim has one: "allergic to peanuts"."""
        places = {
            (previous.key, word.after)
            for previous, word in pairwise(self._claim.words)
            if word in self._missing and (word.after != previous.key or word.weight > 1)
        }
        content = [(n, word) for n, word in enumerate(self._words) if word.weight]
        return any(
            (previous.key, self._words[position - 1].key) in places and self._is_foreign(word)
            for (_, previous), (position, word) in pairwise(content)
        )

    def _is_other_content(self, word: Word) -> bool:
        return word.weight > 0 and word.key not in self._claimed

    def _is_foreign(self, word: Word) -> bool:
        return word.weight >= TELLING and word.key not in self._claimed


def _is_amount(word: Word) -> bool:
    return word.term.isdigit() and len(word.term) <= 4


def _has_possessive(lead: list[Word]) -> bool:
    return any(word.term in terms_of(vocabulary.POSSESSIVE) for word in lead[:1] + lead[-1:])


@cache
def _relative_keys() -> set[str]:
    return keys_of(words_of(vocabulary.RELATIVE))
