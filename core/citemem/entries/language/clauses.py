"""A sentence as clauses of comparable words.

Search terms are too coarse for this: they take "lived" for "lives", and drop "not" and "from".
A word that is in no list here is content, so an unknown language can only fail to match.
"""

import re
import unicodedata
from typing import Literal, NamedTuple

from citemem.index.claims import NEGATION

NOT = "¬"
"""Stands for any negation, and is put before every other word of a negated clause."""

Verb = Literal["prefers", "likes", "wants", "uses", "has", "is", ""]

_UNSPACED = "\u0e01-\u0eff\u3040-\u30ff\u3400-\u9fff"
_BOUNDARY = re.compile(
    r"[,;:.!?](?=\s|$)|[，；：、。！？()（）\n—]|\s[-–]+\s"
    r"|(?=\b(?:and|but|so|because|if|when|unless)\b)|(?=但|所以|因为)",
    re.IGNORECASE,
)
_WORD = re.compile(
    rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])\w|(?<=\w)[.@/:,](?=[a-z0-9]))+|[^\s.,;:!?'\"“”‘’*`#…-]"
)
"""A word, a whole address or number, or any other single character: a symbol can say something."""

_INTERJECTION = re.compile(r"(?i)^\W{0,9}(?:no|nope|yes|yeah|ok|okay|ugh|sorry),")
_FILLER = re.compile(
    r"\b(?:by the way|for the record|so you know|from now on|going forward"
    r"|(?:can|could) you|(?:remember|note|keep in mind)(?: that)?|let's|btw|fyi|oh|well|hi|hey"
    r"|also|please|pls|thanks|thank you|lol|actually|really|obviously"
    r"|very|just|quite|severely|strongly|definitely|currently|now|at all|the user|user)\b"
    r"|顺便说一下|从现在起|以后|今后|记住|用户|用戶|非常|特别|现在|目前|谢谢|[请請很]|(?<!不)要(?=去)"
)
_SAME = {
    r"\b(?:can'?t|cannot) stand\b": "hate",
    r"(?:'ve|\bhave|\bhas) got\b|(?:^|(?<=\bi )|(?<=not )|(?<=n't ))owns?\b|患有": " have ",
    r"^(?:always )?(?:give|call) me\b": "i want",
    r"\bm[uo]m\b": "mother",
    r"\bdad\b": "father",
    r"\bfavou?rite\b": "preferred",
    r"\beach\b": "every",
    r"\bkiwi ?fruit\b": "kiwi",
}
"""Other ways to say the same thing."""
_VERBS: dict[Verb, re.Pattern[str]] = {
    "prefers": re.compile(r"(?:\bwould |'d )?\bprefers?\b|偏好"),
    "wants": re.compile(r"(?:\bwould |'d )(?:like|love)\b|\b(?:wants?|needs?)\b|希望|想要"),
    "likes": re.compile(r"\b(?:(?:dis)?likes?|loves?|hates?|enjoys?)\b|喜欢|喜歡|讨厌|討厭"),
    "uses": re.compile(r"\b(?:uses?|using)\b|使用|用"),
    "has": re.compile(r"\b(?:have|has|ive)\b|'ve\b|有"),
    "is": re.compile(r"\b(?:am|is|are|be|im)\b|'(?:m|re)\b|是"),
}
ADVERBS = frozenset({"alway", "usually", "mostly", "normally", "still"})
"""Those that a statement holds without, in the form that `words` gives."""
_GRAMMAR = frozenset(
    str.split("""
    a an the i me my we us our their it its that this s do does and but so since
    to of in on at as named called 我 们 們 的 了 也 都 就 啊 吧 呢 吗 嗎
""")
)
_SPEAKER = re.compile(r"\W{0,9}(?:(?:and|but|so|because|since) )?(?:(?:i|im|we)\b|我(?!的))")
_SUBJECT = re.compile(
    r"\W{0,9}(?:(?:(?:and|but) )?(?:i|im|we|my|our)\b|(?:so|because|and s?he)\b"
    r"|(?:但是?)?我|所以|因为|帮我)"
)
_JOINED = re.compile(r"\W{0,9}(?:(?:and|but|so|because)\b|但|所以|因为)")
_RESTRICTS = re.compile(
    r"\W{0,9}(?:(?:but|or|only|mostly|though|while|during|on|at|in|for)\b|[但只])"
)
_WHEN_OR_WHERE = re.compile(r" (?:in|on|at) ")
_LONGEST_CLAUSE = 300
_INTENDS = re.compile(r"\b(?:to|will|would|should|could|may|must)\b|'(?:ll|d)\b|[想要会]|打算")


class Clause(NamedTuple):
    words: list[str]
    """Its content, in order."""
    verb: Verb
    """The kind of verb that frames it, which is not among its words."""
    has_subject: bool
    about_speaker: bool
    """Whether its subject is "I" or "we"."""
    joined: bool
    """Whether it starts with a conjunction."""
    restricts: bool
    """Whether it limits the clause before it, as "but only on Fridays" does."""
    intends: bool
    """Whether it may reach into the next clause, as "I plan to quit" does into "and travel"."""
    verb_leads: bool
    """Whether no content comes before that verb: "I like Anna", but not "Anna likes tea"."""
    circumstances: list[int]
    """Where in `words` each phrase starts that says when or where, as "in June" does."""

    @property
    def negated(self) -> bool:
        return NOT in self.words


def clauses(text: str) -> list[Clause]:
    """The clauses that have any content."""
    parts = _BOUNDARY.split(_INTERJECTION.sub("", text))
    return [clause for part in parts if (clause := _clause(part)).words]


def words(text: str) -> list[str]:
    return [word for clause in clauses(text) for word in clause.words]


def _clause(text: str) -> Clause:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    text = " ".join(_FILLER.sub(" ", text).split())
    for pattern, plain in _SAME.items():
        text = re.sub(pattern, plain, text).strip()
    verb: Verb = next((kind for kind, pattern in _VERBS.items() if pattern.search(text)), "")
    content = _content(text)
    if NOT in content:
        content = [word if word == NOT else NOT + word for word in content]
    before_verb = _content(_VERBS[verb].split(text)[0]) if verb else []
    places = _WHEN_OR_WHERE.finditer(text, endpos=_LONGEST_CLAUSE)
    about_speaker = bool(_SPEAKER.match(text))
    return Clause(
        content,
        verb,
        has_subject=about_speaker or bool(_SUBJECT.match(text)),
        about_speaker=about_speaker,
        joined=bool(_JOINED.match(text)),
        restricts=bool(_RESTRICTS.match(text)),
        intends=bool(_INTENDS.search(text)),
        verb_leads=set(before_verb) <= {NOT, *ADVERBS},
        circumstances=[len(_content(text[: at.start()])) for at in places],
    )


def _content(text: str) -> list[str]:
    text = re.sub(NEGATION, f" {NOT} ", text)
    for pattern in _VERBS.values():
        text = pattern.sub(" ", text)
    return [_singular(word) for word in _WORD.findall(text) if word not in _GRAMMAR]


def _singular(word: str) -> str:
    """Makes "flies" and "fly" one word. Other endings are kept, since they carry the tense."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=[xo])es$|(?<!s)s$", "", re.sub("ies$", "y", word))
