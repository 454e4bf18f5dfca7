"""The names and words that announce a secret, such as `DB_PASSWORD`, `apiKey` or 密码."""

import re
from collections.abc import Iterator, Set
from enum import IntEnum
from functools import lru_cache
from string import ascii_lowercase, digits
from typing import NamedTuple

from citemem.text.secrets.cues import lowered
from citemem.text.secrets.values import Span, compiled


class Announces(IntEnum):
    """What may follow a label. Each kind also takes the values of those before it."""

    KEY = 1
    """A value that a machine made."""
    SECRET = 2
    """Also one that looks like a password, if it is assigned."""
    PASSWORD = 3
    """Also any word that is plainly a value, and one that looks like a password in a sentence."""
    NUMBER = 4
    """A PIN. A door's code is left alone, since people tell it in order to have it remembered."""
    WORDS = 5
    """A wallet's recovery phrase."""


class Label(NamedTuple):
    start: int
    end: int
    announces: Announces

    def is_password_in_prose(self, text: str) -> bool:
        """In a sentence, "pass" is a verb unless it follows a user's name, as in "ada, pass …"."""
        is_verb = text[self.start : self.end] == "pass" and not text.endswith(
            (", ", "/ ", "/", "and "), 0, self.start
        )
        return self.announces == Announces.PASSWORD and not is_verb


_NAME_CUES = frozenset(
    ["pass", "pw", "psw", "psk", "mdp", "secret", "token", "cred", "key", "auth"]
)
_IN_WORD = ascii_lowercase + digits
_REST_OF_NAME = r"\w*+(?:-\w++)*+"
# For each kind: the cue words that a text must hold, and the labels that are not identifiers.
_PHRASES = {
    Announces.PASSWORD: (
        "passe wort contrase senha clave wachtw hasło пароль 密 口令 パス 비밀번호",
        r"""(?i:mot\ de\ passe | (?:pass|kenn)wort | contraseña | \bsenha
            | \bla\ clave(?=\ del?\ (?!API)) | wachtwoord | hasło)
            | [Пп]ароль | 密[码碼] | 口令 | パスワード | 비밀번호""",
    ),
    Announces.KEY: (
        "clé clave chave schlüssel ключ токен 钥 鑰 令牌 トーク キー",
        r"""(?i:(?:clé|clave|chave)(?:\ (?:de\ |d')?(?:API|secr[eè]t[ae]))? | schlüssel)
            | [Кк]люч | [Тт]окен | [密秘]钥 | 密鑰 | 令牌 | トークン
            | (?:API|シークレット|アクセス)キー""",
    ),
    Announces.NUMBER: (
        "pin 暗証",
        r"\bPIN\b | \b[Pp]in\ (?:code|number)\b | 暗証番号",
    ),
    Announces.WORDS: (
        "phrase mnemonic",
        r"(?i:(?:recovery|seed|backup)[\ _]phrase|mnemonic)",
    ),
}
CUES = _NAME_CUES.union(*(cues.split() for cues, _ in _PHRASES.values()))
_PASSWORD = r"""
    [a-z]{0,10}pass(?:word|wd|phrase|code) | (?:[a-z]{2,6})?pwd | pw | psw | psk | mdp
    | (?:store|key|require|db|ssh|user)?pass
"""
_TOKEN = r"[a-z]{0,8}token|(?:api|secret|access|private|app|auth)key|auth"
_SECRET_KEYS = r"""
    api | access | private | secret | account | auth | signing | encryption | license | licence
    | master | app | application | client | subscription | unseal | shared | service | admin | my
    | recovery | fernet | hmac | jwt | aes | webhook | consumer | preshared | deploy | write
    | server | this | new | our | live | prod
"""
_OPEN_KEYS = r"""
    cache | public | pub | publishable | primary | foreign | idempotency | partition | sort | s3
    | object | storage | routing | lock | row | map | hash | dedupe? | session | ssh | host | gpg
"""
_OPEN_TOKENS = r"page|next|continuation|cancellation|cursor|sync|idempotency|lock|fencing"
_SAYS_WHICH = r"""
    \d+ | v\d+ | prod(?:uction)? | dev | test | stag(?:e|ing) | live | local | old | new | main
    | admin | root | value | base | data | b64 | base64 | plain | primary | secondary | backup
"""
"""Words after the label that tell one secret from another."""
_SAYS_ABOUT = r"""
    ids? | names? | file | path | dir | ur[il] | arn | ref | hash | digest | sha\d* | fingerprint
    | type | prefix | header | salt | hint | version | commit | sid
"""
"""Words after the label that make it the name of something else."""


def labels_in(text: str, cues: Set[str]) -> list[Label]:
    """`cues` are those that the text holds."""
    found = [
        Label(start, end, announces)
        for start, end in _names(text, cues & _NAME_CUES)
        if (announces := _announced(text, start, end))
    ]
    for announces, (its_cues, phrase) in _PHRASES.items():
        if not cues.isdisjoint(its_cues.split()):
            found += [Label(*match.span(), announces) for match in compiled(phrase).finditer(text)]
    return found


def _names(text: str, cues: Set[str]) -> Iterator[Span]:
    """The words and identifiers that hold a cue."""
    lower, end = lowered(text) if cues else "", 0
    # A search for one fixed word is many times quicker than one for any of several.
    places = sorted(match.span() for cue in cues for match in compiled(cue).finditer(lower))
    for cue_start, cue_end in places:
        if cue_start >= end:
            before = lower[max(cue_start - 100, end) : cue_start][::-1]
            end = cue_end + _length(_REST_OF_NAME, lower[cue_end : cue_end + 100])
            yield cue_start - _length(_REST_OF_NAME, before), end


def _length(pattern: str, text: str) -> int:
    match = compiled(pattern).match(text)
    return match.end() if match else 0


def _announced(text: str, start: int, end: int) -> Announces | None:
    if text.endswith(":", 0, start) and text.startswith(":", end):
        return None  # one part of an address, as in `arn:…:secret:prod`
    name = text[start:end]
    if name == "PWD" and text.endswith(";", 0, start):  # in a connection string
        return Announces.PASSWORD
    # In a sentence, as in "API key".
    before = text[max(start - 20, 0) : start].lower().removesuffix(" ")
    return _announced_by_name(name, before[len(before.rstrip(_IN_WORD)) :])


@lru_cache(maxsize=1024)
def _announced_by_name(name: str, word_before: str) -> Announces | None:
    """By the last word of the name that is a label, and the words on either side of it."""
    pieces = re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+", name)
    words = [piece.lower() for piece in pieces]
    for position in reversed(range(len(words))):
        before = words[position - 1] if position else word_before
        announces = _announced_by(
            words[position].rstrip("0123456789").replace("keys", "key").replace("tokens", "token"),
            before,
            name,
        )
        if announces is None:
            continue
        after = words[position + 1 :]
        if any(_is(_SAYS_ABOUT, word) for word in after):
            return None
        return announces if all(_is(_SAYS_WHICH, word) for word in after) else Announces.KEY
    return None


def _announced_by(word: str, before: str, name: str) -> Announces | None:
    if name in ("PWD", "OLDPWD", "PASS", "Pass"):  # the shell's folder, and a test's result
        return None
    if _is(_PASSWORD, word):
        is_verb = word == "pass" and _is("should|must|will|to|first|second|render|by", before)
        return None if is_verb else Announces.PASSWORD
    if _is("[a-z]*secret|credentials?|creds", word) or (word == "key" and before == "secret"):
        return Announces.SECRET
    if _is(_TOKEN, word):
        return None if _is(_OPEN_TOKENS, before) else Announces.KEY
    if word == "key":
        is_variable = name.isupper() and "_" in name and not _is(_OPEN_KEYS, before)
        return Announces.KEY if is_variable or _is(_SECRET_KEYS, before) else None
    return None


def _is(pattern: str, word: str) -> bool:
    return bool(compiled(pattern).fullmatch(word))
