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


def cut(text: str, chars: int) -> str:
    line = one_line(text)
    return line if len(line) <= chars else line[: chars - 1].rstrip() + "…"


def row(hit: Hit, *, text: str = "", with_project: bool = False) -> Line:
    """A hit on one line. `text` stands in for a long message."""
    project = Styled(one_line(hit.project or "") if with_project else "", "dim")
    if hit.kind == "message":
        who, day = one_line(hit.speaker), minute(hit.at)[:10]
        label = "(superseded) " if hit.superseded else ""
        said = label + one_line(text or hit.text)
        return [Styled(hit.ref, "id"), who, Styled(day, "dim"), project, said]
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
        "cites": ", ".join(dict.fromkeys(each.ref for each in entry.citations)) or "nothing",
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


def conversation(messages: Sequence[Message], cited: Sequence[Citation] = ()) -> Iterator[Line]:
    """Text is indented, so that it cannot pass for another message's heading."""
    for message in messages:
        context = cited and not any(each.start <= message.seq <= each.end for each in cited)
        labels = "  (context)" if context else ""
        labels += "  (superseded)" if message.superseded else ""
        yield [
            Styled(message.ref, "id"),
            "  ",
            Styled(one_line(message.speaker), "bold"),
            Styled(f"  {minute(message.at)}{labels}", "dim"),
        ]
        quotes = [each.quote for each in cited if each.quote and each.start == message.seq]
        line: Line = ["  "]
        done = 0
        for start, end in sorted(quotes):
            start, end = max(start, done), max(end, done)  # two quotes can overlap
            line.append(_indented(message.text[done:start]))
            line.append(Styled(_indented(message.text[start:end]), "quote"))
            done = end
        rest = _indented(message.text[done:])
        yield [*line, Styled(rest, "dim") if context else rest]


def _indented(text: str) -> str:
    return text.replace("\n", "\n  ")


def evidence(cited: Expansion) -> Iterator[Line]:
    """Messages that are cited for several quotes are shown once."""
    alike: dict[object, list[Passage]] = {}
    for passage in cited.passages:
        texts = [message.text for message in passage.messages]
        alike.setdefault((passage.citation.ref, passage.status, *texts), []).append(passage)
    for position, passages in enumerate(alike.values()):
        first = passages[0]
        if position:
            yield []
        if first.explanation:
            yield [Styled(first.citation.ref, "id"), "  ", first.explanation]
        yield from conversation(first.messages, [each.citation for each in passages])


def hit_json(hit: Hit) -> dict[str, Any]:
    if hit.kind != "message":
        return {**asdict(hit), **hit.to_record()}
    shown = ("kind", "id", "ref", "session", "seq", "project", "role", "name", "text", "metadata")
    data = {**{name: getattr(hit, name) for name in shown}, "at": iso_time(hit.at)}
    return data | {"superseded": hit.superseded} if hit.superseded else data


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
