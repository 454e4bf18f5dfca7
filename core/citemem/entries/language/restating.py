"""Whether a claim says no more than its evidence.

A wrong "no" costs little, since the user's own sentence is then shown instead. A wrong "yes" puts
words in their mouth. So the test is strict.
"""

import re
from collections.abc import Iterable, Sequence

from citemem.entries.language.clauses import ADVERBS, NOT, Clause, Verb, clauses, words
from citemem.entries.language.rewording import in_third_person, wordings
from citemem.index.claims import is_negated
from citemem.text.sentences import sentences

_QUALIFIED = re.compile(
    r"\b(?:if|unless|when|whenever|whether|until|except|suppose|imagine|pretend|wish|maybe|perhaps"
    r"|might|used to|sa(?:ys?|id|ying)|told|tells?|claims?|thinks?|thought|according)\b"
    r"|\b(?:kidding|joking|lied|provided|providing|assuming|as long as|in case)\b"
    r"|只要|如果|要是|假如|假设|除非|除了|的话|可能|也许|以前|曾经|[说說]|以为|开玩笑",
    re.IGNORECASE,
)
_WEAKER: dict[Verb, tuple[Verb, ...]] = {
    "prefers": ("likes", "wants"),
    "likes": ("prefers",),
    "wants": ("prefers",),
    "uses": ("prefers", "wants"),
    "has": ("",),
    "is": ("",),
    "": ("prefers", "wants", "is", "has"),
}
"""For a clause's verb, the others that a claim may have in its place."""


def is_qualified(sentence: str) -> bool:
    """Whether a sentence is a condition, a guess or someone's report, so that no part is a fact."""
    return _QUALIFIED.search(sentence) is not None


def restates(claim: str, statement: str) -> bool:
    """Whether the claim repeats whole clauses of the statement, in order, and adds nothing.

    Only a time or a place may be left out: "I have a cat allergy" does not say "Has a cat".
    """
    parts = clauses(claim)
    if any(set(part.words) == {NOT} for part in parts):  # "Is not" leaves out what is denied
        return False
    claimed = [(word, clause) for clause in parts for word in clause.words]
    tellings = dict.fromkeys([statement, in_third_person(statement)])
    return bool(claimed) and any(_covers(each, claimed) for each in tellings)


def keeps_verbs(claim: str, question: str) -> bool:
    """A yes to "Do you want a dog?" does not say "Has a dog", though it has all its content."""
    asked = [clause._replace(has_subject=True) for clause in clauses(question) if clause.verb]
    claimed = [clause for clause in clauses(claim) if clause.verb and clause.verb_leads]
    return not asked or all(any(_keeps_verb(each, said) for said in asked) for each in claimed)


def stays_within(claim: str, texts: Iterable[str]) -> bool:
    """Whether the claim takes all its words from the texts, and keeps what qualifies them.

    This is the looser test, for a claim that joins texts, such as a question and its answer.
    """
    sources = [text[slice(*span)] for text in texts for span in sentences(text)]
    source_words = [words(source) for source in sources]
    claimed = set(words(claim))
    if not claimed <= {word for some in source_words for word in some}:
        return False
    for clause in clauses(claim):
        shared = [len(set(clause.words).intersection(some)) for some in source_words]
        closest = shared.index(max(shared))
        theirs = source_words[closest]
        if is_qualified(sources[closest]) and not claimed.issuperset(theirs):
            return False
        taken = [word for word in clause.words if word in theirs and word not in ADVERBS]
        # "A is B" may be said as "B is A".
        turns = range(len(taken)) if clause.verb == "is" and not clause.negated else ()
        if not any(_in_order(taken[n:] + taken[:n], theirs) for n in (0, *turns)):
            return False
    return True


def names(label: str, text: str, *, clean: bool = False) -> bool:
    """Whether a tag, keyword or note's name may stand beside a text, and adds no claim to it."""
    label, text = re.sub("[-_]", " ", label), text.replace("_", " ")
    has_verb = any(clause.verb for clause in clauses(label))
    if has_verb and is_negated(label) != is_negated(text):  # as "likes-coriander" can be
        return False
    if clean:
        return True
    if len(label_words := words(label)) == 1:
        return bool({label_words[0], NOT + label_words[0]}.intersection(words(text)))
    return bool(label_words) and stays_within(label, [text])


def _keeps_verb(claim: Clause, said: Clause) -> bool:
    """Whether the claim's verb says no more than the user's, and is said of the same subject."""
    if claim.verb and said.verb and claim.verb_leads != said.verb_leads:
        return False
    if claim.verb == "wants" and said.about_speaker:  # "I use a wheelchair" is no wish
        return said.verb in ("wants", "prefers")
    return claim.verb == said.verb or (said.has_subject and claim.verb in _WEAKER[said.verb])


def _covers(statement: str, claimed: Sequence[tuple[str, Clause]]) -> bool:
    for span in sentences(statement):
        count = 0
        for group, stands_alone in _groups(statement[slice(*span)]):
            count = _repeated(group, claimed) if stands_alone or count else 0
            claimed = claimed[count:]
    return not claimed


def _groups(sentence: str) -> list[tuple[list[Clause], bool]]:
    """The sentence's clauses in groups that hold without what follows them.

    With each, whether it also holds without the group before it.
    """
    found = clauses(sentence)
    if not found:
        return []
    lead = found[0]
    # What opens a sentence without a subject is an order, whose subject is understood.
    groups = [([lead._replace(has_subject=True)], True)]
    if is_qualified(sentence):
        return [(groups[0][0] + found[1:], True)]
    lists_own_doings = lead.about_speaker and not lead.negated  # "I am vegan and live in Leeds"
    for clause in found[1:]:
        # "On holiday, I drink wine" does not say "I drink wine".
        follows_statement = lead.about_speaker or (lead.has_subject and bool(lead.verb))
        if clause.has_subject and (clause.joined or follows_statement):
            lead, lists_own_doings = clause, clause.about_speaker
            groups.append(([clause], True))
        elif lists_own_doings and not clause.restricts:
            # After "I heard Tom smokes" or "I am done smoking", an "and" may go on with that.
            is_own = lead.verb == "is" and not (lead.intends or clause.words[0].endswith("ing"))
            groups.append(([clause], clause.joined and is_own))
        else:
            groups[-1][0].append(clause)
        lists_own_doings = lists_own_doings and not clause.negated
    return groups


def _repeated(group: list[Clause], claimed: Sequence[tuple[str, Clause]]) -> int:
    """How many of the claimed words, from the first, repeat this group of clauses."""
    count = 0
    for clause in group:
        rest = [word for word, _ in claimed[count:]]
        if not rest or not _keeps_verb(claim := claimed[count][1], clause):
            return 0
        ways = wordings(clause, as_wish=claim.verb in ("wants", "prefers"))
        if not (taken := max((len(way) for way in ways if way == rest[: len(way)]), default=0)):
            return 0
        count += taken
    return count


def _in_order(some: Sequence[str], among: Sequence[str]) -> bool:
    remaining = iter(among)
    return all(word in remaining for word in some)
