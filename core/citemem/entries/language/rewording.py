"""The ways in which a model can reword what a user said, and still say the same."""

import re
from collections.abc import Iterator

from citemem.entries.language.clauses import ADVERBS, NOT, Clause


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_LIMITS_A_HABIT = (
    r"\w*day|weekend|night|morning|evening|summer|winter|emergency|theory|dream|only|or"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
)
_PARTICIPLES = _pairs("""
    write:written leave:left send:sent keep:kept show:shown make:made build:built pay:paid run:run
    put:put set:set
""")
_GERMAN = _pairs("""
    bin:ist habe:hat esse:isst mag:mag kann:kann will:will möchte:möchte fahre:fährt nehme:nimmt
    spreche:spricht lese:liest arbeite:arbeitet
""")
_SPANISH = _pairs("""
    soy:es estoy:está tengo:tiene vivo:vive trabajo:trabaja prefiero:prefiere quiero:quiere
    hablo:habla uso:usa tomo:toma puedo:puede necesito:necesita estudio:estudia
""")


def in_third_person(statement: str) -> str:
    """The statement as said of the user, where that changes a word that `clauses` compares."""
    statement = re.sub(r"(?i)\b(if|when|unless|because) i\b", r"\1 they", statement)
    statement = re.sub(r"(?i)\bmi(s?)\b", r"su\1", statement)
    statement = re.sub(
        r"(?i)\bich (\w+)",
        lambda said: _GERMAN.get(said[1].lower(), re.sub("e$", "t", said[1])),
        statement,
    )
    return re.sub(
        rf"(?i)(^|\bno |\by )(?:yo )?({'|'.join(_SPANISH)})\b",
        lambda said: said[1] + _SPANISH.get(said[2].lower(), said[2]),
        statement,
    )


def wordings(clause: Clause, *, as_wish: bool) -> Iterator[list[str]]:
    """The clause's words, and each other list that means the same.

    `as_wish` is for an order that is reported as what the user wants.
    """
    yield clause.words
    # "I only fly economy" says that they do. "Only deploy on Fridays" orders no deploy.
    adverbs = ADVERBS | {"only"} if clause.about_speaker else ADVERBS
    words = clause.words[1:] if clause.words[0] in adverbs else clause.words
    if not words:
        return
    yield words
    if clause.about_speaker and not clause.negated:
        for shorter in _shortened(clause):
            yield shorter
            yield [word for word in shorter if word not in {*adverbs, "all"}]
    if words[1:2] == ["for"] and not clause.verb_leads:  # "My budget for hotels is..."
        yield [*words[2:3], words[0], *words[3:]]
    if as_wish and not clause.verb:
        yield from _as_wish(words)


def _shortened(clause: Clause) -> Iterator[list[str]]:
    """What users say of themselves holds without its time or place, unless that limits a habit.

    "I am moving to Tartu in June" says that they are moving. "I am vegan on Mondays" says less.
    """
    words = clause.words
    yield words
    # "I use pnpm here" holds without its last word. "I work here" has little else.
    if words[-1] == "too" or (words[-1] == "here" and (clause.verb or len(words) > 2)):
        yield words[:-1]
    is_event = words[0].endswith(("ing", "ed"))
    for start in reversed(clause.circumstances):
        limits = clause.verb == "is" or any(re.fullmatch(_LIMITS_A_HABIT, w) for w in words[start:])
        if start > 1 and (is_event or not limits):
            yield words[:start]


def _as_wish(order: list[str]) -> Iterator[list[str]]:
    """ "Send invoices by post" becomes "invoices sent by post"."""
    mark = NOT if order[0] == NOT and len(order) > 1 else ""
    verb, *rest = order[len(mark) :]
    verb = verb.removeprefix(mark)
    participle = mark + _PARTICIPLES.get(verb, verb.removesuffix("e") + "ed")
    for position in range(1, min(len(rest), 4) + 1):
        yield [*mark, *rest[:position], participle, *rest[position:]]
    if verb == "keep" and len(rest) == 2:  # "Keep answers short"
        yield [*mark, *reversed(rest)]
