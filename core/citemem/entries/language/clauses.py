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

Verb = Literal["prefers", "likes", "wants", "uses", "is", ""]

_UNSPACED = "\u0e01-\u0eff\u3040-\u30ff\u3400-\u9fff"
_BOUNDARY = re.compile(
    r"[,;:.!?](?=\s|$)|[，；：、。！？()（）\n—]|\s[-–]+\s"
    r"|(?=\b(?:and|but|so|because)\b)|(?=但|所以|因为)",
    re.IGNORECASE,
)
_WORD = re.compile(
    rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])\w|(?<=\w)[.@/:,](?=[a-z0-9]))+|[^\s.,;:!?'\"“”‘’*`#…-]"
)
"""A word, a whole address or number, or any other single character: a symbol can say something."""

_FILLER = re.compile(
    r"\b(?:by the way|for the record|from now on|going forward"
    r"|(?:(?:can|could) you )?(?:remember|note|keep in mind)"
    r"(?: that)?|let's|btw|fyi|oh|well|hi|hey|also|please|pls|thanks|thank you|lol|actually|really"
    r"|very|just|quite|severely|strongly|definitely|currently|now|at all|the user|user)\b"
    r"|顺便说一下|从现在起|以后|今后|记住|用户|用戶|非常|特别|现在|目前|谢谢|[请請很]"
)
_VERBS: dict[Verb, re.Pattern[str]] = {
    "prefers": re.compile(r"(?:\bwould |'d )?\b(?:prefers?|preferred|favou?rite)\b|偏好"),
    "wants": re.compile(r"(?:\bwould |'d )(?:like|love)\b|\b(?:wants?|needs?)\b|希望|想要"),
    "likes": re.compile(r"\b(?:(?:dis)?likes?|loves?|hates?|enjoys?)\b|喜欢|喜歡|讨厌|討厭"),
    "uses": re.compile(r"\b(?:uses?|using)\b|使用|用"),
    "is": re.compile(r"\b(?:am|is|are|be|have|has|im|ive)\b|'(?:m|re|ve)\b|[是有]"),
}
_GRAMMAR = frozenset(
    str.split("""
    a an the i me my we us our their it its that this s do does and but so since
    to of in on at as named called 我 们 們 的 了 也 都 就 啊 吧 呢 吗 嗎
""")
)
_SPEAKER = re.compile(r"\W{0,9}(?:(?:and|but|so|because|since) )?(?:(?:i|im|we)\b|我(?!的))")
_SUBJECT = re.compile(
    r"\W{0,9}(?:(?:(?:and|but) )?(?:i|im|we|my|our)\b|(?:so|because)\b|(?:但是?)?我|所以|因为|帮我)"
)
_JOINED = re.compile(r"\W{0,9}(?:(?:and|but|so|because)\b|但|所以|因为)")
_RESTRICTS = re.compile(r"\W{0,9}(?:but|or|only)\b|\W{0,9}[但只]")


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

    @property
    def negated(self) -> bool:
        return NOT in self.words


def clauses(text: str) -> list[Clause]:
    """The clauses that have any content."""
    return [clause for part in _BOUNDARY.split(text) if (clause := _clause(part)).words]


def words(text: str) -> list[str]:
    return [word for clause in clauses(text) for word in clause.words]


def _clause(text: str) -> Clause:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    text = " ".join(_FILLER.sub(" ", text).split())
    verb: Verb = next((kind for kind, pattern in _VERBS.items() if pattern.search(text)), "")
    bare = re.sub(NEGATION, f" {NOT} ", text)
    for pattern in _VERBS.values():
        bare = pattern.sub(" ", bare)
    content = [_singular(word) for word in _WORD.findall(bare) if word not in _GRAMMAR]
    if NOT in content:
        content = [word if word == NOT else NOT + word for word in content]
    opening = [bool(pattern.match(text)) for pattern in (_SUBJECT, _SPEAKER, _JOINED, _RESTRICTS)]
    has_subject, about_speaker, joined, restricts = opening
    return Clause(content, verb, has_subject or about_speaker, about_speaker, joined, restricts)


def _singular(word: str) -> str:
    """Makes "flies" and "fly" one word. Other endings are kept, since they carry the tense."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=[xo])es$|(?<!s)s$", "", re.sub("ies$", "y", word))
