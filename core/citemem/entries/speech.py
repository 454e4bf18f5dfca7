"""What a sentence does: it states, asks, sets a task, agrees, declines, or asks to remember."""

import re
from typing import Literal

from citemem.entries.clauses import words
from citemem.entries.pasted import DOCUMENT, READING, pasted
from citemem.entries.restating import is_qualified
from citemem.index.claims import is_negated
from citemem.text.sentences import Span, sentences

Stance = Literal["agrees", "declines", "remember", "answers"]

_LEAD_IN = r"\W*(?:(?:and|but|so|ok|okay|also|hi|hey|please|now|then|btw)\W+){0,3}"
_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|can|could|will|would|should|shall|have|has)"
_WH = r"(?:what|which|who|where|when|why|how)"
_OPENS_QUESTION = (
    rf"{_LEAD_IN}(?:{_WH}(?:'s| (?:\w+ )?{_AUXILIARY}| to)\b"
    rf"|(?!do (?:it|that|this)){_AUXILIARY}(?:n't)? (?:i|you|we|it|there|this|that|my)\b"
    r"|i wonder\b|any idea\b)|\W*¿"
)
_ENDS_QUESTION = r"[?？؟][\W_]*$|(?:[吗嗎呢]|ですか|ますか)\W*$|是不是|是否|怎么|如何|为什么"
_POLITE_REQUEST = (
    rf"{_LEAD_IN}(?:can|could|would|will) (?:you|we)\b|.{{0,12}}(?:能不能|可不可以|能|可以)"
)
_LASTING = (
    r"\b(?:always|never|remember|from now on|in (?:the )?future|going forward|every|whenever|stop"
    r"|default|not|call me|keep in mind)\b|以后|今后|总是|每次|记住|不要|默认"
)
_FIRST_PERSON = r"\b(?:i|im|we|my|our|ich|je|soy|я)\b|(?<![帮给幫給诉])我|私"
_FETCHING = r"\b(?:find|search|fetch|open|browse|visit|download|show|tell|compare)\b|查|找|打开|读"

_YES = (
    r"yes|yeah|yep|yup|sure|correct|exactly|absolutely|definitely|indeed|agreed|of course"
    r"|please do|go ahead|do (?:it|that)|sounds good|that'?s (?:right|correct|it|the one)"
    r"|i (?:do|am)|ja|genau|oui|d'accord|s[ií]|sì|claro|sim|tak|evet|да|はい|네|예|نعم|हाँ|👍"
    r"|是的?|[对對]的?|[没沒](?:问题|問題|错|錯)|可以|当然|确认"
)
_WEAK_YES = r"ok|okay|right|alright|fine|great|perfect|好的?|好啊|行|嗯+"
"""These also open a new subject, as in "OK, next page"."""
_NO = r"no|nope|nah|never|not really|i don'?t|nein|non|não|нет|いいえ|不\w?|[没沒]有"
_COURTESY = r"please|thanks|thank you|gerne|bitte|merci|por favor|谢谢|吧"
_PLEASANTRY = (
    r"good|morning|evening|nice|cool|looks|works|worked|done|hello|a lot|much|you know|continue"
    r"|go on|继续|你好"
)
_KEEP = (
    r"\b(?:remember|record|lesson|note|memory-\d+|write \w+ down|correct|wrong|from now on|always"
    r"|never|next time|in (?:the )?future)\b|记住|记下|记录|经验|教训|更正|以后|下次"
)
_POINTED = r"(?:that|this|it|these|those|them)"
_KEEP_THAT = (
    rf"\b(?:remember|save|note|store|record|keep|memori[sz]e|(?:note|lesson) of|write) (?:all )?"
    rf"(?:{_POINTED}(?: (?:one|finding|fix|lesson|down|in mind|too))?"
    r"|what you (?:just )?(?:said|found))"
    r"(?=\s*(?:[,.!?]|$|for\b|as\b|please\b|in memory\b))"
    r"|(?:记住|記住|记下来?|记一下|保存)(?:这一?[点个条些]|它)?[吧了吗]?(?=[，。！？,.!?]|$)"
    r"|merk dir das"
)
_MAKE_IT_USUAL = (
    rf"\b{_POINTED}\b.{{0,20}}\b(?:default|preferred|favou?rite|usual|right|correct)\b"
    r"|[这它].{0,8}(?:默认|对吗)"
)
_OPEN_QUESTION = (
    rf"\b(?:{_WH}|any|or|welche\w?|wie|wo|oder|quel\w{{0,3}}|où|ou|qué|cuál|dónde)\b"
    r"|什么|哪|几|多[大少久]|谁|还是|怎么|何|どの|どちら"
)
_TAKEN_BACK = r"\W*(?:just |only |i'?m )?(?:kidding|joking|not really|scratch that|jk)\b|开玩笑"
_LIST_ITEM = r"(?:[-*•]|\d{1,2}[.)])\s"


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


def statements(text: str) -> list[Span]:
    """What a user's message asserts or orders: no pasted text, question or passing task."""
    own, found = own_sentences(text), []
    for position, (start, end) in enumerate(own):
        following = text[slice(*own[position + 1])] if position + 1 < len(own) else ""
        length = _stated_length(text[start:end])
        if length and not _matches(_TAKEN_BACK, following):
            found.append((start, start + length))
    return found


def list_heading(text: str, item: Span) -> Span | None:
    """The line that a list item depends on, such as "Never do these:"."""
    for span in reversed([span for span in sentences(text) if span[0] <= item[0]]):
        if not is_list_item(text[slice(*span)]):
            return span if span[0] < item[0] and text[span[1] - 1] in ":：" else None
    return None


def only_asks(sentence: str) -> bool:
    """Whether it is a question or a passing task, and states nothing."""
    return not _stated_length(sentence)


def is_list_item(sentence: str) -> bool:
    return _matches(_LIST_ITEM, sentence)


def is_question(sentence: str) -> bool:
    return _has(_ENDS_QUESTION, sentence) or _matches(_OPENS_QUESTION, sentence)


def is_open_question(question: str) -> bool:
    """Whether it asks for more than a yes or a no."""
    return _has(_OPEN_QUESTION, question)


def points_back(question: str) -> bool:
    """Whether it offers to keep what was said just before it: "Shall I remember that?"."""
    return _has(_KEEP_THAT, question) or _has(_MAKE_IT_USUAL, question)


def is_first_person(sentence: str) -> bool:
    return _has(_FIRST_PERSON, sentence)


def is_about_speaker(sentence: str) -> bool:
    return _has(r"\b(?:i|my)\b|我(?!们)", sentence)


def is_courtesy(sentence: str) -> bool:
    """Whether it only thanks or acknowledges, and so could be found behind any claim."""
    return not words(
        re.sub(rf"(?i)(?<![a-z])(?:{_YES}|{_WEAK_YES}|{_PLEASANTRY})(?![a-z])", " ", sentence)
    )


def objects(sentence: str) -> bool:
    """Whether a sentence takes back some of the "yes" before it."""
    return _matches(
        rf"{_TAKEN_BACK}|\W*(?:but|wait|except|no\b|not\b|actually|不过|但|等等)", sentence
    )


def asks_to_keep(sentence: str) -> bool:
    """Whether it asks for something to be remembered or corrected, or sets a lasting rule."""
    return _has(_KEEP, sentence)


def stance(reply: str) -> Stance | None:
    """How a user's sentence responds to what the assistant said before it."""
    reply = reply.replace("’", "'")
    opening, *others = re.split(r"[,.!;，。！]|\s[-–—]\s", reply, maxsplit=1)
    rest = re.sub(rf"(?i)(?<![a-z])(?:{_YES}|{_COURTESY})(?![a-z])", " ", "".join(others))
    if _is_only(_NO, opening):
        return "declines"
    if _has(_KEEP_THAT, reply) and not (is_negated(re.sub(_YES, "", reply)) or is_qualified(reply)):
        return "remember" if _stated_length(reply) else None
    if is_question(reply):
        return None
    if _is_only(_YES, opening) or (_is_only(f"{_YES}|{_WEAK_YES}", opening) and not words(rest)):
        return None if is_negated(rest) else "agrees"
    is_short = len(reply.split()) <= 6 and len(words(reply)) <= 8
    return "answers" if is_short and words(reply) and not _is_task(reply) else None


def _stated_length(sentence: str) -> int:
    """How much of the sentence is a statement: all, none, or the part before it turns to ask."""
    if not is_question(sentence):
        return 0 if _is_task(sentence) else len(sentence)
    if _matches(_POLITE_REQUEST, sentence) and _has(_LASTING, sentence):
        return len(sentence)
    if _matches(_OPENS_QUESTION, sentence):
        return 0
    breaks = list(re.finditer(r"[,;]\s|[，；]|\s[-–—]\s", sentence))
    asking = [each for each in breaks if _matches(_OPENS_QUESTION, sentence[each.end() :])]
    if not (turn := asking[:1] or breaks[-1:]):
        return 0
    lead, question = sentence[: turn[0].start()], sentence[turn[0].end() :]
    only_checks = len(words(question)) <= 2 and not _has(rf"\b{_WH}\b|\b(?:can|any)\b", question)
    if only_checks or is_qualified(lead) or is_question(lead) or not is_first_person(lead):
        return 0  # "I'm allergic, right?" and "If I were allergic, what then?" state nothing
    return len(lead)


def _is_task(sentence: str) -> bool:
    """Whether it only asks for something to be read or looked up now."""
    return (
        _matches(f"{_LEAD_IN}(?:请|請)?(?:[帮幫]我)?(?:{READING}|{_FETCHING})", sentence)
        and _has(rf"\b{_POINTED}\b|{DOCUMENT}|://|[这這]|一下", sentence)
        and not (is_first_person(sentence) or _has(_LASTING, sentence))
    )


def _is_only(pattern: str, clause: str) -> bool:
    """Whether the clause is nothing but such words, and perhaps a "please"."""
    return bool(
        re.fullmatch(rf"(?i)\s*(?:{pattern})(?:\s*(?:{pattern}|{_COURTESY})){{0,3}}\W*", clause)
    )


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def _matches(pattern: str, text: str) -> bool:
    return re.match(pattern, text, re.IGNORECASE) is not None
