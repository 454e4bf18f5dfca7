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
_URL_PASSWORD = r"""(?P<label>://[^\s/:@"'<>]{0,200}+:)(?P<value>[^\s/"'<>]{1,500})(?=@)"""
_WEBHOOK = r"""
    (?P<label>hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)
    (?P<value>[\w/-]{20,}+)
"""
_AUTHORIZATION = r"""
    (?P<label>(?i:\bbearer|authorization["']?:\ ?["']?(?:basic|token))\ +)
    (?P<value>(?=[\w.~+/-]{0,200}?[0-9A-Z=])[\w.~+/-]{12,}+=*+)
"""
_LABELS = (
    "password|passwd|passphrase|_pass|_pwd|secret|token|credential|"
    "(?:api|access|private|secret|account|auth|signing|encryption|license|my)[ _-]?key"
    "|密码|密钥|秘钥|令牌|パスワード|トークン"
)
_LABELLED = rf"""
    (?P<label>(?P<name>(?i:{_LABELS}))\\?["']?
      (?P<joint>[ \t]{{0,20}}(?:=>|:=|[:=：是为は])[:：]?[ \t]{{0,20}}|\ is:?\ |\ )
      (?P<open>\\?["'`])?)
    (?P<value>(?(open)[^"'`\\\n]{{4,500}}+|[!\#-&(-+\--:<-\[\]-_a-~]{{4,500}}+))
"""
_HINTS = ("pass", "pwd", "secret", "token", "cred", "key", "密", "钥", "令牌", "パス", "トーク")
_CODE = r"""
    [$%<{\[(*/~].* | \.\.?/.* | https?://.*       # a variable, placeholder, path or address
    | [A-Za-z_][\w.]*[(\[].*                      # a call or lookup
    | [A-Za-z_]\w{0,30}(?:\.[A-Za-z_]\w{0,30})+[)\]}]*   # an attribute
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+[)\]}]* | [a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+[)\]}]*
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
    if "bearer" in lower or "authorization" in lower:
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
        value = match["value"] if match["open"] else match["value"].rstrip(".")
        # What was taken for a value may hold the next label, as in "secret token=…".
        position = match.start("value")
        if _is_secret(value, match["name"], match["joint"], quoted=bool(match["open"])):
            pieces += [text[done:position], MASK]
            done = position = position + len(value)
    return "".join(pieces) + text[done:]


def _is_secret(value: str, name: str, joint: str, *, quoted: bool) -> bool:
    if value.startswith(MASK) or _compiled(_CODE).fullmatch(value):
        return False
    digits = any(character.isdigit() for character in value)
    if joint == " " or not re.search("pass|pwd|密码|パス", name.lower()):
        letters = any(character.isalpha() for character in value)
        capitals = len(re.findall("[a-z][A-Z]", value))
        random = (digits and letters) or capitals * 4 > len(value)
        words = " " in value or re.fullmatch(r"[a-z]*(?:[A-Z][a-z]{2,})+[A-Z]?\d{0,3}", value)
        return random and not words and len(value) >= (20 if joint == " " else 12)
    # People choose passwords, so one can be any word. Only its setting tells it from code.
    if quoted:
        return " " not in value or digits or name.lower() == "passphrase"
    if name.isupper() and joint == "=":
        return True
    return len(value) >= 6 and (digits or bool(re.search(r"[!@#$%^&*]\w", value)))
