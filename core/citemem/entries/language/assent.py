"""How a user responds to the assistant, and how much of its message the response covers."""

import re
from typing import Literal

from citemem.entries.language import speech
from citemem.entries.language.clauses import NOT, words
from citemem.entries.language.pasted import has_address
from citemem.entries.language.restating import is_qualified
from citemem.index.claims import is_negated, shared_words
from citemem.text.patterns import has, opens
from citemem.text.sentences import Span, sentences

Stance = Literal["agrees", "declines", "remember", "answers"]

_YES = (
    r"yes|yeah|yep|yup|sure|correct|exactly|absolutely|definitely|indeed|agreed|of course"
    r"|please do|go ahead|do (?:it|that)|sounds good|that'?s (?:right|correct|it|the one)"
    r"|y|please|go for it|sure thing|(?:that )?works for me|就这样|要|需要"
    r"|i (?:do|am)|ja|genau|oui|d'accord|s[ií]|sì|claro|sim|tak|evet|да|はい|네|예|نعم|हाँ|👍"
    r"|是的?|[对對]的?|[没沒](?:问题|問題|错|錯)|可以|当然|确认"
)
_WEAK_YES = r"ok|okay|right|alright|fine|great|perfect|好的?|好啊|行|嗯+"
"""These also open a new subject, as in "OK, next page"."""
_NO = r"no|nope|nah|none|never|not really|i don'?t|nein|non|não|нет|いいえ|不\w?|[没沒]有"
_PLEASE = r"please|thanks|thank you|gerne|bitte|merci|por favor|谢谢|[吧啊呀的]"
_PLEASANTRY = (
    r"good|morning|evening|nice|cool|looks|works|worked|done|hello|a lot|much|you know|continue"
    r"|go on|hm+|maybe|dunno|idea|继续|你好"
)
_NO_ANSWER = (
    rf"\W{{0,9}}(?:{speech.WH_WORD}|stop|cancel|wait|skip|later|help|hm+|huh)\b|算了|等等|停"
)
_THAT = r"(?:that|this|it|these|those|them)"
_USUAL = r"(?:default|preferred|preference|favou?rite|usual|lesson|note|rule)"
_KEEP_THAT = (
    rf"\b(?:remember|save(?! it\W*$)|note|store|record|memori[sz]e|(?:note|lesson) of"
    r"|(?:keep|write)(?= \w+ (?:in mind|down))) "
    rf"(?:all )?(?:{_THAT}(?: (?:one|finding|fix|lesson|down|in mind|too))?"
    r"|what you (?:just )?(?:said|found))(?=\s*(?:[,.!?]|$|for (?!later)|please\b|in memory\b))"
    rf"|\b(?:make|set|use|save|record|treat|should) {_THAT} (?:as |be )?(?:\w+ )?{_USUAL}\b"
    r"|(?:记住|記住|记下来?|记一下|保存)(?:这一?[点个条些]|它)?[吧了吗]?(?=[，。！？,.!?]|$)"
    r"|[这它].{0,8}默认|merk dir das"
)
_IS_THAT_RIGHT = r"\bis (?:that|this) (?:right|correct)\b|^对吗"
_OPEN_QUESTION = (
    rf"\b(?:{speech.WH_WORD}|any|or|welche\w?|wie|wo|oder|quel\w{{0,3}}|où|ou|qué|cuál|dónde)\b"
    r"|(?:^|and |know |tell me )your\b|什么|哪|几|多[大少久]|谁|还是|怎么|何|どの|どちら"
)
_PREMISE = (
    r"(?i).*[,;，] ?(?:so )?"
    r"(?=(?:shall|should|can|may) i\b|(?:do you )?want\b|would you\b|需?要我)"
)
"""What leads up to an offer. "Yes" to "Since you like X, shall I order?" signs only the offer."""
_INVITES = r"\b(?:let me know|tell me|if you(?:'d)? (?:like|want|wish))\b|请告诉我"
_MOST_ANSWER_WORDS = 8
_MOST_QUESTION_WORDS = 12
_MOST_REMEMBERED_CHARS = 400
_QUESTION_WITHIN = 3
"""A question is still open if it is among so many of the message's last sentences."""


def stance_of(text: str, sentence: Span) -> Stance | None:
    """How a sentence of the user's message responds to the assistant, if it does."""
    start, end = sentence
    reply, following = text[start:end].replace("’", "'"), text[end : end + 40]
    objects = opens(
        rf"{speech.TAKEN_BACK}|\W{{0,9}}(?:but|wait|except|not?\b|actually|不过|但|等等)", following
    )
    if keep := re.search(_KEEP_THAT, reply, re.IGNORECASE):
        before = text[: start + keep.start()]
        # In "I'm vegan, remember that", what is to be remembered is the user's.
        states = len(words(before)) > 4 or has(rf"\b(?:i|my)\b|我|{speech.LASTING}", before)
        has_own_subject = states and not has(r"\b(?:that|this)\W*(?:please )?$", before)
        refuses = objects or is_negated(_without(_YES, reply)) or is_qualified(reply)
        refuses = refuses or has(r"\bdo you\b", reply)
        if not (has_own_subject or refuses):
            return "remember"
    if text[:start].strip() or speech.is_question(reply):
        return None
    opening, *others = re.split(
        r"(?i)[,.!;，。！]|\s[-–—]\s|(?:(?<=^yes)|(?<=^yeah))\s", reply, maxsplit=1
    )
    rest = _without(f"{_YES}|{_PLEASE}", "".join(others))
    if _is_only(_NO, opening):
        return "declines"
    if _is_only(_YES, opening) or (_is_only(f"{_YES}|{_WEAK_YES}", opening) and not words(rest)):
        return None if objects or is_negated(rest) else "agrees"
    is_short = len(words(reply)) <= _MOST_ANSWER_WORDS and len(reply.split()) <= 6
    evades = is_negated(reply) or opens(_NO_ANSWER, reply) or speech.only_asks(reply)
    return "answers" if is_short and not evades else None


def covered(text: str, stance: Stance, claim: str) -> Span | None:
    """What a response is about, in the assistant's message. A "yes" does not sign it all."""
    spans = sentences(text)
    if stance == "remember":
        return _most_like(claim, text, spans)
    prose = [span for span in spans if not speech.is_list_item(text[slice(*span)])]
    last = prose[-_QUESTION_WITHIN:]
    asking = [span for span in last if speech.is_question(text[slice(*span)])]
    asking = asking or [span for span in last[-1:] if has(_INVITES, text[slice(*span)])]
    if not asking:
        return None
    start, end = asking[-1]
    question = text[start:end]
    if stance == "answers":
        if lead_in := re.match(rf"(?i).*, (?={speech.WH_WORD}\b)", question):
            start, question = start + lead_in.end(), question[lead_in.end() :]
        is_plain = len(words(question)) <= _MOST_QUESTION_WORDS and not has_address(question)
        return (start, end) if is_plain and has(_OPEN_QUESTION, question) else None
    if stance == "declines":  # only "Do you drive?" says something when it is declined
        about_user = opens(r"(?:do|are|have) you (?!want|wish|need)|[你您](?![要想需])", question)
        return (start, end) if about_user and is_negated(claim) else None
    if has(r"\bor\b(?! not)|还是", question):
        return None
    if has(f"{_KEEP_THAT}|{_IS_THAT_RIGHT}", question):
        start = _pointed_at(text, spans[: spans.index((start, end))], start)
    elif premise := re.match(_PREMISE, question):
        start += premise.end()
    return start, end


def asks_to_keep_that(text: str) -> bool:
    return has(_KEEP_THAT, text)


def is_courtesy(text: str) -> bool:
    """Whether it only thanks, agrees or declines, and so could be found behind any claim."""
    rest = _without(f"{_YES}|{_WEAK_YES}|{_PLEASANTRY}", text)
    return not set(words(rest)) - {NOT}


def _pointed_at(text: str, earlier: list[Span], start: int) -> int:
    """Where the "that" of "Shall I remember that?" starts: the sentence or the list before it."""
    for span in reversed(earlier):
        is_item = speech.is_list_item(text[slice(*span)])
        if is_item or span == earlier[-1]:
            start = span[0]
        if not is_item:
            break
    return start


def _most_like(claim: str, text: str, spans: list[Span]) -> Span | None:
    """The sentence most like the claim, with the neighbours that are like it too."""
    shared = [len(shared_words(claim, text[slice(*span)])) for span in spans]
    if not any(shared):
        return None

    def fits(first: int, last: int) -> bool:
        return spans[last][1] - spans[first][0] <= _MOST_REMEMBERED_CHARS

    first = last = shared.index(max(shared))
    while first > 0 and shared[first - 1] and fits(first - 1, last):
        first -= 1
    while last + 1 < len(spans) and shared[last + 1] and fits(first, last + 1):
        last += 1
    return spans[first][0], spans[last][1]


def _is_only(pattern: str, clause: str) -> bool:
    """Whether the clause is nothing but such words, and perhaps a "please"."""
    return opens(rf"\s*(?:{pattern})(?:\s*(?:{pattern}|{_PLEASE})){{0,3}}\W{{0,9}}$", clause)


def _without(pattern: str, text: str) -> str:
    return re.sub(rf"(?i)(?<![a-z])(?:{pattern})(?![a-z])", " ", text)
