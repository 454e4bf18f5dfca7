"""Checking what comes into the store against the claims that were forgotten or corrected."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from citemem import clock
from citemem.hiding import finding
from citemem.hiding.matching import Match, Sentence, weighed
from citemem.hiding.words import claim_of, keys_in
from citemem.model.entry import Entry
from citemem.model.link import Claim, Link
from citemem.model.message import Message

if TYPE_CHECKING:
    from citemem.protocols.store import Changes, Reader

SaidAnew = Callable[[Message, str, Link], bool]
"""Whether a user's sentence was said after the link's claims went, and is no copy of an old one."""

_LINKS_PER_MESSAGE = 20
"""Only the links with most of their words in a message are read, however many there are."""
_LINKS_PER_SENTENCE = 8
_LARGE_BATCH = 50
_USES_PER_ECHO = 5
"""Only the later sentences that are hidden get counted, so each stands for several."""


def by_its_date(message: Message, sentence: str, link: Link) -> bool:
    return clock.micros(message.at) > link.since


def screen(
    reader: Reader, changes: Changes, messages: Sequence[Message], said_anew: SaidAnew
) -> None:
    """Marks the echoes in new messages. What the user states anew is no longer watched for."""
    if len(messages) > _LARGE_BATCH:
        links = reader.watching(None, 0)
    else:
        links = _watching(reader, [m.whole.text for m in messages if m.whole.text])
    screen_with(links, changes, messages, said_anew)


def screen_with(
    links: Mapping[str, Link], changes: Changes, messages: Iterable[Message], said_anew: SaidAnew
) -> None:
    watchers: dict[str, set[str]] = defaultdict(set)
    for key, stored in links.items():
        for word in (word for claim in stored.claims for word in claim.words):
            for word_key in word.keys:
                watchers[word_key].add(key)
    for message in messages if links else ():
        for span, sentence in finding.sentences_of(message):
            shared = Counter(key for word in sentence.keys for key in watchers.get(word, ()))
            for key in sorted(shared, key=lambda key: (-shared[key], key))[:_LINKS_PER_SENTENCE]:
                link = changes.links.get(key, links[key])
                if link is None or not link.covers(message):
                    continue
                in_reply = message.role == "assistant" and _marks_its_turn(link, message)
                matches = finding.matches(message, span, sentence, link.claims, in_reply=in_reply)
                if found := [each for each in matches if each.match >= Match.LIKELY]:
                    said = (said_anew(message, each.text, link) for each in found)
                    is_own_word = message.role == "user" and all(said)
                    if (new := _answer(link, sentence, found, is_own_word)) != link:
                        changes.links[key] = new


def admit(reader: Reader, changes: Changes, entry: Entry) -> None:
    """Stops watching for a claim that a confirmed entry makes again."""
    if not entry.confirmed:
        return
    for key, stored in _watching(reader, [entry.heading]).items():
        link = changes.links.get(key, stored)
        if link and key != entry.identity and link.project in (None, entry.project):
            sentence, weight = Sentence(entry.heading), claim_of(entry.heading).weight
            clear = (claim for claim in link.claims if sentence.match(claim) == Match.CLEAR)
            if stated := [claim for claim in clear if weight < claim.weight + 1]:
                # What was forgotten stays hidden, but what is true again is not superseded.
                changes.links[key] = None if link.superseded else _unwatched(link, stated)


def reveal(reader: Reader, changes: Changes, entry: Entry) -> None:
    """A sentence that a restored entry had hidden stays so if it restates another claim too."""
    marks = (mark for link in reader.links([entry.identity]).values() for mark in link.marks)
    places = {(mark.session, mark.seq) for mark in marks}
    messages = [m for session, seq in sorted(places) for m in reader.messages(session, seq, seq)]
    screen(reader, changes, messages, by_its_date)


def _watching(reader: Reader, texts: Sequence[str]) -> dict[str, Link]:
    if not texts or not reader.watches():
        return {}
    sentence_count = sum(1 + len(text) // 400 for text in texts)
    return reader.watching(keys_in(" ".join(texts)), _LINKS_PER_MESSAGE * sentence_count)


def _marks_its_turn(link: Link, message: Message) -> bool:
    return any(mark.seq == message.turn and mark.session == message.session for mark in link.marks)


def _answer(link: Link, sentence: Sentence, found: list[finding.Found], is_own_word: bool) -> Link:
    if not is_own_word or (sentence.is_about_forgetting and not link.superseded):
        marked = link.extended([each.mark for each in found])
        if marked == link:
            return link
        # Memory no longer shows the claim, so a word that goes on coming up does so by chance.
        claims = (weighed(claim, [sentence], _USES_PER_ECHO) for claim in link.claims)
        return replace(marked, claims=tuple(claims))
    if sentence.is_question or link.superseded or all(each.match < Match.CLEAR for each in found):
        return link
    return _unwatched(link, [c for c in link.claims if sentence.match(c) == Match.CLEAR])


def _unwatched(link: Link, stated: Sequence[Claim]) -> Link:
    """To state half of "Is vegan and lives in Leeds" anew leaves the other half forgotten."""
    rest = [claim for claim in link.claims if claim not in stated]
    wholes = [c for c in rest if any(part.telling_keys < c.telling_keys for part in stated)]
    halves = [c for c in rest if any(c.telling_keys < whole.telling_keys for whole in wholes)]
    return replace(link, claims=tuple(halves))
