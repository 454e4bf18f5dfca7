"""Secrets that need no label: private keys, tokens of known shapes, and passwords in addresses."""

from collections.abc import Iterator, Set

from citemem.text.secrets.cues import LONG
from citemem.text.secrets.values import Span, compiled, is_generated, is_stand_in

_PRIVATE_KEY = r"""
    -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?>(?:(?!-----).){0,20000}) -----END\ [A-Z0-9\ ]{0,40}-----
      | (?:(?>(?:\s|\\[nr])*)[A-Za-z0-9+/=]{16,}+)+ )  # cut off before its end
"""
_LONG_WORD = rf"(?<![!-~])[!-~]{{{LONG},}}+"
_JUMBLE = r"[0-9][A-Za-z] | [A-Z][0-9] | [A-Z][A-Z][a-z0-9] | [a-z][A-Z][A-Z0-9] | A[KS]IA"
"""Every token has one of these and few long words do, so only such words are looked into."""
_TOKEN = r"""
    (?:(?<![A-Za-z0-9])|(?<=\\[nt]))
    (?: (?: sk | xai | pplx | tvly | fc | nvapi | pa | csk | xox[abeprs] | xapp | xkeysib | xsmtpsib
          | gl(?:pat|rt|dt|ptt|cbt|soat) | GOCSPX | NRAK | NRII | PMAK | sq0(?:atp|csp) | tskey
          | pul | pypi | CFPAT | FLWSECK | AGE-SECRET-KEY | key )-
      | (?: [sr]k | whsec | gh[pousr] | github_pat | hf | npm | gsk | r8 | shp(?:at|ss|ca|pa)
          | do[opr]_v1 | lsv2 | lin_(?:api|oauth) | dckr_(?:pat|oat) | ntn | secret | sbp
          | sb_secret
          | gl(?:sa|c) | sntry[su] | pscale_(?:tkn|pw|oauth) | rubygems | nfp | figd | phx | pcsk
          | re | rnd | bkua | CCIPAT | ops | fo1 | vc[pk] | napi | dd(?:api|app) | cfut | xau )_
      | (?: hv[sbr] | ya29 | SG | dp\.(?:pt|sa|ct|st(?:\.\w{2,9})?) | sl | sk | v1\.0- )\.
      | AIza | AT[AC]TT | ATBB | EAA[A-Z] | dapi | 1//0 | [A-Za-z0-9]{14}\.atlasv1\. )
    [\w-]{15,}+(?:\.?[\w+/=-]{8,}+)*+
    | \b(?: (?:AKIA|ASIA)[A-Z0-9]{16} | LTAI[A-Za-z0-9]{12,20} | AKID[A-Za-z0-9]{32}
          | SK[0-9a-f]{32}                        # Twilio
          | [0-9a-f]{32}-us\d{1,2}                # Mailchimp
          | pat[A-Za-z0-9]{14}\.[0-9a-f]{64}      # Airtable
          | pat-(?:na|eu)\d-[0-9a-f-]{36}         # HubSpot
          | oy2[a-z0-9]{43} | cio[A-Za-z0-9]{32}  # NuGet, crates
          | [\w.~]{3}\dQ~[\w.~-]{31,34} )(?![\w-])  # Microsoft Entra
    | (?<!\d)\d{8,10}:[\w-]{35}(?![\w-])          # Telegram
    | \b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+  # Discord
    | \beyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+        # a JSON web token
"""
# The password runs to the last @ of the authority, since people leave an @ in it unescaped.
_IN_ADDRESS = r"""
    ://[^\s/:@"'<>]{0,200}+:(?!\d{1,5}[/?\#])([^\s/"'<>]{1,500}|[^\s@"'<>]{1,100})(?=@)
    | ://([0-9A-Za-z]{32,64})@
    | (?: hooks\.slack\.com/(?:services|workflows|triggers)/ | discord(?:app)?\.com/api/webhooks/
        | open\.feishu\.cn/open-apis/bot/v2/hook/ | webhook\.office\.com/webhookb2/
        | [?&](?:sig|X-Amz-Signature)= )([\w/:@%-]{20,}+)
"""
_IN_LOGIN = r"""
    (?:sqlplus|expdp|impdp|rman)\ [\w-]{1,64}/([^\s@]{4,100})
    | (?<![\w/:])[\w-]{1,64}:([^\s@]{4,100})@(?:tcp|unix)\(
    | (?m:^[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,64}:[\w-]{1,64}:([^\s:]{4,200})(?!\S))
"""
"""Oracle's and Go's MySQL connection strings, and a line of `.pgpass`."""
_LOGIN_CUES = ("sqlplus", "expdp", "impdp", "rman", "@tcp(", "@unix(", ":5432:", "pgpass")
CUES = ("private", "://", *_LOGIN_CUES)
_NAMES_ITS_PLACE = r"[A-Z]+(?:_[A-Z]+)+ | (?i:pass(?:word)?|pwd|token)"


def find(text: str, cues: Set[str], long_words: list[str]) -> Iterator[Span]:
    if "private" in cues and "PRIVATE KEY" in text:
        yield from (match.span() for match in compiled(_PRIVATE_KEY).finditer(text))
    if long_words and any(_tokens(" ".join(long_words))):
        yield from _tokens(text)
    patterns = [_IN_ADDRESS] if "://" in cues else []
    if not cues.isdisjoint(_LOGIN_CUES):
        patterns.append(_IN_LOGIN)
    for pattern in patterns:
        for match in compiled(pattern).finditer(text):
            value = match[match.lastindex or 0]
            if not is_stand_in(value) and not compiled(_NAMES_ITS_PLACE).fullmatch(value):
                yield match.span(match.lastindex or 0)


def _tokens(text: str) -> Iterator[Span]:
    for word in compiled(_LONG_WORD).finditer(text):
        tokens = compiled(_TOKEN).finditer(word[0]) if compiled(_JUMBLE).search(word[0]) else ()
        for token in tokens:
            # Some prefixes also start ordinary names, and manuals show tokens with no real body.
            if is_generated(token[0].replace("/", "")) or token[0].startswith(("AKIA", "ASIA")):
                yield word.start() + token.start(), word.start() + token.end()
