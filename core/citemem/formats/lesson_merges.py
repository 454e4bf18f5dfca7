"""Sorting out lessons that a git merge has mixed up.

Git writes the lines that two lessons have in common only once, and it can put what is left of a
deleted lesson anywhere in the one that took its place. Each lesson's end line lists its lines, so
they can be picked out again. Lines that are nobody's are set apart, to be reported and kept.
"""

import re
from itertools import groupby, takewhile

from citemem.formats import common, lesson_header
from citemem.formats.lesson_ends import BLANK, END, Listed, line_checksum, listed
from citemem.formats.lesson_header import HEADING
from citemem.text.markdown import trimmed

STRAYS = "# Lines outside any lesson"
_COMMENT = re.compile(r"(?m)^[ \t]*<!--\s+citemem[:\s](?:[^<]|<(?!!--))*?-->")
"""A lesson's comment, or its end line."""
_AS_WRITTEN = re.compile(r"#.*\s+Keywords: .*\nRecorded At: .*\nOutcome: .*\s+<!-- citemem: ")
_DATE = re.compile(r"(?i)Recorded\sAt:\s\S+")


def untangle(chunks: list[str], *, in_git: bool) -> str | None:
    """Given a file cut at its headings, its text with each lesson whole. None if they all are."""
    if not (mixed := _mixed_up(chunks, in_git)):
        return None
    lines: list[str] = []
    settled: set[int] = set()
    for position, chunk in enumerate(chunks):
        if position in mixed:
            chunk = _COMMENT.sub(lambda wrapped: " ".join(wrapped[0].split()), chunk)
        start = len(lines)
        lines += common.lines(chunk)
        if position not in mixed and END.search(chunk):  # with none, it may top a mixed-up lesson
            settled.update(range(start, len(lines)))
    return _Sorter(lines, settled).text()


def _mixed_up(chunks: list[str], in_git: bool) -> set[int]:
    """The positions of the chunks that have an end line, but are not just one lesson."""
    ends = {at: found for at, chunk in enumerate(chunks) if (found := list(END.finditer(chunk)))}
    headings = [line_checksum(chunk.partition("\n")[0]) for chunk in chunks]
    mixed = {at for at, own in ends.items() if len(own) > 1 or (in_git and _has_more(own[0]))}
    retitled = {at for at, own in ends.items() if not own[0][1].startswith(headings[at])}
    if not mixed and not retitled:
        return mixed
    lists = {at: list(map(listed, own)) for at, own in ends.items()}
    tops = {line for own in lists.values() for each in own for line in (each.heading, each.date)}
    spare = {each for at, each in enumerate(headings) if at in retitled or at not in ends}
    for at, (own, *_) in lists.items():
        dates = set(map(line_checksum, _DATE.findall(chunks[at])))
        has_anothers_top = tops & ({headings[at], *dates} - {own.heading, own.date})
        if has_anothers_top or (at in retitled and (own.heading in spare or not dates)):
            mixed.add(at)
    return mixed


def _has_more(end: re.Match[str]) -> bool:
    """Whether a lesson has lines above its comment or below its end line, or a second comment."""
    chunk = end.string
    if not (first := _COMMENT.search(chunk)) or first.start() == end.start():
        return False
    if chunk[end.end() :].strip() or _COMMENT.search(chunk, first.end(), end.start()):
        return True
    if _AS_WRITTEN.match(chunk):
        return False
    above = trimmed(chunk[: first.start()]).partition("\n")[2]
    return len(_DATE.findall(above)) > 1 or bool(lesson_header.labelled(above)[1])


class _Sorter:
    def __init__(self, lines: list[str], settled: set[int]) -> None:
        """The `settled` lines stay where they are, though another lesson may share one."""
        self._lines, self._sums, self._settled = lines, list(map(line_checksum, lines)), settled
        self._ends = {n: listed(end) for n, line in enumerate(lines) if (end := END.match(line))}
        self._present = set(self._sums)
        self._taken: set[int] = set()

    def text(self) -> str:
        lessons: dict[int, str] = {}
        for end, own in self._ends.items():
            comment = None if end in self._settled else self._comment(end, own)
            if comment is not None and (body := self._body(comment, end, own)):
                top = self._header(comment, own)
                lessons[end] = top + "".join(map(self._take, [comment, *body, end, None]))
        written = {each for own in self._ends.values() for each in (BLANK, *own[:-1], *own.body)}
        result = []
        for taken, run in groupby(range(len(self._lines)), self._taken.__contains__):
            numbers = list(run)
            if taken:
                result += [lessons[n] for n in numbers if n in lessons]
                continue
            # Without a heading, they would pass for a part of the lesson above.
            loose = list(takewhile(lambda n: not HEADING.match(self._lines[n]), numbers))
            if any(self._sums[n] not in written and not self._is_comment(n) for n in loose):
                result += [f"{STRAYS}\n\n", *(self._lines[n] for n in loose)]
            result += [self._lines[n] for n in numbers[len(loose) :]]
        return "".join(result)

    def _comment(self, end: int, own: Listed) -> int | None:
        if own.comment in self._present:
            return self._above(end, own.comment)
        edited = next(filter(self._is_boundary, reversed(range(end))), end)
        return edited if edited not in self._ends and self._is_comment(edited) else None

    def _body(self, comment: int, end: int, own: Listed) -> list[int | None]:
        """The numbers of a lesson's lines, if they are sure. None stands for a blank line."""
        between = range(comment + 1, end)
        if not any(map(self._is_boundary, between)):
            return list(between)  # with all that a person has typed there
        rest, found = iter(between), []
        for each in own.body:
            number = None if each == BLANK else next((n for n in rest if self._sums[n] == each), -1)
            found.append(number)
        return [] if -1 in found else found

    def _header(self, comment: int, own: Listed) -> str:
        """The lines above a lesson's comment. They are gone if another clone deleted it."""
        if (date := self._above(comment, own.date)) is not None:
            heading, keywords = self._heading(date, own), self._keywords(date, own)
            outcome = self._outcome(date, comment, own)
            if None not in (heading, keywords, outcome):
                return "".join(map(self._take, [heading, None, keywords, date, outcome, None]))
        return f"{STRAYS}\n\n"

    def _heading(self, date: int, own: Listed) -> int | None:
        if (written := self._above(date, own.heading)) is not None:
            return written
        nearest = next((n for n in reversed(range(date)) if HEADING.match(self._lines[n])), None)
        others = {each.heading for each in self._ends.values() if each.date != own.date}
        return None if nearest is None or self._sums[nearest] in others else nearest

    def _keywords(self, date: int, own: Listed) -> int | None:
        above = takewhile(lambda n: self._lines[n].startswith("Keywords:"), reversed(range(date)))
        shared = self._above(date, own.keywords)
        return max(above, key=lambda n: self._sums[n] == own.keywords, default=shared)

    def _outcome(self, date: int, comment: int, own: Listed) -> int | None:
        first = next((n for n in range(date, comment) if self._is_outcome(n)), comment)
        together = takewhile(self._is_outcome, range(first, comment))
        return max(together, key=lambda n: self._sums[n] == own.outcome, default=None)

    def _above(self, number: int, checksum: str) -> int | None:
        numbers = reversed(range(number if checksum in self._present else 0))
        return next((n for n in numbers if self._sums[n] == checksum), None)

    def _take(self, number: int | None) -> str:
        if number is None:
            return "\n"
        if number not in self._settled:
            self._taken.add(number)
        return self._lines[number].rstrip("\r\n") + "\n"

    def _is_outcome(self, number: int) -> bool:
        return self._lines[number].startswith("Outcome:")

    def _is_comment(self, number: int) -> bool:
        return bool(_COMMENT.match(self._lines[number]))

    def _is_boundary(self, number: int) -> bool:
        return self._is_comment(number) or bool(HEADING.match(self._lines[number]))
