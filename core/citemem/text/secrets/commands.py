"""Secrets that are known by their place in a command, a statement or a header."""

from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from citemem.text.secrets.values import Span, compiled, is_chosen, is_literal_password

_VALUE = r"""(?: '(?P<single>[^'\n]{1,200})' | "(?P<double>[^"\n]{1,200})"
               | (?P<bare>(?!-[-A-Za-z])[^\s"'`;|<>]{1,200}+) )"""
_LATER = r"[^\n|;]{0,300}?\ "
"""Further on in the same command."""
_QUOTED = r"""["'][^"'\n]{1,100}["']"""

# For each rule: the cue words that a text must hold, and what comes right before the secret.
_AFTER_WHICH_ANY_WORD = {
    "mysql mariadb": rf"\b(?:mysql|mariadb)[\w-]*{_LATER}-p",
    "7z rar": rf"\b(?:7za?|unrar|rar){_LATER}-p",
    "sshpass": r"\bsshpass\ +-p\ *",
    "login": rf"\b(?:docker|podman|buildah|az|oc|cf|registry|oras|nerdctl)\ login\b{_LATER}-p\ +",
    "mongo twine keychain influx": (
        rf"\b(?:mongo[a-z]*|twine|[a-z]+-keychain|influx)\b{_LATER}-p\ +"
    ),
    "sqlcmd bcp mosquitto zip ipmitool": (
        rf"\b(?:sqlcmd|bcp|mosquitto_[a-z]+|(?:un)?zip|ipmitool)\b{_LATER}-P\ +"
    ),
    "nmcli": rf"\bnmcli\b{_LATER}password\ +",
    "redis-cli": rf"\bredis-cli\b{_LATER}-a\ +",
    "ldap": rf"\bldap[a-z]+\b{_LATER}-w\ +",
    "ssh-keygen": rf"\bssh-keygen\b{_LATER}-[NP]\ +",
    "curl http": (
        rf"""\b(?:curl|https?)(?=\ ){_LATER}(?:-[ua]|--user|--auth)\ ?["']?[^\s:]{{1,100}}:"""
    ),
    "smbclient": rf"""\bsmbclient\b{_LATER}-U\ ["']?[^\s%]{{1,100}}%""",
    "htpasswd": r"\bhtpasswd\ +(?:-[a-zA-Z]+\ +){0,3}-[a-zA-Z]*b[a-zA-Z]*\ +[^\s-]\S*\ +\S+\ +",
    "pass:": r"\ -pass(?:in|out|word)?\ +pass:",
    "sudo stdin": (
        r"\b(?:echo|printf)\ +(?:-n\ +)?(?=[^\n|]{1,200}\|[^\n]{0,200}(?:sudo\ -S|-stdin))"
    ),
    "chpasswd": r"""\becho\ +["']?[\w-]{1,64}:(?=[^\n|]{1,200}\|[^\n]{0,20}chpasswd)""",
    "identified": r"(?i:\bidentified\ +(?:with\ +\w+\ +)?by\ +)(?=[\"']|\w*\d)",
    "password": r"(?i:\bset\ password\ for\ \S{1,200}\ ?=\ ?)",
    "_auth": r"\bNEO4J_AUTH[=:]\ ?[\"']?\w{1,64}/",
    "pragma": r"(?i:\bpragma\ +(?:re)?key\ *=\ *)",
    "auth credential login": (
        rf"""(?i:(?:auth\ ?=\ ?|auth|credentials?|\.login)\()\ *{_QUOTED},\ *(?=["'])"""
    ),
    "jwt.": r"""\bjwt\.(?:sign|verify|encode|decode)\([^\n()]{1,200}?,\ *(?=["'])""",
    "asplaintext": r"""(?i:ConvertTo-SecureString\ +(?:-String\ +)?)(?=["'])""",
}
_AFTER_WHICH_A_PASSWORD = {
    "-p": rf"\ (?:-[uU]|--user(?:name)?)[\ =]\S{{1,100}}(?:{_LATER}|\ )-[pP]\ ?",
    "net": r"\bnet\ user\ \S{1,100}\ ",
    "/user:": r"\ /user:\S{1,100}\ +",
    "connect mysqli pdo login": (
        rf"""(?i:connect(?:ion)?|mysqli|\bpdo|login)\([^\n()]{{0,200}}?{_QUOTED},\ *
            (?=["'][A-Za-z]+\d)"""
    ),
    "add_user adduser change_password": r"\ (?:add_?user|change_password)\ [\w.-]{1,64}\ ",
    "_auth=": r"_AUTH=[\w.-]{1,64}[/:]",
    "bearer": r"(?i:\bbearer)\ +",
    "authorization": r"""(?i:authorization["']?[:=]\ ?["']?(?:basic|token|bot|api-?key|key))\ +""",
    "cookie": r"""(?i:cookie["']?[:=,]?\ (?:[^\n]{0,1000}?[\ ;"'])??
        [\w.-]{0,40}(?:sess|sid|auth|jwt|login|remember)[\w.-]{0,20})=""",
    "redis auth": r"(?m:(?:^|>\ )AUTH\ +(?:[a-z]+\ )?)",
}


class _Rule(NamedTuple):
    cues: list[str]
    before: str
    is_secret: Callable[[str], bool]


_RULES = [
    *(_Rule(cues.split(), p, is_literal_password) for cues, p in _AFTER_WHICH_ANY_WORD.items()),
    *(_Rule(cues.split(), p, is_chosen) for cues, p in _AFTER_WHICH_A_PASSWORD.items()),
]
CUES = frozenset(cue for rule in _RULES for cue in rule.cues)


def find(text: str, cues: Set[str]) -> Iterator[Span]:
    if cues.isdisjoint(CUES):
        return
    for _, before, is_secret in [rule for rule in _RULES if not cues.isdisjoint(rule.cues)]:
        for match in compiled(before + _VALUE).finditer(text):
            group = match.lastgroup or 0
            # A full stop or an escaped quote after a bare value is not part of it.
            value = match[group].rstrip(".,\\") if group == "bare" else match[group]
            if is_secret(value):
                yield match.start(group), match.start(group) + len(value)
