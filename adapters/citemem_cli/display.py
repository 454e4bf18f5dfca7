"""How entries, messages and sessions look: as lines for people, and as JSON for programs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from citemem import Citation, Expansion, Hit, Message, Passage, Session
from citemem.kit import iso_time, one_line
from citemem_cli.terminal import Line, Styled

if TYPE_CHECKING:
    from citemem import Entry

_WIDEST_COLUMN = 28
_STANDINGS = {
    "confirmed": "",
    "verbatim": "the user's own sentence, since a model's wording of it said more",
    "learned": "learned from the agent's own work, so it is recalled but not in the profile",
    "unconfirmed": "unconfirmed: the user's own words do not back it",
}


def columns(rows: Sequence[Line]) -> list[Line]:
    """Aligns each row's cells but the last, which is free text."""

    def width(cell: str | Styled) -> int:
        return len(cell if isinstance(cell, str) else cell.text)

    widths = [min(max(map(width, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    return [
        [
            *(
                piece
                for cell, room in zip(row[:-1], widths, strict=False)
                if room
                for piece in (cell, " " * max(room - width(cell), 0) + "  ")
            ),
            row[-1],
        ]
        for row in rows
    ]


def minute(time: datetime) -> str:
    return time.astimezone().isoformat(" ", "minutes")[:16]


def row(hit: Hit, *, text: str = "", with_project: bool = False) -> Line:
    """A hit on one line. `text` stands in for a long message."""
    project = Styled(one_line(hit.project or "") if with_project else "", "dim")
    if hit.kind == "message":
        who, day = one_line(hit.speaker), minute(hit.at)[:10]
        return [Styled(hit.ref, "id"), who, Styled(day, "dim"), project, one_line(text or hit.text)]
    labels = ", ".join(hit.tags or hit.keywords)
    summary = hit.heading if hit.confirmed else f"({hit.standing}) {hit.heading}"
    if labels:
        summary += f" [{labels}]"
    if hit.expires:
        summary += f" ({_expiry(hit)} {minute(hit.expires)[:10]})"
    day = minute(hit.updated)[:10]
    return [
        Styled(one_line(hit.id), "id"),
        hit.kind,
        Styled(day, "dim"),
        project,
        one_line(summary),
    ]


def whole(entry: Entry) -> list[Line]:
    known = {
        "title": entry.title,
        "description": entry.description,
        "type": entry.type,
        "tags": ", ".join(entry.tags),
        "keywords": ", ".join(entry.keywords),
        "outcome": entry.outcome,
        "project": entry.project,
        "updated": f"{minute(entry.updated)} (revision {entry.rev})",
        _expiry(entry): entry.expires and minute(entry.expires),
        "metadata": entry.metadata and json.dumps(entry.metadata, ensure_ascii=False),
        "cites": ", ".join(citation.ref for citation in entry.citations) or "nothing",
        "standing": _STANDINGS[entry.standing],
        "a model wrote": entry.wording,
    }
    return [
        [Styled(entry.id, "id"), " ", Styled(entry.kind, "dim")],
        *columns([[Styled(name, "dim"), one_line(str(v))] for name, v in known.items() if v]),
        [],
        [entry.text],
    ]


def _expiry(entry: Entry) -> str:
    return "expired" if entry.expired else "expires"


def conversation(messages: Sequence[Message], cited: Citation | None = None) -> Iterator[Line]:
    """Text is indented, so that it cannot pass for another message's heading."""
    for message in messages:
        context = cited is not None and not cited.start <= message.seq <= cited.end
        yield [
            Styled(message.ref, "id"),
            "  ",
            Styled(one_line(message.speaker), "bold"),
            Styled(f"  {minute(message.at)}{'  (context)' if context else ''}", "dim"),
        ]
        start, end = cited.quote if cited and cited.quote and cited.start == message.seq else (0, 0)
        before, quote, after = (
            part.replace("\n", "\n  ")
            for part in (message.text[:start], message.text[start:end], message.text[end:])
        )
        yield ["  ", before, Styled(quote, "quote"), Styled(after, "dim") if context else after]


def evidence(cited: Expansion) -> Iterator[Line]:
    for position, passage in enumerate(cited.passages):
        if position:
            yield []
        if passage.explanation:
            yield [Styled(passage.citation.ref, "id"), "  ", passage.explanation]
        yield from conversation(passage.messages, passage.citation)


def hit_json(hit: Hit) -> dict[str, Any]:
    if hit.kind != "message":
        return {**asdict(hit), **hit.to_record(), "version": hit.version}
    shown = ("kind", "id", "ref", "session", "seq", "project", "role", "name", "text", "metadata")
    return {**{name: getattr(hit, name) for name in shown}, "at": iso_time(hit.at)}


def passage_json(passage: Passage) -> dict[str, Any]:
    return {
        "citation": asdict(passage.citation),
        "status": passage.status,
        "quote": passage.quote,
        "messages": list(map(hit_json, passage.messages)),
    }


def session_json(session: Session) -> dict[str, Any]:
    times = {"started": iso_time(session.started), "ended": iso_time(session.ended)}
    return {**asdict(session), **times}
