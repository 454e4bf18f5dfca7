"""All that is printed passes through here: data to stdout, remarks to stderr, no stored escapes."""

import io
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import click

# Control characters, and those that reorder a line or pass for a line end.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LOOKS = {"id": "36", "dim": "2", "bold": "1", "bad": "31", "warn": "33", "quote": "1;4"}


class Styled(NamedTuple):
    text: str
    look: str


Piece = str | Styled
Line = list[Piece]


def set_up() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    logger = logging.getLogger("citemem")
    logger.handlers = [_Remarks()]


def safe(text: str) -> str:
    """With each control character spelt out as JSON spells it."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def show(lines: Iterable[Line]) -> None:
    _write(lines, err=False)


def show_json(value: object) -> None:
    show([[json.dumps(value, ensure_ascii=False, indent=2)]])


def remark(*pieces: Piece) -> None:
    _write([list(pieces)], err=True)


def complain(error: object) -> None:
    remark(Styled("Error: ", "bad"), str(error))


def confirm(question: str) -> bool:
    """No answer, as in a script, is a no."""
    try:
        return click.confirm(safe(question), err=True)
    except click.Abort:
        remark("\nThere was no answer. In a script, add --yes.")
        return False


def choose(question: str, letters: str) -> str | None:
    """One of the letters, or None if there is no answer, as in a script."""
    try:
        choices = click.Choice(list(letters), case_sensitive=False)
        return str(click.prompt(question, type=choices, err=True))
    except click.Abort:
        remark("")
        return None


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@contextmanager
def progress(
    doing: str, total: int | None = None, *, counting: bool = True
) -> Iterator[Callable[[int], None]]:
    """A bar while the block runs, if a person is watching. Call the result with each advance."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from rich import progress as bars
    from rich.console import Console

    done = "{task.completed:,.0f}" if counting else ""
    with bars.Progress(
        bars.TextColumn(doing),
        bars.BarColumn(),
        bars.TextColumn(f"{done} of {total:,}" if total else done),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=total or None)
        yield lambda count: bar.advance(task, count)


def _write(lines: Iterable[Line], *, err: bool) -> None:
    stream = sys.stderr if err else sys.stdout
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def drawn(piece: Piece) -> str:
        if isinstance(piece, str):
            return safe(piece)
        text = safe(piece.text)
        return f"\x1b[{_LOOKS[piece.look]}m{text}\x1b[0m" if colour and text else text

    text = "".join("".join(map(drawn, line)) + "\n" for line in lines)
    # A file name can hold bytes that are not text.
    click.echo(text.encode(errors="backslashreplace").decode(), nl=False, err=err, color=colour)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(Styled("Warning: ", "warn"), record.getMessage())
