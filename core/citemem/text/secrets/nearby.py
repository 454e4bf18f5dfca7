"""Secrets that stand near a label, in a sentence or a layout of any kind.

Nothing ties such a value to the label, so it must look unmistakably like a secret, and must not be
given to some other name.
"""

import re
from itertools import islice

from citemem.text.secrets.labels import Announces, Label
from citemem.text.secrets.values import JUDGED, Span, compiled, is_chosen, is_generated, remembered

_MOST_WORDS = 12
"""How many long words on each side of a label are looked at."""
_IN_WORD = r"[!\#-&*+\-./0-9=?-Z^_a-z~]"
_WORD = rf"{_IN_WORD}{_IN_WORD}{{5,}}+"  # `re` skips quickly to a first character that stands alone
_SAME_SENTENCE = r"(?:[^\n.!?。\\]|[.!?](?![\s\"']\s|\s)|\\(?!n)){0,120}+\S*"
_VALUE_IS_THE = r"""["'`]?\ (?:is|was|as|for)\ (?:the|my|our|your|a)\ (?:\w+\ ){0,2}"""
_LATER_LINES = r"[^\n]{0,100}+((?:\n\s*+[^\n]{1,300}+){1,3})"
_GIVEN_TO = r"""(?:(?<![\w-])(-{1,2}[\w-]+)\ | ([\w-]+)\\?["']?\ ?[:=]\ ?
                | \b(?i:(as|for|user(?:name)?|account|host|server|commit|id|in|on|at|from))\
                )\\?["'`]?$"""
_MEANS_VALUE = r"(?i:-*(?:value|default|body|text|data|from-literal|p|w|now|is|was|it|here))"
_ENDS_HEADING = r"\W{0,4}|</\w+>\s?"
_LINE_END = r"""\\?["'`]?[.,;!]?(?:</\w+>)?[\ \t]*(?:\r?\n|$)"""
_MADE_UP = r"""
    [A-Za-z_-]{4,}[!@\#$%&*]?\d{2,}[!@\#$%&*?]{0,2}   # Falcon42
    | [A-Za-z_]{9,}\d | [A-Za-z]{3,}\d[A-Za-z]*[!@\#$%&*]
    | [A-Z][A-Za-z_-]*\d[A-Za-z_-]+\w* | [A-Z][a-z]+[_-]\d\w*  # Thund3rcat, Falcon_4x
    | [A-Za-z]{3,}(?:-[a-z]{3,})+-?\d+ | [A-Za-z]{4,}[!@\#$%&*]\d
    | .*[A-Za-z][!@\#$%^&*]+\w.*\d.* | .*\d.*[!@\#$%^&*]\w.*
"""
"""The shapes of passwords that people make up."""
_NUMBERED_NAME = r"""(?i:
    (?:user|host|server|node|test|item|line|error|port|u?int|float|windows|python|postgres|chrome
      | issue|page|step|table|row|col|version|latin|iso|rfc|cve|covid|office|route|http|tls)[_-]?\d+
    | [a-z]+-\d+ )"""


def find(text: str, label: Label) -> Span | None:
    """The first such value after the label, or else before it, or else on the next lines."""
    name = text[label.start : label.end]
    if name.lower() in ("auth", "pass", "pwd"):  # a topic, a verb and a command
        return None
    if text.endswith(("$", "${"), 0, label.start):  # the variable stands for the secret
        return None
    is_password = label.is_password_in_prose(text) or label.announces == Announces.SECRET
    is_secret = _is_password if is_password else _is_key
    rest = compiled(_SAME_SENTENCE).match(text, label.end, label.end + 2200)
    for start, end in _words(text, *rest.span()) if rest else ():
        if is_secret(text[start:end][:JUDGED]) and not _is_given_to_another(text, start, label):
            return start, end
    earliest = max(label.start - 120, 0)
    may_follow = compiled(_VALUE_IS_THE).search(text, earliest, label.start)
    for start, end in _words(text, earliest, label.start)[-3:] if may_follow else ():
        if compiled(_VALUE_IS_THE).fullmatch(text, end, label.start) and is_secret(
            text[start:end][:JUDGED]
        ):
            return start, end
    if later := compiled(_LATER_LINES).match(text, label.end):
        # The answer to "what is the password?" may start with its speaker's name.
        is_answer = text[label.end : later.start(1)].rstrip().endswith("?")
        # Right under a heading, even what has the shape of a hash is a key.
        if re.fullmatch(_ENDS_HEADING, text[label.end : later.start(1)]) and not is_password:
            is_secret = _is_long_key
        for start, end in _words(text, *later.span(1)):
            if (
                compiled(_LINE_END).match(text, end)
                and is_secret(text[start:end][:JUDGED])
                and _stands_alone(text, start, label, is_answer)
            ):
                return start, end
    return None


def may_be_an_id(value: str) -> bool:
    """A sentence about tokens can also name a commit or a record."""
    return len(value) < 20 or bool(re.search(r"[:#]|^(?:toolu|call|msg|req|chatcmpl)[_-]", value))


def _is_key(value: str) -> bool:
    is_hash = re.fullmatch(
        r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]+(?:-[0-9a-f]+){3,}|.*-[0-9a-f-]{36}", value
    )
    return _is_long_key(value) and not is_hash and value.count("/") < 3


def _is_long_key(value: str) -> bool:
    return is_generated(value) and not may_be_an_id(value)


@remembered
def _is_password(value: str) -> bool:
    if _is_key(value):
        return True
    is_made_up = compiled(_MADE_UP).fullmatch(value) and len(value) >= 7
    return bool(is_made_up) and is_chosen(value) and not compiled(_NUMBERED_NAME).fullmatch(value)


def _words(text: str, start: int, end: int) -> list[Span]:
    """Without a name that they are assigned to, and the stop that ends their sentence."""
    spans = []
    for word in islice(compiled(_WORD).finditer(text, start, end), _MOST_WORDS):
        name = "=" in word[0] and re.match(r"[\w.-]+=(?=[^=])", word[0])
        first = word.start() + (name.end() if name else 0)
        spans.append((first, word.start() + len(word[0].rstrip(".?"))))
    return spans


def _is_given_to_another(text: str, start: int, label: Label) -> bool:
    """As in `host=db2024`, `-u ada1984` or "for ada1984"."""
    given = compiled(_GIVEN_TO).search(text, max(start - 40, label.end), start)
    if given is None:
        return False
    name = given[given.lastindex or 0]
    # A sentence can also end in a colon, as in "a password was made for root@localhost: …".
    ends_sentence = given[0].endswith(": ") and name.islower() and name.isalpha()
    return not (compiled(_MEANS_VALUE).fullmatch(name) or (ends_sentence and "id" not in name[-2:]))


def _stands_alone(text: str, start: int, label: Label, is_answer: bool) -> bool:
    """Whether its line holds nothing else but markup, or the cells of a table."""
    before = text[max(start - 300, 0) : start].rpartition("\n")[2]
    heading = text[max(label.start - 3, 0) : label.start]
    return bool(
        re.fullmatch(
            r"""[\s>*"'`-]*(?:<(?:value|string)>|(?:value|default) *[:=] *["']?)?""", before
        )
        or (is_answer and re.fullmatch(r"\w+: ", before))
        or (before.endswith("  ") and heading.endswith("  "))
    )
