"""Which of an entry's words may go into a copy that other users read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from citemem import limits
from citemem.entries.revisions import keywords_of
from citemem.errors import InvalidInput
from citemem.hiding import finding
from citemem.model.entry import HEADINGS, Entry
from citemem.model.fields import FIELDS
from citemem.text.measure import canonical, size
from citemem.text.sentences import sentences

if TYPE_CHECKING:
    from citemem.protocols.store import Reader

_TELLING_BYTES = 20
"""A shorter sentence, such as "Thank you.", could be anyone's."""
_TELLING_WORDS = 8
"""So many words in a row are a quotation, even if they are only part of a sentence."""
_SENTENCE_ENDS = ".!?。！？"
_WORD = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+"
"""Each Chinese character counts as one."""


def shareable(reader: Reader, entry: Entry, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The copy's fields: the `chosen` ones, and those of the entry's own that may be shared.

    No rule can tell a name. So a reworded copy takes no label that its own words lack, and with a
    new text, no heading either.
    """
    kept = {f.name: getattr(entry, f.name) for f in FIELDS[entry.kind] if f.name not in chosen}
    heading = HEADINGS[entry.kind]
    if "text" not in chosen and (objection := _objection(reader, entry, kept)):
        raise InvalidInput(
            f"{entry.id} was not published, since {objection}. Give a text to publish instead."
        )
    if "text" in chosen and heading in kept:
        kept[heading] = _first_line(chosen["text"])
    copy = {**kept, "expires": entry.expires, **chosen}
    if "text" in chosen or heading in chosen:
        for name in kept.keys() & {"tags", "keywords"}:
            copy[name] = [x for x in kept[name] if _has(copy[heading], x) or _has(copy["text"], x)]
    if "tags" in kept:
        copy["tags"] = [tag for tag in copy["tags"] if tag.lower() != "pinned"]
    if "keywords" in kept:
        own = [] if copy["title"] != entry.title and _are_from_title(entry) else copy["keywords"]
        copy["keywords"] = own or keywords_of(copy["title"].lower())
    return copy


def _are_from_title(lesson: Entry) -> bool:
    return {*map(canonical, lesson.keywords)} == {*map(canonical, keywords_of(lesson.title))}


def _objection(reader: Reader, entry: Entry, fields: Mapping[str, Any]) -> str:
    if entry.standing == "unconfirmed":
        return "it is unconfirmed, and may have been planted by outside text"
    if entry.standing == "verbatim":
        return "it is the user's own sentence"
    parts = (value if isinstance(value, str) else "\n".join(value) for value in fields.values())
    text = canonical("\n".join(parts))
    runs = set(_runs(text))
    cited = (message for each in entry.citations for message in finding.cited(reader, each))
    for said in (message.whole.text for message in cited if message.role == "user"):
        for start, end in sentences(said):
            sentence = canonical(said[start:end]).rstrip(_SENTENCE_ENDS)
            if size(sentence) >= _TELLING_BYTES and sentence in text:
                return "it repeats a sentence of the user's"
        if not runs.isdisjoint(_runs(said)):
            return "it quotes the user"
    return ""


def _words(text: str) -> list[str]:
    return re.findall(_WORD, canonical(text))


def _has(text: str, label: str) -> bool:
    return f" {' '.join(_words(label))} " in f" {' '.join(_words(text))} "


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return zip(*(words[start:] for start in range(_TELLING_WORDS)), strict=False)


def _first_line(text: str) -> str:
    """Of a body that may open with a heading such as "## Lesson"."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    line = next((line for line in lines if not line.startswith("#")), lines[0].lstrip("# "))
    return (line[slice(*sentences(line)[0])] if line else "Untitled")[: limits.HEADING_CHARS]
