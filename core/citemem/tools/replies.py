"""What the reading tools show a model."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from citemem import clock
from citemem.errors import InvalidInput
from citemem.index.document import searched_text
from citemem.index.terms import content_terms
from citemem.model import validation
from citemem.model.entry import Entry, Hit
from citemem.model.ids import handle
from citemem.model.kinds import KINDS
from citemem.render.excerpt import excerpt
from citemem.render.hits import entry_line, message_line
from citemem.text.data_tags import escape_tags, tagged
from citemem.text.measure import head, size

if TYPE_CHECKING:
    from citemem.entries.citations import Expansion
_UNCONFIRMED = "status: unconfirmed (it rests on tool output or the assistant, not the user)"


def facts(found: Sequence[Entry], total: int, zone: tzinfo | None) -> str:
    more = [f"({total - len(found)} more not shown)"] if total > len(found) else []
    return (
        tagged("data", "\n".join([*(entry_line(fact, zone) for fact in found), *more]))
        if found
        else "No facts found."
    )


def hits(found: Sequence[Hit], keywords: Sequence[str], zone: tzinfo | None) -> str:
    """By kind and oldest first, so that a model does not take the order for a verdict."""
    if not found:
        return "Nothing found. Try other keywords."
    asked, wanted = validation.keywords(",".join(keywords)), content_terms(" ".join(keywords))

    def shown(hit: Hit) -> str:
        if hit.kind == "message":
            return message_line(hit, excerpt(searched_text(hit), wanted, 400), zone)
        if hit.kind != "lesson":
            return entry_line(hit, zone)
        matched = [keyword for keyword in hit.keywords if keyword in asked]
        rows = [
            f"[{hit.id}]",
            f"title: {hit.title}",
            f"keywords: {', '.join(hit.keywords)}",
            f"matched keywords: {', '.join(matched)}".rstrip(),
            f"outcome: {hit.outcome}",
        ]
        return escape_tags("\n".join(rows if hit.confirmed else [*rows, _UNCONFIRMED]))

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
            f"Recorded At: {clock.iso(found.created)}",
            f"Outcome: {found.outcome}",
            *([] if found.confirmed else [_UNCONFIRMED]),
        ]
    else:
        rows = [entry_line(found, zone)]
    if found.kind != "fact":
        rows += ["", found.text]
    cited = [f"{n}: {handle(c.session)}#{c.start}-{c.end}" for n, c in enumerate(found.citations)]
    rows += ["", f"citations: {'; '.join(cited) or 'none (uncited)'}"]
    return tagged("data", escape_tags("\n".join(rows)))


def page(expansion: Expansion, offset: int, budget: int) -> str:
    """At most `budget` bytes of an expansion, from a character offset."""
    unconfirmed = expansion.entry and not expansion.entry.confirmed
    text = escape_tags(f"{_UNCONFIRMED}\n{expansion}" if unconfirmed else str(expansion))
    if not 0 <= offset < len(text):
        raise InvalidInput(f"offset must be from 0 to {len(text) - 1}.")
    more = "\nThere is more: call again with offset={}."
    if size(whole := tagged("data", text[offset:])) <= budget:
        return whole
    shown = head(text[offset:], budget - size(tagged("data", "") + more.format(len(text))))
    return tagged("data", shown) + more.format(offset + len(shown))


def _age(hit: Hit) -> tuple[Any, ...]:
    if hit.kind == "message":
        return hit.at, hit.session, hit.seq
    return (len(hit.id), hit.id) if hit.kind == "lesson" else (hit.created, hit.id)
