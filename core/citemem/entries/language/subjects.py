"""Whether the user's words name an entry's subject, though they have none of its words."""

import re

from citemem.hiding.vocabulary import RELATIVE
from citemem.index.claims import content_words
from citemem.search.query import thesaurus
from citemem.text.patterns import has

_HOME = (
    r"\b(?:mov(?:ed|ing)|relocated)(?: house| home| back)?(?: (?:to|into|from)\b|\W*$)"
    r"|\b(?:lives?|living|based|resides?) (?:in|at|on|near)\b|\bnew (?:flat|apartment|house)\b"
    r"|(?<!mail )(?<!ip )(?<!web )\b(?:address|adresse|dirección)\b"
    r"|\b(?:umgezogen|gezogen|wohn[et]|déménagé|habite|mud[éa]\w*|viv[eo] en)\b"
    r"|搬[到家去]|住[在址]|(?<!邮箱)地址"
)
_WORK = (
    r"\b(?:job|employer|work(?:s|ing)? (?:at|for|as)|arbeite[nt]?|travaille|trabaj[ao])\b"
    r"|工作|上班|跳槽|入职"
)
_OWNED = r"(?i)\b(?:my|our|a new) (\w+(?: \w+)?)"


def names_its_kind(said: str, subject: str) -> bool:
    """As "I moved to Cork" does for "Lives in Leeds", and "my pet" for "Has a dog"."""
    theirs = content_words(subject)
    if (theirs & content_words(RELATIVE)) - content_words(said):  # "Sister lives in Leeds"
        return False
    if any(has(kind, said) and has(kind, subject) for kind in (_HOME, _WORK)):
        return True
    named = content_words(" ".join(re.findall(_OWNED, said)))
    return any(not theirs.isdisjoint(thesaurus.related(word)) for word in named)
