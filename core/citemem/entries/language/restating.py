"""Whether a claim says no more than its evidence.

A wrong "no" costs little, since the user's own sentence is then shown instead. A wrong "yes" puts
words in their mouth. So the test is strict.
"""

import re
from collections.abc import Iterable, Sequence

from citemem.entries.language.clauses import NOT, Clause, Verb, clauses, words
from citemem.index.claims import is_negated
from citemem.text.sentences import sentences

_QUALIFIED = re.compile(
    r"\b(?:if|unless|when|whenever|whether|until|except|suppose|imagine|pretend|wish|maybe|perhaps"
    r"|might|used to|sa(?:ys?|id|ying)|told|tells?|claims?|thinks?|thought|according)\b"
    r"|\b(?:kidding|joking|lied|provided|providing|assuming|as long as|in case)\b"
    r"|只要|如果|要是|假如|假设|除非|除了|的话|可能|也许|以前|曾经|[说說]|以为|开玩笑",
    re.IGNORECASE,
)
_ESSENTIAL = frozenset(
    str.split("""
    was were had did would could only rarely seldom hardly barely once formerly former ex non
    free less from than over before after instead ago last or 过 前 少 只
""")
)
"""Words that change the meaning of the words around them."""
_ADVERBS = frozenset({"alway", "only", "usually", "mostly", "normally", "still", "got"})
"""A claim may leave these out at the start of a clause. They are in the form that `words` gives."""
_WEAKER: dict[Verb, tuple[Verb, ...]] = {
    "prefers": ("likes", "wants"),
    "likes": ("prefers",),
    "wants": ("prefers",),
    "uses": ("prefers",),
    "is": ("",),
    "": ("prefers", "wants", "is"),
}
"""For a clause's verb, the others that a claim may have in its place."""


def is_qualified(sentence: str) -> bool:
    """Whether a sentence is a condition, a guess or someone's report, so that no part is a fact."""
    return _QUALIFIED.search(sentence) is not None


def restates(claim: str, statement: str) -> bool:
    """Whether the claim repeats whole clauses of the statement, in order, and adds nothing."""
    remaining = [(word, clause.verb) for clause in clauses(claim) for word in clause.words]
    if not remaining:
        return False
    for span in sentences(statement):
        sentence = statement[slice(*span)]
        for group in _groups(sentence):
            remaining = remaining[_repeated(group, remaining, is_qualified(sentence)) :]
    return not remaining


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
        order_matters = clause.negated or not _ESSENTIAL.isdisjoint(theirs)
        if order_matters and not _in_order([w for w in clause.words if w in theirs], theirs):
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


def _groups(sentence: str) -> list[list[Clause]]:
    """The sentence's clauses, in groups that each hold true without the others."""
    if is_qualified(sentence):
        return [clauses(sentence)]
    groups: list[list[Clause]] = []
    lists_own_doings = False  # as in "I am vegan and live in Leeds"
    for clause in clauses(sentence):
        # "On holiday, I drink wine" does not say "I drink wine".
        follows_statement = clause.joined or (bool(groups) and groups[-1][0].about_speaker)
        if not groups or (clause.has_subject and follows_statement):
            lists_own_doings = clause.about_speaker
            groups.append([clause])
        elif lists_own_doings and not clause.restricts:
            groups.append([clause])
        else:
            groups[-1].append(clause)
        lists_own_doings = lists_own_doings and not clause.negated
    # What opens a sentence without a subject is an order, and stands alone too.
    return (
        [[groups[0][0]._replace(has_subject=True), *groups[0][1:]], *groups[1:]] if groups else []
    )


def _repeated(group: list[Clause], claimed: Sequence[tuple[str, Verb]], whole: bool) -> int:
    """How many of the claimed words, from the first, repeat this group of clauses."""
    count = 0
    for clause in group:
        rest = claimed[count:]
        taken, left_out = _align(clause.words, [word for word, _ in rest])
        if not taken:
            return 0
        verb = rest[0][1]
        if verb != clause.verb:
            weaker = clause.has_subject and verb in _WEAKER[clause.verb]
            if not weaker or (left_out and verb in ("prefers", "wants")):
                return 0
        # "I sing tenor in a choir" implies "sings tenor". "I eat no meat on Fridays" implies less.
        may_shorten = clause.about_speaker and not (clause.negated or whole or len(group) > 1)
        if left_out and not (may_shorten and _ESSENTIAL.isdisjoint(left_out)):
            return 0
        count += taken
    return count


def _align(source: Sequence[str], claimed: Sequence[str]) -> tuple[int, list[str]]:
    """How many claimed words follow the source from its start, and the source's other words.

    One word at a time may be skipped, as an adjective is.
    """
    taken, left_out, skipped = 0, [], False
    for position, word in enumerate(source):
        if taken < len(claimed) and word == claimed[taken]:
            taken, skipped = taken + 1, False
        elif not taken and word in _ADVERBS:
            continue
        elif taken and not skipped and word != NOT:
            left_out.append(word)
            skipped = True
        else:
            return taken, [*left_out, *source[position:]]
    return taken, left_out


def _in_order(some: Sequence[str], among: Sequence[str]) -> bool:
    remaining = iter(among)
    return all(word in remaining for word in some)
