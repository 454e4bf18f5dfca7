"""What a tool answers, and what the reading tools show a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from citemem import clock
from citemem.entries.citations import Expansion
from citemem.errors import InvalidInput
from citemem.index.document import searched_text
from citemem.model import validation
from citemem.model.entry import Entry, Hit, Standing
from citemem.model.ids import handle
from citemem.model.kinds import KINDS
from citemem.render.hits import day, entry_line, message_line, source
from citemem.render.snippets import snippet
from citemem.text.data_tags import escape_tags, tagged
from citemem.text.measure import head, one_line, size

if TYPE_CHECKING:
    from citemem.settings import Settings

_STATUS: dict[Standing, list[str]] = {
    "confirmed": [],
    "verbatim": ["status: in the user's own sentences"],
    "learned": ["status: learned by the agent, not from the user"],
    "unconfirmed": ["status: unconfirmed (it rests on tool output or the assistant, not the user)"],
}
_WORDING = "the model's wording, not the user's"
_WORDING_BYTES = 240


@dataclass(frozen=True)
class Reply:
    text: str
    failed: bool = False
    needs_user: bool = False
    """Whether only the user's word was missing. If they approve, make the call again."""


def facts(found: Sequence[Entry], total: int, zone: tzinfo | None) -> str:
    if not found:
        return "No facts found."
    more = [f"({total - len(found)} more not shown)"] if total > len(found) else []
    return tagged("data", "\n".join([*(_with_wording(fact, zone) for fact in found), *more]))


def hits(found: Sequence[Hit], keywords: Sequence[str], zone: tzinfo | None) -> str:
    """By kind and oldest first, so that a model does not take the order for a verdict."""
    if not found:
        return "Nothing found. Try other keywords."
    asked = validation.keywords(",".join(keywords))

    def shown(hit: Hit) -> str:
        if hit.kind == "message":
            return message_line(hit, snippet(searched_text(hit), " ".join(keywords), 400), zone)
        if hit.kind != "lesson":
            return _with_wording(hit, zone)
        matched = [keyword for keyword in hit.keywords if keyword in asked]
        rows = [
            f"[{hit.id}]",
            f"title: {hit.title}",
            f"keywords: {', '.join(hit.keywords)}",
            f"matched keywords: {', '.join(matched)}".rstrip(),
            f"outcome: {hit.outcome}",
        ]
        if hit.space or not hit.confirmed:
            rows += [*_status(hit), f"source: {source(hit, zone)}"]
        return escape_tags("\n".join([*rows, *_expiry(hit, zone)]))

    sections = [
        "\n".join([f"{kind.title()}s:", *map(shown, sorted(of_kind, key=_age))])
        for kind in KINDS
        if (of_kind := [hit for hit in found if hit.kind == kind])
    ]
    return tagged("data", "\n\n".join(sections))


def entry(found: Entry, zone: tzinfo | None) -> str:
    if found.kind == "lesson":
        rows = [
            f"# {found.title} {{{found.id}}}\n",
            f"Keywords: {', '.join(found.keywords)}",
            f"Recorded At: {clock.iso(clock.local(found.created, zone))}",
            f"Outcome: {found.outcome}",
            *_status(found),
            *_expiry(found, zone),
        ]
    else:
        rows = [entry_line(found, zone)]
    if found.kind != "fact":
        rows += ["", found.text]
    if found.wording:
        rows += ["", f"What follows is {_WORDING}:", found.wording]
    cited = [f"{n}: {handle(c.session)}#{c.start}-{c.end}" for n, c in enumerate(found.citations)]
    rows += ["", f"citations: {'; '.join(cited) or 'none (uncited)'}"]
    return tagged("data", escape_tags("\n".join(rows)))


def page(expansion: Expansion, offset: int, settings: Settings) -> str:
    """At most `max_expand_bytes` of an expansion, from a character offset."""
    cited, budget = expansion.entry, settings.max_expand_bytes
    status = _STATUS[cited.standing] if cited and not cited.confirmed else []
    text = escape_tags("\n".join([*status, str(_in_zone(expansion, settings.timezone))]))
    if not 0 <= offset < len(text):
        raise InvalidInput(f"offset must be from 0 to {len(text) - 1}.")
    more = "\nThere is more: call again with offset={}."
    if size(whole := tagged("data", text[offset:])) <= budget:
        return whole
    shown = head(text[offset:], budget - size(tagged("data", "") + more.format(len(text))))
    return tagged("data", shown) + more.format(offset + len(shown))


def _status(found: Entry) -> list[str]:
    shared = [f"status: shared in {found.space}, not from this user"] if found.space else []
    return [*shared, *_STATUS[found.standing]]


def _expiry(lesson: Entry, zone: tzinfo | None) -> list[str]:
    if not lesson.expires:
        return []
    return [f"{'expired' if lesson.expired else 'expires'}: {day(lesson.expires, zone)}"]


def _in_zone(expansion: Expansion, zone: tzinfo | None) -> Expansion:
    passages = [
        replace(each, messages=[replace(m, at=clock.local(m.at, zone)) for m in each.messages])
        for each in expansion.passages
    ]
    return Expansion(passages, expansion.entry)


def _with_wording(found: Entry, zone: tzinfo | None) -> str:
    """What the model made of the user's sentence, which may be what a search matched."""
    if not (found.verbatim and found.wording):
        return entry_line(found, zone)
    wording = escape_tags(one_line(head(found.wording, _WORDING_BYTES)))
    return f"{entry_line(found, zone)} ({_WORDING}: {wording})"


def _age(hit: Hit) -> tuple[Any, ...]:
    if hit.kind == "message":
        return hit.at, hit.session, hit.seq
    return (len(hit.id), hit.id) if hit.kind == "lesson" else (hit.created, hit.id)
