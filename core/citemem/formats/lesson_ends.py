"""The line that ends a lesson, and sorting out lessons that a git merge has mixed up.

When two clones each append a lesson, git writes the lines that they have in common only once, so
the two can end up interleaved. The end line lists a checksum for each line of its lesson, by which
those lines are picked out again.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import takewhile

from citemem.formats import common
from citemem.formats.fields import checksum

END = re.compile(r"^[ \t]*<!--\s+citemem:\s+end\s([0-9a-f.\s]*)-->[ \t]*\r?\n?", re.MULTILINE)
_BLANK = "."
_LINE = re.compile(r"\.|[0-9a-f]{6}")


def end_line(lines: list[str]) -> str:
    listed = "".join(map(_line_checksum, lines))
    return f"<!-- citemem: end {listed} -->"


def lists(end: re.Match[str], line: str) -> bool:
    """Whether an end line has this line among its lesson's first few."""
    return checksum(line) in _LINE.findall(end[1][:28])


def is_tangled(chunk: str) -> bool:
    """Whether the text under one heading holds the end of another lesson. This is quick."""
    ends = list(END.finditer(chunk))
    heading = chunk.lstrip("\ufeff").partition("\n")[0]
    return len(ends) > 1 or any(not end[1].startswith(checksum(heading)) for end in ends)


def untangle(text: str, boundary: re.Pattern[str]) -> str:
    """Makes each lesson whole. `boundary` matches the lines that a lesson has only one of.

    Lines that belong to no such lesson, as after an edit by hand, stay, behind those that do.
    """
    lines = common.lines(text)
    sums = [_line_checksum(line.lstrip("\ufeff")) for line in lines]
    where: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(sums):
        where[each].append(number)
    listed = {n: _LINE.findall(m[1]) for n, line in enumerate(lines) if (m := END.match(line))}
    found = {end: own for end in listed if (own := _own_lines(listed[end], end, where))}
    uses = Counter(number for own in found.values() for number in own)
    whole: dict[int, list[str]] = defaultdict(list)
    taken: set[int] = set()
    tangled_until = 0
    for end, own in sorted(found.items(), key=lambda lesson: lesson[1]):
        others = sorted(set(range(own[0], end)).difference(own))
        shares_lines = own[0] < tangled_until or any(uses[n] > 1 for n in own)
        if not shares_lines and not any(boundary.match(lines[n]) for n in others):
            continue
        tangled_until = max(tangled_until, end)
        rest = iter(own)
        whole[own[0]] += ["\n" if each == _BLANK else lines[next(rest)] for each in listed[end]]
        whole[own[0]] += [lines[end].rstrip() + "\n", "\n"]
        # A line that two lessons both have may be there twice, with both matched to one copy.
        ours = takewhile(lambda n: uses[n] or n in found or not boundary.match(lines[n]), others)
        taken |= {*own, end, *(n for n in ours if sums[n] in listed[end])}
    return "".join(
        "".join(whole.get(number, ())) + ("" if number in taken else line)
        for number, line in enumerate(lines)
    )


def _own_lines(listed: list[str], end: int, where: dict[str, list[int]]) -> list[int]:
    """Where the listed lines are, blank ones aside. Nothing if one is missing, as after an edit."""
    wanted, number = [each for each in listed if each != _BLANK], end
    for each in reversed(wanted):  # up to the nearest heading that has them all below it
        if not (above := bisect_left(where.get(each, []), number)):
            return []
        number = where[each][above - 1]
    own = []
    for each in wanted:  # and down, taking the first of each
        own.append(number := where[each][bisect_left(where[each], number)])
        number += 1
    return own


def _line_checksum(line: str) -> str:
    return checksum(line) if line.strip() else _BLANK
