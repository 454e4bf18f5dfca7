"""The one rule of trust: the profile never says more than the user did.

`judge` decides what may be stored of a model's claim. Every field of a confirmed entry is the
user's word but `wording`, which holds what the model added and is shown only with that label.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from citemem import clock, limits
from citemem.entries import evidence as find_evidence
from citemem.entries.citations import merged
from citemem.entries.evidence import Evidence
from citemem.entries.exposure import Exposure, is_trusted
from citemem.entries.language import speech
from citemem.entries.language.clauses import NOT, words
from citemem.entries.language.restating import is_qualified, names, restates, stays_within
from citemem.entries.language.time_limits import limits_to
from citemem.entries.quotes import Excerpt, find_quote
from citemem.entries.revisions import Basis, keywords_of
from citemem.index.claims import content_words, related, shared_words
from citemem.model.entry import HEADINGS, Entry, Standing
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.text.measure import one_line, shorten
from citemem.text.patterns import has

_SECTION_TITLE = re.compile(
    r"^#+ *(?:lesson|context|problem|cause|fix|solution|rule|why|how|summary|notes?)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_DICTATES = (
    r"\b(?:remember|record|lesson|note|memory-\d+|write \w+ down|from now on|always|never|next time"
    r"|in (?:the )?future)\b(?! (?:a )?(?:lesson )?(?:about|on|from)\b)"
    r"|\b(?:correct|wrong|update|actually|instead|changed?)\b|, not\b"
    r"|记住|记下|记录|经验|教训|更正|改|以后|下次"
)
_QUOTED = r'"[^"]*"|“[^”]*”|「[^」]*」'
_DICTATED_SHARE = 0.4
"""How much of what is new in a lesson's body must be the user's, for it to be theirs."""
_MOST_PLACES = 20
"""How many messages that hold a quote are tried."""

NOT_STATED = "The `quote` is from a question, a passing request or a paste, or says too little."


@dataclass(frozen=True)
class Claim:
    """What a model wants stored."""

    kind: EntryKind
    fields: dict[str, Any]
    """As `checked_fields` returns them, with a heading and a `text`."""
    quote: str = ""
    from_own_work: bool = False
    """Whether it is a lesson or a project note, which an agent can learn without the user."""
    builds_on: Sequence[Entry] = ()
    """The entries that it corrects or extends. Confirmed ones lend it their words."""

    @property
    def heading(self) -> str:
        return str(self.fields[HEADINGS[self.kind]])

    @property
    def labels(self) -> list[str]:
        return [*self.fields.get("tags", ()), *self.fields.get("keywords", ())]

    @property
    def prose(self) -> str:
        parts = dict.fromkeys([self.heading, self.fields["text"]])
        return _SECTION_TITLE.sub("", "\n".join(parts))

    @property
    def all_text(self) -> str:
        return "\n".join([self.prose, *self.labels])


class Verdict(NamedTuple):
    fields: dict[str, Any]
    """What may be stored."""
    basis: Basis
    evidence: Evidence | None = None
    doubt: str = ""
    """Why the claim is not the user's word, written for the model."""


def judge(claim: Claim, seen: Exposure) -> Verdict:
    """The standing of a claim, and what may be stored of it."""
    verdict = _of_words(claim, seen)
    if claim.fields.get("expires") and _may_expire(claim, verdict, seen):
        return verdict
    return verdict._replace(fields={k: v for k, v in verdict.fields.items() if k != "expires"})


def _may_expire(claim: Claim, verdict: Verdict, seen: Exposure) -> bool:
    """An expiry takes a confirmed entry out of the profile, so it too must be the user's word."""
    if not verdict.basis.confirmed or seen.approved or seen.is_clean(claim.all_text):
        return True
    if verdict.evidence is None:
        return False
    zone, said = seen.settings.timezone, verdict.evidence
    days = [
        clock.local(time, zone).date() for time in (claim.fields["expires"], said.quote.message.at)
    ]
    subjects = [claim.heading, verdict.fields[HEADINGS[claim.kind]]]
    subjects += [entry.heading for entry in claim.builds_on if entry.confirmed]
    return all(limits_to(said.accepted, subject, *days) for subject in subjects)


def _of_words(claim: Claim, seen: Exposure) -> Verdict:
    places = _places_of_quote(claim.quote, seen)
    clean = seen.is_clean(claim.all_text)
    if clean and not places and claim.kind != "lesson":
        places = _misread_sentence(claim, seen)
    users = [place for place in places[:1] if place.message.role == "user"]
    if seen.approved or (clean and (not places or (claim.kind == "lesson" and users))):
        cited = users or _likely_source(claim, seen.user_messages)
        return Verdict(claim.fields, _basis("confirmed", cited, seen))
    if claim.kind == "lesson":
        return _of_lesson(claim, seen, places) or _unbacked(claim, seen, places)
    found = filter(None, (_evidence_at(place, claim, seen) for place in places))
    verdicts = filter(None, (_of_line(claim, evidence, seen, clean=clean) for evidence in found))
    best = min(verdicts, key=lambda verdict: verdict.basis.standing != "confirmed", default=None)
    return best or _unbacked(claim, seen, places)


def _of_line(claim: Claim, evidence: Evidence, seen: Exposure, *, clean: bool) -> Verdict | None:
    """For a fact or a note, whose heading is a line of the profile."""
    known = _confirmed_texts(claim)
    standing: Standing = "confirmed"
    heading = claim.heading
    if not (evidence.backs(heading, seen.settings.timezone) or _extends(claim, evidence)):
        standing, heading = "verbatim", evidence.own_sentence
        if len(heading) > (limits.FACT_CHARS if claim.kind == "fact" else limits.HEADING_CHARS):
            return None
    sources = [heading, evidence.accepted, *known]
    fields = {**claim.fields, HEADINGS[claim.kind]: heading}
    if claim.fields["text"] == claim.heading:
        fields["text"] = heading
    elif not clean:
        parts = fields["text"].split("\n\n")
        held = {part for text in known for part in text.split("\n\n")}
        kept = [
            part for part in parts if part in held or (words(part) and stays_within(part, sources))
        ]
        fields["text"] = "\n\n".join(kept) or heading
    if "tags" in fields:
        fields["tags"] = [tag for tag in fields["tags"] if names(tag, heading, clean=clean)]
    return _verdict(claim, fields, standing, [evidence], seen)


def _of_lesson(claim: Claim, seen: Exposure, places: list[Excerpt]) -> Verdict | None:
    """A lesson is the user's word if they dictated it. It may have no quote."""
    message = places[0].message if places else next(iter(seen.user_messages), None)
    if message is None:
        return None
    if message.role == "user":
        found = list(find_evidence.in_message(message, claim.prose, seen.messages))
    else:
        found = list(filter(None, [_evidence_at(places[0], claim, seen)]))
    asked = any(has(_DICTATES, re.sub(_QUOTED, "", each.statement)) for each in found)
    found = [each for each in found if shared_words(claim.prose, each.accepted)]
    if not found:
        return None
    known = _confirmed_texts(claim)
    sources = [*(each.accepted for each in found), *known]
    keywords = [word for word in claim.fields["keywords"] if names(word, "\n".join(sources))]
    fields = {**claim.fields, "keywords": keywords or keywords_of(claim.heading)}
    agreed = any(each.stance in ("agrees", "remember") for each in found)
    if known and not (asked or agreed):  # to mention a confirmed lesson is not to correct it
        return None
    # "Compare Postgres and Mongrel" has every word of "Prefers Mongrel to Postgres".
    is_stated = asked or agreed or any(restates(claim.heading, e.statement) for e in found)
    if is_stated and stays_within(claim.prose, sources):
        return _verdict(claim, fields, "confirmed", found, seen)
    # Unless much of what is new is theirs, it is the agent's lesson on a subject they raised.
    body = _SECTION_TITLE.sub("", claim.fields["text"])
    new = content_words(body).difference(*map(content_words, known))
    theirs = new.intersection(shared_words(body, "\n".join(sources)))
    if not (asked or agreed) or len(theirs) < max(_DICTATED_SHARE * len(new), 1):
        return None
    lines = [
        line
        for each in found
        for line in ([each.own_sentence] if each.asked else [part.text for part in each.said])
    ]
    fields["text"] = "\n".join(dict.fromkeys(line.lstrip("# ") for line in lines))
    if not stays_within(claim.heading, sources):
        fields["title"] = one_line(shorten(fields["text"], limits.HEADING_CHARS))
    fields["keywords"] = keywords or keywords_of(fields["title"])
    return _verdict(claim, fields, "verbatim", found, seen)


def would_confirm_name(verdict: Verdict, old: Entry) -> bool:
    """Whether revising a note would bring into the profile a name that only a model gave."""
    becomes_confirmed = old.kind == "note" and verdict.basis.confirmed and not old.confirmed
    return becomes_confirmed and not names(old.id, verdict.fields["description"])


def _verdict(
    claim: Claim, fields: dict[str, Any], standing: Standing, found: list[Evidence], seen: Exposure
) -> Verdict:
    """What was taken out of the claim becomes the model's wording."""
    prose = [
        claim.fields[name]
        for name in (HEADINGS[claim.kind], "text")
        if fields[name] != claim.fields[name]
    ]
    kept = [*fields.get("tags", ()), *fields.get("keywords", ())]
    labels = ", ".join(label for label in claim.labels if label not in kept)
    wording = "\n".join(dict.fromkeys(filter(None, [*prose, labels])))
    excerpts = [excerpt for each in found for excerpt in each.excerpts]
    return Verdict(fields, _basis(standing, excerpts, seen)._replace(wording=wording), found[0])


def _unbacked(claim: Claim, seen: Exposure, places: list[Excerpt]) -> Verdict:
    if not seen.user_messages:
        doubt = "Memory cannot see what the user said in this session."
    elif not claim.quote:
        doubt = "This session holds text from outside, and you gave no `quote`."
    elif not places:
        doubt = "The `quote` is not in the user's messages."
    elif places[0].message.role != "user":
        doubt = "The `quote` is not the user's words."
    else:
        doubt = NOT_STATED
    standing: Standing = "learned" if claim.from_own_work else "unconfirmed"
    # Rejecting the entry should hide the words that dictated it, and not the user's.
    cited = [p for p in places[:1] if p.message.role != "user" or related(claim.heading, p.text)]
    cited = cited or _likely_source(claim, seen.messages[::-1]) or places[:1]
    return Verdict(claim.fields, _basis(standing, cited, seen), doubt=doubt)


def _places_of_quote(quote: str, seen: Exposure) -> list[Excerpt]:
    """In the user's messages, or else in the others, newest first. The model never says whose."""
    others = [message for message in reversed(seen.messages) if message.role != "user"]
    found = list(islice(find_quote(quote, seen.user_messages), _MOST_PLACES))
    return found or list(islice(find_quote(quote, others), _MOST_PLACES))


def _evidence_at(place: Excerpt, claim: Claim, seen: Exposure) -> Evidence | None:
    if place.message.role == "user":
        return find_evidence.behind(place, claim.prose, seen.messages)
    if place.message.role == "assistant":
        return find_evidence.accepting(place, claim.prose, seen.messages)
    trusted = is_trusted(place.message, seen.settings)
    return find_evidence.from_trusted_tool(place) if trusted else None


def _likely_source(claim: Claim, messages: Sequence[Message]) -> list[Excerpt]:
    """What to cite for a claim with no quote. A lesson's evidence is the whole turn's work."""
    best = None if claim.kind == "lesson" else find_evidence.closest(claim.heading, messages)
    shared = shared_words(claim.heading, best.text) if best else ()
    return [best] if best and 3 * len(shared) >= len(content_words(claim.heading)) else []


def _basis(standing: Standing, excerpts: Sequence[Excerpt], seen: Exposure) -> Basis:
    """It cites the excerpts that a transcript holds, or the current turn if there are none."""
    if not excerpts:
        return Basis.of_turn(seen.turn, standing)
    cited = merged(excerpt.citation for excerpt in excerpts if excerpt.message.seq)
    return Basis(cited, excerpts[-1].message.at, standing)


def _misread_sentence(claim: Claim, seen: Exposure) -> list[Excerpt]:
    """A sentence that has all of an unquoted claim, but denies it, supposes it or asks about it."""
    best = find_evidence.closest(claim.heading, seen.user_messages)
    if best is None or not content_words(claim.heading) <= content_words(best.text):
        return []
    said = set(words(best.text))
    flipped = any(
        word not in said and (NOT + word in said or word[1:] in said)
        for word in words(claim.heading)
    )
    doubtful = is_qualified(best.text) or speech.is_question(best.text)
    return [best] if flipped or doubtful else []


def _extends(claim: Claim, evidence: Evidence) -> bool:
    """Whether the heading repeats those of confirmed entries, and then at most the evidence."""
    headings = [entry.heading for entry in claim.builds_on if entry.confirmed]
    stated = [] if evidence.stance else [evidence.statement]
    return bool(headings) and restates(claim.heading, "\n".join([*headings, *stated]))


def _confirmed_texts(claim: Claim) -> list[str]:
    return [
        text for e in claim.builds_on if e.confirmed for text in (e.heading, e.text, *e.keywords)
    ]
