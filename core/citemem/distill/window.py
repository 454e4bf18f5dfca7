"""A window: as many of a session's new messages as one request holds, each as one line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

from citemem import clock
from citemem.distill import traffic
from citemem.distill.cursors import Cursor
from citemem.entries.superseded import trimmed
from citemem.model.message import Message, Session
from citemem.scoped_store import ScopedStore
from citemem.text.data_tags import escape_tags
from citemem.text.measure import one_line, tokens

_READ_AHEAD = 2000
_READ_BEHIND = 50
"""Messages that are looked at again, for a failure whose fix is among the new ones."""
_CHARS_PER_TOKEN = 4
"""The most that `tokens` counts as one, which bounds how much of a long text is looked at."""
_LEAST_PIECE_CHARS = 100
_OVERLAP_CHARS = 300
_QUESTION_CHARS = 200


class Window(NamedTuple):
    messages: list[Message]
    """All that it covers, with the tool traffic that has no line."""
    lines: list[str]
    end: Cursor
    """Where the cursor stands once this window is distilled."""
    question: Message | None = None
    """What the assistant asked just before the window, which its first message answers."""
    question_line: str = ""

    @property
    def tokens(self) -> float:
        return sum(map(tokens, self.lines))


def next_window(store: ScopedStore, session: Session, cursor: Cursor, room: float) -> Window:
    """The messages after the cursor whose lines fit in `room` tokens."""
    through = min(cursor.done + _READ_AHEAD, session.last_seq)
    first = max(cursor.done - _READ_BEHIND, 1)
    read = store.read(lambda reader: reader.messages(session.id, first, through))
    visible = [m for m in read if m.project == session.project and not m.hidden]
    done = [message for message in visible if message.seq <= cursor.done]
    new = visible[len(done) :]
    texts = islice(traffic.shown_texts(as_sent(store, m) for m in visible), len(done), None)
    offset = cursor.offset if new and new[0].seq == cursor.done + 1 else 0
    window = _fill(store, new, texts, offset, room, through)
    if new and new[0].role == "user" and not offset and done and _asks(done[-1]):
        asked = as_sent(store, done[-1]).text[-_QUESTION_CHARS:]
        return window._replace(question=done[-1], question_line=escape_tags(one_line(asked)))
    return window


def as_sent(store: ScopedStore, message: Message) -> Message:
    """Without its corrected sentences, or the old claim would come back as a note.

    It is redacted now if it was logged without `redact`, as by a hook.
    """
    message = trimmed(message)
    if message.redacted or not store.settings.redact:
        return message
    redact = store.settings.redact.caching(store.scope.user, message.session)
    name = message.name if message.role == "tool" else redact.value(message.name)
    return replace(message, text=redact(message.text), name=name)


def _asks(message: Message) -> bool:
    ending = message.text[-_QUESTION_CHARS:]
    return message.role == "assistant" and any(mark in ending for mark in "?？؟")


def _fill(
    store: ScopedStore,
    new: Sequence[Message],
    texts: Iterable[str],
    offset: int,
    room: float,
    through: int,
) -> Window:
    lines: list[str] = []
    most_chars, used = int(room * _CHARS_PER_TOKEN), 0.0
    between_turns: tuple[int, int] | None = None
    for position, (message, text) in enumerate(zip(new, texts, strict=True)):
        start = 0 if position else offset
        if len(text.rstrip()) <= start:
            continue
        # A window that is half full may end before a turn, to keep a failure with its fix.
        if message.role == "user" and used >= room / 2:
            between_turns = position, len(lines)
        label = _label(as_sent(store, message), store.settings.timezone)
        line = _line(label, text[start : start + most_chars])
        used += tokens(line) + 1
        if used <= room and len(text) <= start + most_chars:
            lines.append(line)
        elif lines:
            stop, count = between_turns or (position, len(lines))
            return Window(list(new[:stop]), lines[:count], Cursor(new[stop].seq - 1))
        else:
            return _piece(message, label, text, start, room)
    return Window(list(new), lines, Cursor(through))


def _piece(message: Message, label: str, text: str, start: int, room: float) -> Window:
    """The next part of a message that is too long for a window of its own."""
    piece = text[start : start + int(room * _CHARS_PER_TOKEN)]
    while len(piece) > _LEAST_PIECE_CHARS and tokens(_line(label, piece)) + 1 > room:
        piece = piece[: len(piece) * 9 // 10]
    # The pieces overlap, so that a sentence at the cut is whole in the next.
    stop, overlap = start + len(piece), min(len(piece) // 4, _OVERLAP_CHARS)
    end = Cursor(message.seq - 1, stop - overlap) if stop < len(text) else Cursor(message.seq)
    return Window([message], [_line(label, piece)], end)


def _label(message: Message, zone: tzinfo | None) -> str:
    return f"[{message.seq}] {clock.local(message.at, zone):%Y-%m-%d (%A)} {message.speaker[:80]}: "


def _line(label: str, text: str) -> str:
    """On one line, a text cannot pass for further messages."""
    return escape_tags(label + one_line(text))
