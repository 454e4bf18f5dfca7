"""Which parts of a user's message state something, as questions and passing tasks do not."""

import re

from citemem.entries.language.clauses import words
from citemem.entries.language.pasted import DOCUMENT, READING, has_address, pasted
from citemem.entries.language.restating import is_qualified
from citemem.text.patterns import has, opens
from citemem.text.sentences import Span, sentences

WH_WORD = r"(?:what|which|who|where|when|why|how)"
TAKEN_BACK = (
    r"\W{0,9}(?:(?:just |only |i'?m )?(?:kidding|joking|not really|scratch that|jk)\b|not\W{0,9}$"
    r"|(?:actually|wait),? not?\b|no,? wait\b|开玩笑|才怪)"
)
LASTING = (
    r"\b(?:always|never|remember|from now on|in (?:the )?future|going forward|every|whenever|stop"
    r"|default|not|before|keep in mind|lesson|memory-\d+)\b|以后|今后|总是|每次|记住|不要|默认"
)
"""A pattern for the words that make a request hold beyond this turn."""

_LEAD_IN = (
    r"\W{0,9}(?:(?:and|but|so|ok|okay|also|hi|hey|please|now|then|btw|great|thanks)\W{1,9}){0,3}"
)
_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|can|could|will|would|should|shall|have|has)"
_OPENS_QUESTION = (
    rf"{_LEAD_IN}(?:{WH_WORD}(?:'s| (?:(?!(?:i|we|you) )\w+ )?{_AUXILIARY}| to)\b"
    rf"|(?!do (?:it|that|this)){_AUXILIARY}(?:n't)? (?:i|you|we|it|there|this|that|my)\b"
    r"|should \w+ \w|soll ich\b|i wonder\b|any idea\b)|\W{0,9}¿"
)
_ENDS_QUESTION = (
    r"[?？؟][^\w?？؟]{0,9}$|(?:[吗嗎]|你呢|ですか|ますか)\W{0,9}$|(?<![不])([是要该会对])不\1|是否|为什么"
    r"|(?<![管论不])(?:怎么|怎样|如何)"
)
_CHECKS = (
    rf"(?!{WH_WORD})\W?(?:[a-zà-ÿ]+|\w{{1,3}}|{_AUXILIARY}(?:n['’]t)? \w+(?: not)?"
    r"|.{0,20}\b(?:right|true|correct|wahr|remember|think|know))\W{0,9}$"
)
"""A question that only asks whether the rest of its sentence is so."""
_POLITELY = rf"{_LEAD_IN}(?:can|could|would|will) (?:you|we) (?:please )?|.{{0,12}}(?:能|可以)"
_MANNER = r"(?:use|keep|reply|answer|call me|speak|avoid|be)\b"
_FIRST_PERSON = r"\b(?:i|im|we|my|our|ich|je|soy|я)\b|(?<![帮给幫給诉])我|私"
_OPENS_FIRST_PERSON = rf"{_LEAD_IN}(?:(?:since|as|because) )?(?:{_FIRST_PERSON})|as an? "
_CLAUSE_BREAK = r"[,;]\s+|[，；]|\s[-–—]\s|\s(?=so\s)"
_NEXT_STATEMENT = r"(?i)[,;] (?:and |und )?(?=(?:i|we|my|our|ich)\b)|[，；](?=我)"
_FETCHING = r"\b(?:find|search|fetch|open|browse|visit|download|show|tell|compare)\b|查|找|打开|读"
_AT_HAND = rf"\b(?:this|that|it|these|those|them|whether)\b|{DOCUMENT}|://|[这這]|一下"


def own_sentences(text: str) -> list[Span]:
    """The sentences of a user's message, less any with pasted text other than after a colon."""
    others, own = sorted(pasted(text), reverse=True), []
    for start, end in sentences(text):
        while others and others[-1][1] <= start:
            others.pop()
        if not others or end <= others[-1][0]:
            own.append((start, end))
        elif (lead := text[start : others[-1][0]].rstrip()).endswith((":", "：")):
            own.append((start, start + len(lead)))
    return own


def stated(text: str, sentence: Span) -> Span | None:
    """What a sentence asserts or orders: all of it, a clause beside its question, or nothing."""
    start, end = sentence
    if opens(TAKEN_BACK, text[end : end + 40].partition("\n")[0]):
        return None
    part = _stated_part(text[start:end])
    return part and (start + part[0], start + part[1])


def listed_statements(sentence: str) -> tuple[str, list[str]]:
    """A lead-in, if any, and the statements that follow it: "About me: I cycle, I keep bees"."""
    lead_in, colon, rest = sentence.rpartition(": ")
    parts = re.split(_NEXT_STATEMENT, rest)
    # In "On holiday, I drink wine" the first part is no statement, and limits the second.
    if is_qualified(sentence) or not opens(rf"{_LEAD_IN}(?:(?:i|we|ich)\b|我|my .* is\b)", rest):
        return "", [sentence]
    return lead_in + colon, parts


def only_asks(sentence: str) -> bool:
    """Whether it is a question or a passing task, and states nothing."""
    return _stated_part(sentence) is None


def is_question(sentence: str) -> bool:
    return has(_ENDS_QUESTION, sentence) or opens(_OPENS_QUESTION, sentence)


def is_first_person(sentence: str) -> bool:
    return has(_FIRST_PERSON, sentence)


def is_list_item(sentence: str) -> bool:
    return opens(r"(?:[-*•]|\d{1,2}[.)])\s", sentence)


def list_heading(text: str, item: Span) -> Span | None:
    """The line that a list item depends on, such as "Never do these:" or "Things to avoid"."""
    for span in reversed([span for span in sentences(text) if span[0] <= item[0]]):
        if not is_list_item(text[slice(*span)]):
            return span if span[0] < item[0] and text[span[1] - 1] not in ".!?。！？" else None
    return None


def _stated_part(sentence: str) -> Span | None:
    whole = 0, len(sentence)
    if not is_question(sentence):
        return None if _is_task(sentence) else whole
    if opens(_POLITELY, sentence) and (
        has(LASTING, sentence) or opens(f"(?:{_POLITELY}){_MANNER}", sentence)
    ):
        return whole
    breaks = [each.span() for each in re.finditer(_CLAUSE_BREAK, sentence)]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), whole[1]]
    parts = [sentence[start:end] for start, end in zip(starts, ends, strict=True)]
    asking = next((n for n, part in enumerate(parts) if is_question(part)), len(parts) - 1)
    # "I'm allergic, right?" and "If I were allergic, what then?" state nothing.
    only_checks = opens(_CHECKS, parts[asking])
    for first, last in ((0, asking - 1), (asking + 1, len(parts) - 1)):
        if first > last or only_checks:
            continue
        # In "Send it there, is that wise?" the question is about the other clause.
        stands_apart = first == 0 and not has(
            rf"{_AT_HAND}|\b(?:das|ça|eso)\b|靠谱|行吗", parts[asking]
        )
        if opens(_OPENS_FIRST_PERSON, parts[first]) or (
            stands_apart and len(words(parts[0])) > 1 and not has_address(parts[0])
        ):
            statement = sentence[starts[first] : ends[last]].rstrip("?？")
            if not is_qualified(statement):
                return starts[first], starts[first] + len(statement)
    return None


def _is_task(sentence: str) -> bool:
    """Whether it only asks for something to be read or looked up now."""
    return (
        opens(f"{_LEAD_IN}(?:请|請)?(?:[帮幫]我)?(?:{READING}|{_FETCHING})", sentence)
        and has(_AT_HAND, sentence)
        and not (is_first_person(sentence) or has(LASTING, sentence))
    )
