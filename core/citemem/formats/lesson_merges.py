"""Sorting out lessons that a git merge has interleaved.

When two clones each append a lesson, git writes the lines that the two have in common only once.
Each lesson's end line lists its lines, so they can be picked out again.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from citemem.formats import common
from citemem.formats.lesson_ends import BLANK, END, line_checksum, listed

_COMMENT = r"(?m)^[ \t]*<!--\s+citemem[:\s][^<]*?-->"
_HEADING = re.compile(r"\ufeff?#[ \t]")
_DATE_LINE = slice(3, 4)
"""Of a lesson's lines, the one that its revisions share and other lessons do not."""
_STRAYS = "# Lines that a merge left outside any lesson\n\n"


class _Lesson(NamedTuple):
    own: list[int]
    """The numbers of its lines that were found, blank ones aside."""
    end: int
    listed: list[str]
    intact: bool
    """Whether all its lines were found. If not, a person has edited it."""


def is_tangled(chunk: str) -> bool:
    """Whether the text under one heading holds the end of another lesson. This is quick."""
    ends, heading = list(END.finditer(chunk)), chunk.partition("\n")[0]
    return len(ends) > 1 or any(not end[1].startswith(line_checksum(heading)) for end in ends)


def untangle(text: str) -> str:
    """The text with each lesson whole. No line that a person typed is dropped."""
    lines = common.lines(re.sub(_COMMENT, lambda wrapped: " ".join(wrapped[0].split()), text))
    sums = list(map(line_checksum, lines))
    where: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(sums):
        where[each].append(number)
    ends = {n: listed(end) for n, line in enumerate(lines) if (end := END.match(line))}
    found = [_find(end, own, lines, where) for end, own in ends.items()]
    # An end line may be all that is left of an earlier revision of a lesson that is there.
    dates = {tuple(lesson.listed[_DATE_LINE]) for lesson in found if lesson.intact}
    lessons = [x for x in found if x.intact or (x.own and tuple(x.listed[_DATE_LINE]) not in dates)]
    result, done = [], 0
    for group in _overlapping(lessons):
        start, stop = group[0].own[0], max(lesson.end for lesson in group) + 1
        result += [*lines[done:start], *_sorted_out(group, range(start, stop), lines, sums)]
        done = stop
    return "".join([*result, *lines[done:]])


def _find(end: int, listed: list[str], lines: list[str], where: dict[str, list[int]]) -> _Lesson:
    def above(checksum: str, number: int) -> int:
        count = bisect_left(where[checksum], number)
        return where[checksum][count - 1] if count else -1

    wanted, number = [each for each in listed if each != BLANK], end
    for each in reversed(wanted):  # up to the nearest heading that has them all below it
        number = above(each, number)
    if wanted and number >= 0:
        own = []
        for each in wanted:  # and down again, taking the first of each
            own.append(number := where[each][bisect_left(where[each], number)])
            number += 1
        return _Lesson(own, end, listed, intact=True)
    if (date := max((above(each, end) for each in listed[_DATE_LINE]), default=-1)) < 0:
        return _Lesson([], end, listed, intact=False)
    from difflib import SequenceMatcher

    if (start := above(listed[0], date)) < 0:  # its title was edited
        start = next((n for n in reversed(range(date)) if _HEADING.match(lines[n])), date)
    sums = list(map(line_checksum, lines[start:end]))
    runs = SequenceMatcher(None, listed, sums, autojunk=False).get_matching_blocks()
    own = [start + run.b + offset for run in runs for offset in range(run.size)]
    return _Lesson(sorted({start, *own}), end, listed, intact=False)


def _overlapping(lessons: list[_Lesson]) -> Iterator[list[_Lesson]]:
    group: list[_Lesson] = []
    for lesson in sorted(lessons):
        if group and lesson.own[0] > max(each.end for each in group):
            yield group
            group = []
        group.append(lesson)
    if group:
        yield group


def _sorted_out(group: list[_Lesson], span: range, lines: list[str], sums: list[str]) -> list[str]:
    """The intact lessons of a span, and then whatever else it holds, in its order."""
    intact = [lesson for lesson in group if lesson.intact]
    claimed = {number for lesson in intact for number in (*lesson.own, lesson.end)}
    others = [number for number in span if number not in claimed]
    has_stranger = any(_HEADING.match(lines[n]) or re.match(_COMMENT, lines[n]) for n in others)
    if not intact or (len(group) == 1 and not has_stranger):
        return [lines[number] for number in span]
    result = []
    for lesson in intact:
        own = iter(lesson.own)
        result += ["\n" if each == BLANK else lines[next(own)] for each in lesson.listed]
        result += [lines[lesson.end].rstrip() + "\n", "\n"]
    # A line that two lessons have may be there twice, with both matched to the same copy.
    known = {each for lesson in intact for each in lesson.listed}
    edited = {number for lesson in group if not lesson.intact for number in lesson.own}
    loose = takewhile(lambda n: n not in edited and not _HEADING.match(lines[n]), others)
    spare = {n for n in loose if sums[n] in known or re.match(_COMMENT, lines[n])}
    spare |= {n for n in others if sums[n] == BLANK and edited and n not in edited}
    spare |= {n for n in others if END.match(lines[n])} - {lesson.end for lesson in group}
    rest = [lines[number] for number in sorted(edited.union(others) - spare)]
    # Without a heading, they would pass for a part of the lesson above, in whatever project.
    return [*result, *([_STRAYS] if rest and not _HEADING.match(rest[0]) else []), *rest]
