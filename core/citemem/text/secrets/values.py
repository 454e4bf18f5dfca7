"""Whether a value that stands where a secret could be is one, or is code, a name or a stand-in."""

import re
from functools import cache, lru_cache

MASK = "[REDACTED]"
Span = tuple[int, int]

_STAND_IN = r"""
    \$[A-Z_][A-Z0-9_]* | \$[a-z_:]+ | \$\d | \$[{(].* | [%\#]?[{(].*[)}]s? | %\w+%? | <.* | \[.*
    | \{\{.* | [*xX•.…_-]+ | .*(?:\.\.\.|…|\*\*\*|[xX]{4}).*
    | \s*[,+)].*  # the quote closed a string, as in print("password:", user, "x")
    | (?i: .*(?:your|insert|replace|enter)[ _-].* | .*[ _-]here | .*(?:redacted|placeholder).*
         | change[_-]?(?:me|it) | example | n/a | tbd | todo )
"""
_NAMES_SOMETHING = r"""
    [a-z][a-z0-9+]*://.* | arn:.*
    | (?:~|\.{1,2}|[A-Z]:)?(?:[/\\][\w.@-]+)+/?(?<![A-Za-z0-9]{24})  # a path
    | [a-z]+/[a-z]+/[\w./-]+ | [\w.+-]+@[a-z0-9-]+(?:\.[a-z]+)+  # a path, or an email address
    | [a-z]+(?:\|[a-z_]+(?::\w+)?)+  # rules for a form's field
    | [a-z]{3,}@[a-z][a-z.-]+\d* | 0x[0-9a-fA-F]{40}  # a login, or an account on a blockchain
    | [A-Za-z]*(?:SHA|AES|RSA|MD)-?\d+[A-Za-z]*
    | (?:pbkdf2|scrypt|\$argon2|\$2[aby]\$).*  # a password's hash
    | [\w.-]+(?:/[\w.-]+)*\.(?:[a-z]{1,2}|txt|json|ya?ml|toml|pem|key|env|csv|pdf|com|org|net|tsx)
        (?::\d+)*
    | v?\d+(?:[.:/-]\d+)+(?:T[\d:.]+Z?)? | \d+[-_]?[a-z]{1,10}(?:-[a-z]+)*  # a version or size
    | (?i: (?:sha|md|aes|rsa|utf|base|pbkdf|argon|oauth|bcrypt|scrypt|hmac|[hre]s|tls|ed|x)-?v?\d+
        (?:id|[a-z])?(?:[-_][a-z0-9]+)* | 1password )
"""
_CODE = r"""
    [$%{(*&@:!].* | [A-Za-z_][\w.:?]*[(\[<].*                # a variable, call, lookup or type
    | [A-Za-z_]\w{0,30}(?:(?:\??\.|->|::)[A-Za-z_]\w{0,30})+  # an attribute
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ | test_\w+
    | [A-Za-z_]*(?i:pass(?:word|wd)|pwd|secret|token)[A-Za-z_]*\d?
"""
_STATE_OR_TYPE = r"""(?i:
    none | null | nil | undefined | true | false | yes | off | empty | blank | hidden | unknown
    | string | text | bytes | varchar | optional | invalid | incorrect | wrong | correct | weak
    | strong | same | unset | default | plaintext
    | [a-z_-]*(?:password|secret)[a-z_-]* | [a-z]+(?:ed|ing)
)"""
_OF_A_SENTENCE = (
    r"(?i)\b(?:the|is|not|be|to|of|an?|must|least|length|no|or|and|in|for|too|de|new|password)\b"
)
JUDGED = 100
"""So many characters show what a longer value is like."""
_UNUSUAL_PAIR = r"""(?=
    [A-Za-z]\d | \d[A-Za-z] | [a-z][A-Z](?![a-z]{2}) | [A-Z]{2}[a-z](?![a-z]{2})
    | (?![a-z][A-Z])(?i:
        q[a-tv-z] | [aeiouy][qj] | aa | ii | uu | yy | [uiy]w | [aiuy]h
        | (?! [bcfgp][lr] | [cgpstw]h | [dtw]r | s[cklmnptw] | n[cdfgkstv] | l[dft] | m[bp]
            | r[cdgkmnstv] | [cfpx]t | ck | [bdgklmptw]s | wn
            | (?P<double>[b-df-hl-np-t])(?P=double) )
          [b-df-hj-np-tv-xz]{2} ) )"""
"""Two characters that seldom meet in a word or a name. In a random text, about half do."""
remembered = lru_cache(maxsize=256)
"""Where labels are dense, each value is near many of them."""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.DOTALL | re.ASCII)


def is_stand_in(value: str) -> bool:
    """A variable's name, a blank to fill in, or a mask."""
    return bool(compiled(_STAND_IN).fullmatch(value))


@remembered
def is_generated(value: str) -> bool:
    """Whether it looks made by a machine: a jumble of letters and digits, and not of words."""
    if len(value) < 12 or " " in value or is_stand_in(value) or _names_something(value):
        return False
    if re.fullmatch(r"(?i)(?=.*\d)(?=.*[a-f])[0-9a-f]{20,}", value.replace("-", "")):
        return True
    if re.match(r"[A-Za-z_][\w.]*[(\[]", value) and value[-1] in "([])":  # a call or a lookup
        return False
    judged = value[:JUDGED]
    unusual = len(compiled(_UNUSUAL_PAIR).findall(judged))
    return unusual >= max(5, len(judged) / 4)


@remembered
def is_chosen(value: str) -> bool:
    """Whether it looks like a password even without quotes: no plain word, name or code does."""
    if is_generated(value):
        return True
    if len(value) < 6 or " " in value or is_stand_in(value) or _names_something(value):
        return False
    is_mixed = re.search(r"[0-9]|[!@#$%^&*+]\w|\w[#$]$", value)
    return bool(is_mixed) and not compiled(_CODE).fullmatch(value)


@remembered
def is_literal_password(value: str) -> bool:
    """For a value that is known to be no code. People choose any word, so most are passwords."""
    if len(value) < 4 or is_stand_in(value) or _names_something(value):
        return False
    if " " in value:  # a label on a form, or an error about one
        is_phrase = re.fullmatch(r"[a-z0-9]+(?: [a-z0-9]+){2,}|(?:[A-Za-z]+ ){2,}\d+!?", value)
        return bool(is_phrase) and not re.search(_OF_A_SENTENCE, value)
    return value.isascii() and not compiled(_STATE_OR_TYPE).fullmatch(value)


def _names_something(value: str) -> bool:
    return bool(compiled(_NAMES_SOMETHING).fullmatch(value))
