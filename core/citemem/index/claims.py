"""What a claim is about: its content words, and whether it is negated."""

import re

from citemem.index.terms import content_terms, is_character

NEGATION = (
    r"\b(?:not|no|never|none|nor|neither|nothing|without|cannot|dislikes?|hates?|\w+n['’]t"
    r"|(?:do|does|did|is|are|was|were|has|have|ca|wo|would|could|should)nt"
    r"|non(?=-)|nicht|nie|niemals|kein\w{0,2}|ohne|pas|jamais|sans|nunca|não|niet|geen|inte|не|нет|không)\b"
    r"|不(?![错錯仅僅但管]|[过過](?!敏))|[没沒]有?"
    r"|(?<![特区區分类類级級性个個告识識])[别別](?![人的墅])"
    r"|[无無](?![论論线線锡])|勿|讨厌|討厭|ません|ない"
)
"""A pattern for the words that turn a claim into its opposite."""

_FRAMING = (
    r"\b(?:users?|prefer\w*|likes?|loves?|wants?|uses?|named|called|always|please"
    r"|remember|forget)\b|用户|用戶|ユーザー|喜欢|喜歡|偏好|希望|记住|記住|忘记|忘記|忘掉|请|請"
)
_SHARED_STEM = 5


def content_words(text: str) -> set[str]:
    """The text's search terms, less negations and words that only frame a claim, as "prefers"."""
    return content_terms(re.sub(f"{NEGATION}|{_FRAMING}", " ", text, flags=re.IGNORECASE))


def is_negated(text: str) -> bool:
    return re.search(NEGATION, text, re.IGNORECASE) is not None


def shared_words(text: str, other: str) -> set[str]:
    """The content words of `text` that `other` has too, if only in part: "allergy", "allergic"."""
    theirs = content_words(other)
    stems = {word[:_SHARED_STEM] for word in theirs if word.isalpha()}
    return {
        word
        for word in content_words(text)
        if word in theirs or (word.isalpha() and word[:_SHARED_STEM] in stems)
    }


def related(text: str, other: str) -> bool:
    """Whether two texts have a subject in common. One Chinese character is too little to tell."""
    shared = shared_words(text, other)
    return len(shared) > 1 or not all(map(is_character, shared))
