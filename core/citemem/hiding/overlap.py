"""What a sentence has in common with a claim, and whom it says that of."""

from __future__ import annotations

from functools import cache, cached_property
from itertools import pairwise

from citemem.hiding import vocabulary
from citemem.hiding.vocabulary import terms_of
from citemem.hiding.words import COMMONPLACE, Word, keys_of, words_of
from citemem.model.link import TELLING, Claim, ClaimWord
from citemem.model.message import Role

ONE_WORD, TWO_WORDS, THREE_WORDS = 1.25, 2.0, 3.0
"""Weights. Two telling words seldom meet by chance, and three hardly ever."""


class Overlap:
    """At least one of the `shared` words is telling."""

    def __init__(self, words: list[Word], role: Role, claim: Claim, shared: list[ClaimWord]):
        self.words, self.role, self.claim, self.shared = words, role, claim, shared
        self.missing = [w for w in claim.words if w.weight >= TELLING and w not in shared]
        self.weight = sum(word.weight for word in shared)
        self.share = self.weight / claim.weight
        telling = {word.key: word for word in shared if word.weight >= TELLING}
        self.places = {n: telling[word.key] for n, word in enumerate(words) if word.key in telling}
        """The claim's telling words, by their positions in the sentence."""
        self.first = min(self.places)
        the_user = terms_of(vocabulary.SPEAKER if role == "user" else vocabulary.LISTENER)
        self.mentions = [n for n, word in enumerate(words) if word.term in the_user]
        """The positions of the words that stand for the user."""
        self._claimed = {word.key for word in claim.words}

    def is_foreign(self, word: Word) -> bool:
        return word.weight >= TELLING and word.key not in self._claimed

    @property
    def is_commonplace(self) -> bool:
        """Whether each telling word that they share is in many sentences about other things."""
        return all(word.uses > COMMONPLACE for word in self.places.values())

    @cached_property
    def adds_nothing(self) -> bool:
        return not any(map(self.is_foreign, self._clause()))

    @cached_property
    def is_said_of_user(self) -> bool:
        """Whether "I" or "you" leads straight to the first shared word, or follows "as a ..."."""
        if lead := self._lead(self.first):
            between = [word for word in lead[1:] if self._is_other_content(word)]
            is_light = sum(word.weight for word in between) < TELLING and self.weight >= ONE_WORD
            if is_light or len(between) <= (1 if _has_possessive(lead) else 0):
                return True
        after = [
            n for n, w in enumerate(self.words) if n > self.first and w.key not in self._claimed
        ]
        in_role = any(word.term in terms_of(vocabulary.AS) for word in self._clause()[:2])
        return in_role and any(position in self.mentions for position in after[1:2])

    def follows_possessive(self) -> bool:
        """As in "your allergy", but not "your peanut allergy", which may be another."""
        leads = map(self._lead, self.places)
        return any(_has_possessive(lead) and not any(map(self.is_foreign, lead)) for lead in leads)

    def says_something_else(self) -> bool:
        """As "I was born in Leeds" does, for a claim of living there."""
        lead = self._lead(self.first)
        is_owned = _has_possessive(lead) or _has_possessive(lead[:2])  # Chinese puts it second
        return not is_owned and any(map(self.is_foreign, lead))

    def is_all_that_it_says(self) -> bool:
        """Whether the clause is just the claim. For a claim of one word, the whole sentence is."""
        words = self._clause() if len(self.shared) > 1 else self.words
        is_whole = len(words) > 1 and {word.key for word in words} >= self._claimed
        return is_whole and not any(map(self._is_other_content, words))

    def has_no_other_content(self) -> bool:
        """In the whole sentence, and not only the clause."""
        return not any(map(self._is_other_content, self.words))

    def has_user_in_clause(self) -> bool:
        lead = self._lead(self.first)
        return bool(lead) and all(word.term for word in lead)

    def has_phrase(self) -> bool:
        """Whether it has all of the claim's words, with hardly another among them."""
        content = [word.key for word in self.words if word.weight]
        length = len(self._claimed) + 1
        return any(self._claimed.issubset(content[n : n + length]) for n in range(len(content)))

    def has_longer_name(self) -> bool:
        """As "New York" is, for a claim about York."""
        return any(
            first.is_name
            and second.is_name
            and bool(first.weight and second.weight)
            and (first.key in self._claimed) != (second.key in self._claimed)
            for first, second in pairwise(self.words)
        )

    def is_supposed(self) -> bool:
        """Whether a wish, a plan or a condition comes before the claim's words."""
        before = (word for word in self.words[: self.first] if word.key not in self._claimed)
        return any(word.term in terms_of(vocabulary.SUPPOSING) for word in before)

    def has_whole_value(self) -> bool:
        """Whether it has every name and number of an address, a phone number or the like."""
        has_number = any(self.words[position].term.isdigit() for position in self.places)
        return has_number and all(word.weight <= 1 for word in self.missing)

    @cached_property
    def has_another_value(self) -> bool:
        """Whether another word stands where the claim has one: "allergic to peanuts"."""
        slots = {
            (previous.key, word.after)
            for previous, word in pairwise(self.claim.words)
            if word in self.missing and (word.after != previous.key or word.weight > 1)
        }
        content = [(n, word) for n, word in enumerate(self.words) if word.weight]
        return any(
            (previous.key, self.words[position - 1].key) in slots and self.is_foreign(word)
            for (_, previous), (position, word) in pairwise(content)
        )

    def has_another_subject(self) -> bool:
        """As "The car costs 5000 euros" has, which shares no name with a debt of that sum."""
        shared = (self.words[position] for position in self.places)
        has_name = any(word.weight > 1 and not word.is_amount for word in shared)
        opening = self.words[: self.first]
        opens_with_other = self.words[0].term == "the" and any(map(self.is_foreign, opening))
        return opens_with_other and not (has_name or self.mentions)

    def is_about_another(self) -> bool:
        """Whether the last person named before the first shared word is not the claim's."""
        relatives, is_slight = relative_keys(), self.weight < THREE_WORDS
        for position in range(self.first, -1, -1):
            word = self.words[position]
            if word.key in relatives:
                is_named = position == self.first - 1 and self.words[self.first].weight > 1
                return word.key not in self._claimed and not is_named  # as in "my son Theo"
            if word.term in terms_of(vocabulary.THIRD_PERSON):
                return is_slight and relatives.isdisjoint(self._claimed)
            if position in self.mentions:
                lead = self._lead(self.first)
                is_subject = not (_has_possessive(lead) or any(map(self._is_other_content, lead)))
                return is_slight and is_subject and any(w.key in relatives for w in self.missing)
        return False

    def _lead(self, position: int) -> list[Word]:
        """From the last mention of the user up to this position, if there is one."""
        earlier = [n for n in self.mentions if n < position]
        return self.words[earlier[-1] : position] if earlier else []

    def _clause(self) -> list[Word]:
        """The words between the punctuation marks around the first shared word."""
        pauses = [n for n, word in enumerate(self.words) if not word.term]
        start = max((n for n in pauses if n < self.first), default=-1)
        end = min((n for n in pauses if n > self.first), default=len(self.words))
        return self.words[start + 1 : end]

    def _is_other_content(self, word: Word) -> bool:
        return word.weight > 0 and word.key not in self._claimed


@cache
def relative_keys() -> set[str]:
    return keys_of(words_of(vocabulary.RELATIVE))


def _has_possessive(lead: list[Word]) -> bool:
    return any(word.term in terms_of(vocabulary.POSSESSIVE) for word in lead[:1] + lead[-1:])
