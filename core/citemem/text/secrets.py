"""Masking secrets before anything is stored, embedded or distilled.

Every pattern starts at a literal and bounds what it may go back over, so the time is linear.
"""

import re
from functools import cache

MASK = "[REDACTED]"

_PRIVATE_KEY = r"""
    -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?>(?:(?!-----).){0,20000}) -----END\ [A-Z0-9\ ]{0,40}-----
      | (?:(?>(?:\s|\\[nr])*)[A-Za-z0-9+/=]{16,}+)+ )  # cut off before its end
"""
_KNOWN_TOKEN = r"""
    (?:(?<![A-Za-z0-9_-])|(?<=\\[nt]))
    (?: (?:sk|xai|pplx)-(?=[\w-]{0,200}?[A-Za-z0-9]{16})[\w-]{20,}+
      | sk-(?:proj|ant|svcacct|admin|or|live|test)-[\w-]{16,}+
      | (?:sk|rk)_(?:live|test)_\w{16,}+ | whsec_[\w+/=]{24,}+
      | gh[pousr]_[A-Za-z0-9]{20,}+ | github_pat_\w{22,}+ | glpat-[\w.-]{20,}+
      | xox[abeprs]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | (?:hf|npm|gsk|r8|shpat|dop_v1|lsv2_(?:pt|sk))_[A-Za-z0-9]{30}\w*+
      | (?:pypi-AgE|tvly-|AGE-SECRET-KEY-1)[\w-]{24,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+ )
"""
_TOKEN_HINT = (
    r"sk[-_]|rk_|xai-|pplx-|whsec_|gh[pousr]_|github_pat|glpat|xox|xapp|A[KS]IA|AIza|ya29|GOCSPX"
    r"|hf_|npm_|r8_|shpat_|dop_v1|lsv2_|pypi-|tvly-|AGE-S|SG\.|eyJ"
)
# The password runs to the last @ of the authority, since people leave an @ in it unescaped.
_URL_PASSWORD = r"""
    (?P<label>://[^\s/:@"'<>]{0,200}+:)(?!\d{1,5}[/?\#])
    (?P<value>[^\s/"'<>]{1,500}|[^\s@"'<>]{1,100})(?=@)
"""
_WEBHOOK = r"""
    (?P<label>hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|telegram\.org/bot)
    (?P<value>[\w/:-]{20,}+)
"""
_AUTHORIZATION = r"""
    (?P<label>(?i:\bbearer|authorization["']?:\ ?["']?(?:basic|token))\ +
      | \bcurl\ [^\n]{0,200}?(?<=\ )(?:-u|--user)\ ["']?[^\s:]{1,100}:)
    (?P<value>(?<=:)[^\s"']{4,500}+ | (?![A-Z]?[a-z-]+\b)[\w.~+/-]{12,}+=*+)
"""
_LABELLED = r"""
    (?P<name>(?i:password|passwd|passphrase|pwd|secret|token|credential|sessionid|key[_-](?:base|data)
        |(?:api|access|private|secret|account|auth|signing|encryption|license|my)[ _-]?key)
      | _PASS | (?<!CACHE)(?<!PUBLIC)(?<!PRIMARY)(?<!IDEMPOTENCY)_KEY
      | 密码|密钥|秘钥|令牌|パスワード|トークン)
    (?:\\?["'](?=\s{0,20}[:=\]])\]?|\*\*)?
    (?P<joint>[ \t]{0,20}(?:=>|:=|=(?!=)|[:：是为は])[:：]?(?:\*\*(?=\ ))?[ \t]{0,20}
      | (?:\ (?:for|to)\ [\w ]{1,30}?)?\ is:?\ | \ | >)
    (?P<open>\\?["'`“‘])?
    (?P<value>(?(open)[^"'`”’\\\n]{4,200}+|[!\#-&(-+\--:=-\[\]-_a-~]{4,2000}+))
"""
_HINTS = (
    "pass",
    "pwd",
    "secret",
    "token",
    "cred",
    "key",
    "sessionid",
    "密",
    "钥",
    "令牌",
    "パス",
    "トーク",
)
_PLACEHOLDER = r"""
    \s*[,+)].* |  # the quote closed a string, as in print("password:", user, "x")
    \$[A-Z_][A-Z0-9_]* | \$[a-z_]+ | [$%]?[{(].*[)}]s? | %\w+% | <.* | \[.* | \*+ | x+ | https?://.*
    | [~.]{0,2}(?:/[a-z._-][\w.-]*)+/? | None | null | undefined | required | string | true | false
"""
_CODE = r"""
    [$%{(*&@:].* | [A-Za-z_][\w.]*[(\[].*                # a variable, call or lookup
    | [A-Za-z_]\w{0,30}(?:\??\.[A-Za-z_]\w{0,30})+        # an attribute
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ | [a-z]+\d{0,3}(?:[_-][a-z]+\d{0,3})+
    | (?i:\w*(?:password|passwd|pwd)\w*)
"""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.DOTALL | re.ASCII)


def redact(text: str) -> str:
    """Masks keys, tokens, private keys and passwords. Hashes, UUIDs and code are left alone."""
    if "PRIVATE KEY" in text:
        text = _compiled(_PRIVATE_KEY).sub(MASK, text)
    if _compiled(_TOKEN_HINT).search(text):
        text = _compiled(_KNOWN_TOKEN).sub(MASK, text)
    if "://" in text:
        text = _compiled(_URL_PASSWORD).sub(_mask_unless_variable, text)
        text = _compiled(_WEBHOOK).sub(_mask_unless_variable, text)
    lower = text.lower()
    if "bearer" in lower or "authorization" in lower or "curl " in lower:
        text = _compiled(_AUTHORIZATION).sub(_mask_unless_variable, text)
    if any(hint in lower for hint in _HINTS):
        text = _mask_labelled(text)
    return text


def _mask_unless_variable(match: re.Match[str]) -> str:
    variable = re.fullmatch(r"\$[A-Z_]+|\$?\{.*\}|%\(\w+\)s|[A-Z]+(_[A-Z]+)+", match["value"])
    return match[0] if variable else match["label"] + MASK


def _mask_labelled(text: str) -> str:
    pieces, done, position = [], 0, 0
    while match := _compiled(_LABELLED).search(text, position):
        value = match["value"]
        if not match["open"]:  # a bracket or a stop at the end belongs to the code or the sentence
            value = value.rstrip(".:") if "(" in value or "{" in value else value.rstrip(".:)]}")
        # What was taken for a value may hold the next label, as in "secret token=…".
        position = match.start("value")
        flag = text.endswith("--", 0, match.start())
        if _is_secret(value, match["name"], "=" if flag else match["joint"], bool(match["open"])):
            pieces += [text[done:position], MASK]
            done = position = position + len(value)
    return "".join(pieces) + text[done:]


def _is_secret(value: str, name: str, joint: str, quoted: bool) -> bool:
    if _compiled(_PLACEHOLDER).fullmatch(value):
        return False
    # In quotes, or after NAME= as in a shell, a value is itself whatever it looks like.
    literal = quoted or (name.isupper() and joint == "=" and not re.search(r"[(\[]", value))
    if not literal and _compiled(_CODE).fullmatch(value):
        return False
    digits = bool(re.search(r"\d", value))
    if joint == " " or not re.search("pass|pwd|密码|パス", name.lower()):
        if len(value) < (20 if joint == " " or name == "_KEY" else 12) or " " in value:
            return False
        words = re.fullmatch(r"[a-z]*(?:[A-Z][a-z]{2,})+[A-Z]?\d{0,3}|[A-Za-z_.:/-]+\d{0,3}", value)
        mixed = len(re.findall("[a-z][A-Z]", value)) * 4 > len(value)
        return mixed or (digits and not value.isdigit() and not words)
    # People choose passwords, so one can be any word. Only its setting tells it from code.
    if literal:
        return " " not in value or digits or name.lower() == "passphrase"
    return len(value) >= 6 and (digits or bool(re.search(r"[!@#$%^&*]\w", value)))
