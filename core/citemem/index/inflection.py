"""What is left of a word without its inflection, in each language that it may be in."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from citemem.index.folding import unaccented
from citemem.index.stemming import default_stemmer, script, stem

_LATIN_STEMMERS = {
    "af": "dutch", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german",
    "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french",
    "ga": "irish", "gl": "portuguese", "hr": "serbian", "hu": "hungarian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "lv": "lithuanian", "ms": "indonesian", "nl": "dutch",
    "no": "norwegian", "pl": "polish", "pt": "portuguese", "ro": "romanian", "sk": "czech",
    "sl": "serbian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
"""By ISO 639-1 code. A language that Snowball lacks takes that of a close relative."""
COMPOUNDING = frozenset(
    ["danish", "dutch", "estonian", "finnish", "german", "hungarian", "norwegian", "swedish"]
)
"""The stemmers of the languages that write compounds as one word."""
_SLAVIC = frozenset(["czech", "polish", "russian", "serbian"])

# Articles, conjunctions and prepositions that are written as a word's first letters, and the
# endings of number and possession. The letters are those that `unaccented` leaves.
_PREFIXES = {
    "arabic": re.compile("[وف]?(?:[بك]?ال|لل|[بكل])?"),
    "hebrew": re.compile("ו?(?:כ?ש)?(?:מ?ה|[בכלמ])?"),
}
_ENDINGS = {
    "arabic": re.compile("(?:ات|ان|ين|ون|ت)?(?:ي|ك|كم|ه|ها|هم|نا)?"),
    "hebrew": re.compile("ה|ימ|יימ|(?:ו?ת)?י?(?:ו|ה|כ|נו|כמ|המ)?"),
}
_LONGEST_AFFIX = 4
_GERMANIC_PARTICIPLE = re.compile(r"ge\w{3,}(?:[dt]|en)")

_MISSED_BY_SNOWBALL = {
    "dutch": [(r"^ge(\w{3,})(?:[dt]|en)$", r"\1")],
    "finnish": [
        (strong + "(?=[aeiouyäö]*$)", weak)
        for strong, weak in [
            (r"([kpt])\1", r"\1"),
            ("nk", "ng"),
            ("([lnr])t", r"\1\1"),
            ("(?<=[aeiouyäöh])t", "d"),
        ]
    ],
    "german": [(r"^ge(\w{3,}?)(?:e?t|en)$", r"\1"), (r"(?<=\w{4})(?:te|ten|test)$", "")],
    "portuguese": [("[ãõ]es$", "ão"), ("(?<=[aeou])is$", "l"), ("ns$", "m")],
    "romanian": [("ua$", "")],
    "spanish": [("ces$", "z")],
}
"""Regular changes that a stemmer leaves, each as a pattern and what it stands for."""

_SLAVIC_VOWEL = "aeiouyаеиоуыэюяь"
_FLEETING_VOWELS = ("e", "ie", "o", "a", "е", "о")
_ALTERNATING = dict(
    zip("kghкгхczцз", ["c", "z", "z", "ц", "з", "с", "k", "gh", "к", "г"], strict=True)
)


def stemmers_for(word: str, languages: Collection[str]) -> frozenset[str]:
    """Those of the languages, or of any if none is known. Other scripts have one stemmer each."""
    written_in = script(word[0])
    if written_in.lower() in _PREFIXES:
        return frozenset([written_in.lower()])
    if written_in != "LATIN":
        return frozenset([default_stemmer(word)])
    codes = languages or _LATIN_STEMMERS
    return frozenset(_LATIN_STEMMERS[code] for code in codes if code in _LATIN_STEMMERS)


def unprefixed(word: str) -> list[str]:
    """The word, and what is left of it if its first letters are prefixes."""
    if _GERMANIC_PARTICIPLE.fullmatch(word):
        return [word, word.removeprefix("ge")]
    if (prefix := _PREFIXES.get(script(word[0]).lower())) is None:
        return [word]
    plain = unaccented(word)
    starts = range(min(_LONGEST_AFFIX + 1, max(len(plain) - 1, 1)))
    return [plain[start:] for start in starts if prefix.fullmatch(plain, 0, start)]


@lru_cache(maxsize=1 << 15)
def roots(word: str, stemmer: str) -> frozenset[str]:
    """The word and its stems, unaccented. Two forms of a word have a root in common."""
    if stemmer in _ENDINGS:
        return frozenset(
            rest[:end]
            for rest in unprefixed(word)
            for end in range(max(len(rest) - _LONGEST_AFFIX, 2), len(rest) + 1)
            if _ENDINGS[stemmer].fullmatch(rest, end)
        )
    plain = unaccented(word)
    # Snowball may take one ending too many from one form, so the stem is stemmed once more.
    once = stem(word if script(word[0]) == "LATIN" else plain, stemmer)
    stems = {once, stem(once, stemmer)}
    for pattern, replacement in _missed_by_snowball(stemmer):
        stems.update([pattern.sub(replacement, each) for each in {word, once}])
    found = {plain, *map(unaccented, stems)}
    if stemmer in _SLAVIC:
        found.add(plain.rstrip(_SLAVIC_VOWEL))
    return frozenset(root for root in found if len(root) >= 2)


@cache
def _missed_by_snowball(stemmer: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), to) for pattern, to in _MISSED_BY_SNOWBALL.get(stemmer, ())]


@lru_cache(maxsize=1 << 12)
def sought_roots(word: str, stemmer: str) -> frozenset[str]:
    """The roots that the word's other forms may have."""
    found = roots(word, stemmer)
    if stemmer in _SLAVIC:
        found |= {changed for root in found for changed in _slavic_alternations(root)}
    return found


def _slavic_alternations(root: str) -> list[str]:
    """As in "książek" and "książka", "pies" and "psa", or "ręka" and "ręce"."""
    body, last = root[:-1], root[-1]
    if last in _SLAVIC_VOWEL:
        return []
    changed = [body + other for other in _ALTERNATING.get(last, "")]
    if body[-1] in _SLAVIC_VOWEL:
        vowels = [vowel for vowel in _FLEETING_VOWELS if body.endswith(vowel) and body != vowel]
        return changed + [body.removesuffix(vowel) + last for vowel in vowels]
    vowels = [vowel for vowel in _FLEETING_VOWELS if vowel.isascii() == last.isascii()]
    return changed + [body + vowel + last for vowel in vowels]
