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
_NAME = r"(?<=[\w,:] )[A-Z][a-z]\w*|\b\w+(?=@)|\d{4,}"
"""A capitalised word within a sentence, a mailbox, or a long number."""


def shareable(reader: Reader, entry: Entry, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The copy's fields: the `chosen` ones, and those of the entry's own that may be shared."""
    kept = {f.name: getattr(entry, f.name) for f in FIELDS[entry.kind] if f.name not in chosen}
    heading, text = HEADINGS[entry.kind], chosen.get("text")
    removed = _removed_names(entry, text) if text else set()
    if text and heading in kept and (entry.text == entry.heading or _has(entry.heading, removed)):
        kept[heading] = _first_line(text)
    if objection := _objection(reader, entry, kept):
        if not text:
            raise InvalidInput(
                f"{entry.id} was not published, since {objection}. Give a text to publish instead."
            )
        made = {heading: _first_line(text), "keywords": [], "tags": []}
        kept = {name: made.get(name, value) for name, value in kept.items()}
    if "tags" in kept:
        kept["tags"] = [t for t in kept["tags"] if t.lower() != "pinned" and not _has(t, removed)]
    if "keywords" in kept:
        title = chosen.get("title") or kept["title"]
        own = [] if title != entry.title and _are_from_title(entry) else kept["keywords"]
        kept["keywords"] = [k for k in own if not _has(k, removed)] or keywords_of(title.lower())
    return {**kept, "expires": entry.expires, **chosen}


def _removed_names(entry: Entry, new_text: str) -> set[str]:
    """What a rewording took out of the text must not stay in its heading or labels."""
    names = re.findall(_NAME, f"{entry.heading}\n{entry.text}")
    in_text = {*re.findall(_WORD, entry.text)}.intersection(names)
    return {*map(canonical, in_text)}.difference(_words(new_text))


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


def _has(text: str, words: set[str]) -> bool:
    return not words.isdisjoint(_words(text))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return zip(*(words[start:] for start in range(_TELLING_WORDS)), strict=False)


def _first_line(text: str) -> str:
    """Of a body that may open with a heading such as "## Lesson"."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    line = next((line for line in lines if not line.startswith("#")), lines[0].lstrip("# "))
    return (line[slice(*sentences(line)[0])] if line else "Untitled")[: limits.HEADING_CHARS]
