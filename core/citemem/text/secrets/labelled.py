"""Secrets that are given to a label: in an assignment, a flag, or a sentence with "is"."""

import re
from collections.abc import Iterable, Iterator

from citemem.text.secrets import nearby
from citemem.text.secrets.labels import Announces, Label
from citemem.text.secrets.values import (
    JUDGED,
    Span,
    compiled,
    is_chosen,
    is_generated,
    is_literal_password,
)

_VALUE = r"""(?:
    \\?["'`“‘「](?P<quoted>[^"'`”’」\\\n]{1,2000}+)
    | (?P<bare>[!\#-&(-+\--:=-\[\]-_a-~]{1,2000}+)  # ASCII up to a space, quote, or one of , ; \ <
)"""
_ASSIGNED = rf"""
    (?:\ \d{{1,2}}(?=:))? (?:\\?["'](?=[\ \t]{{0,20}}[:=\]])\]?|\*\*|`)?  # what closes the label
    (?::\ ?&?\w{{1,20}}(?=\ =))?  # a type
    (?P<joint> [\ \t]{{0,20}}(?:=>|:=|=(?!=)|:(?!:)|[：是为為は][:：]?)(?:\*\*(?=\ ))?[\ \t]{{0,20}}
             | ["']?(?:\ \w+="[^"]{{0,200}}")*>(?=[^<\s]{{1,500}}</) )
    (?:[bruN](?=["']))?  # a kind of string
    {_VALUE}
"""
_PAIRED = rf"""
    (?: (?:\\?["'])?[,\s]{{1,40}}(?:\\?["'])?(?i:value|default)(?:\\?["'])?\ ?[:=]\ ?
      | ["'],\ ?(?=["'][^\n]{{1,200}}?["'][)\]])  # define('NAME', '…')
      | \((?=["'])  # setPassword("…")
    ){_VALUE}
"""
_NEXT_WORD = rf"[\ \t]{{1,8}}{_VALUE}"
_STATED = rf"""
    (?:\ (?:for|to|of|on|that|I|we|you|they|s?he)(?:\ [\w-]{{1,20}}){{1,4}}?)?
    (?:\ (?:is|was|used\ to\ be)(?:\ (?:still|now|just))?:?|['’]s)\ {_VALUE}
"""
_DESCRIBES = r"""
    \w+(?:ive|ble|al|[alrt]y|ct|nt|ous|ful|less|ic|ar|te|re|id|ion|en|ard|ever|time|ways|ugh|lf)
    | unique | complex | another | therefore
"""
"""Words that say what a password is like, as in "the password is mandatory"."""
_GIVES = ("-", "with the ", "with ")
"""What comes before a label whose next word, in quotes, is the password."""
_NAMES_A_FLAG = ("option", "argument", "parameter", "switch", "instead", "without", "prompts")
_NUMBER = r"[^\n.\d]{0,40}?(?:\ is|\ was|\ to|[:=：是为は])\ ?(?P<bare>\d{4,8})(?![\w-]|\.\d)"
_WORDS = r"""[^\n]{0,20}?(?:[:=]|\ is)\s{0,20}["']?(?P<bare>[a-z]{3,8}(?:\ [a-z]{3,8}){11,23})\b"""


def find(text: str, labels: Iterable[Label]) -> Iterator[Span]:
    for label in labels:
        if label.announces in (Announces.NUMBER, Announces.WORDS):
            pattern = _NUMBER if label.announces == Announces.NUMBER else _WORDS
            if match := compiled(pattern).match(text, label.end):
                yield match.span("bare")
        elif span := _given(text, label) or nearby.find(text, label):
            yield span


def _given(text: str, label: Label) -> Span | None:
    for form in (_ASSIGNED, _PAIRED, _STATED, _NEXT_WORD):
        if match := compiled(form).match(text, label.end):
            group = match.lastgroup or 0
            value = _without_ending(match[group]) if group == "bare" else match[group]
            if _is_secret(text, label, match, value[:JUDGED]):
                return match.start(group), match.start(group) + len(value)
    return None


def _without_ending(value: str) -> str:
    """What ends the sentence, the call or the URL's parameter is no part of the value."""
    value = re.split(r"&(?=\w+=)", value, maxsplit=1)[0]
    return value.rstrip(".:?" if "(" in value or "{" in value else ".:?)]}")


def _is_secret(text: str, label: Label, match: re.Match[str], value: str) -> bool:
    name, is_flag = text[label.start : label.end], text.endswith("-", 0, label.start)
    if len(name) > 8 and name in value:  # a constant that stands for its own name
        return False
    in_prose = match.re.pattern in (_STATED, _NEXT_WORD) and not (is_flag or name.isupper())
    if label.announces == Announces.KEY or (in_prose and not label.is_password_in_prose(text)):
        return is_generated(value) and not (in_prose and nearby.may_be_an_id(value))
    if label.announces == Announces.SECRET:
        # Kubernetes' `existingSecret: tls-2025` names a secret.
        is_name = name.endswith("Secret") and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)+", value)
        is_variable = name.isupper() and "_" in name and len(value) >= 8
        return not is_name and (
            is_chosen(value) or (is_variable and _is_literal_password(text, label, match, value))
        )
    return is_chosen(value) or _is_literal_password(text, label, match, value)


def _is_literal_password(text: str, label: Label, match: re.Match[str], value: str) -> bool:
    """Whether a value that could be an ordinary word stands where it can only be a password."""
    if not is_literal_password(value):
        return False
    name, form = text[label.start : label.end], match.re.pattern
    if match.lastgroup == "quoted":
        is_getter = match[0].startswith("(") and not re.match("(?i)set|with|password$", name)
        is_prose = form == _NEXT_WORD and not (
            name.isupper() or text.endswith(_GIVES, 0, label.start)
        )
        # `define('DB_PASSWORD', 'x')` sets a value, and `["password", "email"]` lists names.
        is_listed = (
            re.match(r"""["'], ?["']""", match[0])
            and name.islower()
            and "-" not in text[label.start - 1]
        )
        return not (is_getter or is_prose or is_listed)
    if re.search(r"[(\[]|^[$&*]", value):
        return False
    is_word = value.isalpha() and value.islower() and len(value) >= 6
    is_odd_word = is_word and not compiled(_DESCRIBES).fullmatch(value)
    if form == _STATED:
        return is_odd_word and name.lower() == "password"
    if form == _NEXT_WORD:
        return is_word and text.endswith("--", 0, label.start) and value not in _NAMES_A_FLAG
    joint = match.groupdict().get("joint") or " "
    if joint.endswith(">") and not joint.endswith("=>"):  # an XML element
        return True
    if joint == "=" and (name.isupper() or text.endswith(("--", ";"), 0, label.start)):
        return True  # a shell variable, a flag or a connection string
    # A line of YAML or INI. An indented `password=name` is more often an argument in a call.
    indent = text[max(label.start - 40, 0) : label.start].rpartition("\n")[2]
    starts_line = not indent.strip(" -") if joint == ": " else joint == "=" and not indent
    ends_line = text[match.end() : match.end() + 1] in "\r\n"
    if starts_line and " " not in name and len(name) > 4:
        return ends_line and is_word
    return ends_line and is_odd_word and joint == ": " and len(value) >= 8
