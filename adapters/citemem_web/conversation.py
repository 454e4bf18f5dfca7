"""A message as a page shows it: marked, and cut around its mark if it is long."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citemem import Message, Passage
from citemem.kit import after_cuts
from citemem_web import highlight
from citemem_web.highlight import Run, Span, Stretch
from citemem_web.request import Visit

WHOLE, BRIEF = (2_000, 40), (320, 4)
"""About how many characters and lines are shown of a message, and of one that is only context."""


class Said(NamedTuple):
    message: Message
    runs: list[Run]
    flag: str = ""
    """Why it stands out from those around it, if it does."""


class Source(NamedTuple):
    """A passage beside an entry."""

    title: str
    passage: Passage
    messages: list[Said]
    link: str
    """To its session, if the store has that."""


def said(
    visit: Visit,
    message: Message,
    marks: Sequence[Span] = (),
    flag: str = "",
    room: tuple[int, int] = WHOLE,
    focus: Span | None = None,
) -> Said:
    """The `focus` stays in view. By default it is the first of the `marks`."""
    stretches = [*_changes(message), *(Stretch(*span, "mark") for span in marks)]
    is_whole = visit.query.get("whole") == message.ref
    focus = focus or (marks[0] if marks else (0, 0))
    kept = (0, len(message.text)) if is_whole else highlight.around(message.text, focus, *room)
    return Said(message, highlight.styled(message.text, stretches, kept, focus[0]), flag)


def source(visit: Visit, title: str, passage: Passage, flag: str, most: int) -> Source:
    """At most `most` messages. A cited turn can hold hundreds, and its session has them all."""
    cited = passage.citation
    shown, link = [], ""
    for message in passage.messages[:most]:
        is_cited = cited.start <= message.seq <= cited.end
        quote = [cited.quote] if cited.quote and message.seq == cited.start else []
        room = WHOLE if is_cited and (quote or cited.start == cited.end) else BRIEF
        shown.append(said(visit, message, quote, flag if is_cited else "", room))
        if is_cited and cited.digest and not link:
            link = visit.to_message(message, quote="{}-{}".format(*quote[0]) if quote else None)
    return Source(title, passage, shown, link)


def _changes(message: Message) -> Iterator[Stretch]:
    """The sentences that were corrected later, and the places of those that were forgotten."""
    for sentence in message.superseded:
        if (start := message.text.find(sentence)) >= 0:
            yield Stretch(start, start + len(sentence), "superseded")
    for cut in message.cuts:
        yield Stretch(*after_cuts(cut, message.cuts), "forgotten")
