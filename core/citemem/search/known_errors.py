"""Whether pasted text, such as an error, has been seen before, and what was then done about it."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from citemem.index import word_lists
from citemem.index.document import prose_and_traffic, traffic_term
from citemem.index.escapes import as_printed, uncoloured
from citemem.index.keys import CODE_BITS
from citemem.index.terms import content_terms
from citemem.search.query.analysis import skipped_keys
from citemem.search.query.matches import outside

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from citemem.model.message import Message
    from citemem.protocols.index import Index
    from citemem.protocols.store import Reader

_WORDS = (
    r"err(?:or|no)|err\b(?<!\werr)|exception|fail|fatal|panic|denied|refused|invalid|unable to"
    r"|cannot|can't|could not|couldn't|not found|no such|undefined|unexpected|timed out|warning:"
    r"|abort|segmentation|killed|does not exist|rejected|unknown|unsupported|illegal|forbidden"
    r"|unauthori[sz]ed|out of memory|too many|exceeded|overflow|crash|not (?:allow|permitt|defin)ed"
    r"|错误|失败|异常|无法"
)
_CODES = r"[Ee](?<!\w.)[A-Za-z]{3,}[A-Z]\b|\.\w{1,4}:\d+:|\d(?<=[A-Z-]\d)\d{3,4}:"
"""Such as ENOENT, ORA-01555, and a file's name with a line number."""
_WITH_DIGIT = r"(?a)\b[A-Za-z_]*+\d\w*"
"""A number, or a generated name such as a pod's or a temporary folder's."""
_LINE_CHARS = 300
_FEWEST_TERMS = 2
_MOST_LINES = 6
_MOST_READ = 12
"""How many of the messages that have a line's terms are read, to see if they have the line."""
_MOST_TIMES = 3
"""At how many of the times that an error came up its fix is looked for."""
_FIX_WITHIN = 80
TELLING_TERMS = 5
_QUESTION_ENDS = ("?", "？")


class Sightings(NamedTuple):
    line: str
    messages: list[Message]
    """The last few that hold the line, latest first."""


class KnownError(NamedTuple):
    line: str
    message: Message
    """An earlier message that holds the line."""
    fix: Message | None
    """The message that is most likely to say what was done, then or an earlier time."""


def error_lines(text: str) -> list[str]:
    """The distinct lines of a text that read like errors, in order."""
    lines = [_trimmed(line) for line in text.splitlines() if _reads_like_error(line)]
    return [line for line in dict.fromkeys(lines) if len(content_terms(line)) >= _FEWEST_TERMS]


def _reads_like_error(line: str) -> bool:
    # A pattern of plain words in one case is many times quicker than a mixed one.
    return bool(_pattern(_WORDS).search(line.lower()) or _pattern(_CODES).search(line))


def seen_before(
    reader: Reader, text: str, skip: tuple[str, int] | None = None
) -> KnownError | None:
    """The latest of the `sightings`, and a guess at the fix for search to offer."""
    if not (seen := sightings(reader, text, skip)):
        return None
    fix = _telling_fix(reader, seen.messages, content_terms(seen.line), skip)
    return KnownError(seen.line, seen.messages[0], fix)


def sightings(reader: Reader, text: str, skip: tuple[str, int] | None) -> Sightings | None:
    """The latest messages that hold an error line of `text`, if need be with other numbers.

    `skip` is a session, and the `seq` from which its messages do not count.
    """
    lines = [part for line in error_lines(text) for part in _pasted_parts(line)]
    return _first_seen(reader, lines, skip)


def holds_line(text: str, line: str) -> bool:
    """Whether the text has the line, perhaps with other numbers."""
    return _holds(text, _without_numbers(line), _without_numbers)


def aftermath(reader: Reader, error: Message, skip: tuple[str, int] | None) -> Iterator[Message]:
    """What follows an error, in its turn and the next."""
    end = error.seq + _FIX_WITHIN
    if skip and skip[0] == error.session:
        end = min(end, skip[1] - 1)
    later_turns = 0
    for message in reader.messages(error.session, error.seq + 1, end):
        later_turns += message.role == "user"
        if later_turns > 1:
            return
        yield message


def quoted(reader: Reader, text: str, skip: tuple[str, int] | None = None) -> Message | None:
    """The latest message that holds, word for word, a line of `text` that is not a question."""
    lines = [_trimmed(line) for line in text.splitlines()]
    lines = [line for line in lines if line.count(" ") >= 4 and not line.endswith(_QUESTION_ENDS)]
    found = _first_seen(reader, lines, skip)
    return found.messages[0] if found else None


def _first_seen(reader: Reader, lines: list[str], skip: tuple[str, int] | None) -> Sightings | None:
    if not lines:
        return None
    index = reader.index
    # The longest lines say most. A short one, such as "exit status 1", goes with any error.
    lines = sorted(dict.fromkeys(lines), key=len, reverse=True)[:_MOST_LINES]
    terms = {line: content_terms(line) for line in lines}
    every_term = set[str]().union(*terms.values())
    skipped = skipped_keys(skip, index)
    found = index.postings([*every_term, *map(traffic_term, every_term)], ["message"])
    runs = {term: outside(run, skipped) for term, run in found.items()}
    for line in lines:
        holders = 3 * len(line) >= len(lines[0]) and _holders(line, terms[line], runs, index)
        if holders:
            return Sightings(line, holders)
    return None


def _holders(
    line: str, terms: set[str], runs: dict[str, Sequence[int]], index: Index
) -> list[Message]:
    """The latest messages that hold the line, latest first."""
    words = terms & content_terms(_pattern(_WITH_DIGIT).sub(" ", line))
    for wanted, fold in ((terms, _folded), (words, _without_numbers)):
        if len(wanted) < _FEWEST_TERMS:
            continue
        # Where it was printed comes before where someone quoted it.
        for spelt in (map(traffic_term, wanted), wanted):
            keys = _in_all([runs.get(term, ()) for term in spelt])
            latest = index.latest(keys, _MOST_READ) if keys else []
            hits = index.hits(latest) if latest else {}
            messages = [hit for key in latest if (hit := hits.get(key)) and hit.kind == "message"]
            messages.sort(key=lambda each: each.role == "assistant")
            holding = (each for each in messages if _holds(each.text, fold(line), fold))
            if holders := list(islice(holding, _MOST_TIMES)):
                return holders
    return []


def _holds(text: str, folded_line: str, fold: Callable[[str], str]) -> bool:
    return any(folded_line in fold(form) for form in {uncoloured(text), as_printed(text)})


def _in_all(runs: list[Sequence[int]]) -> list[int]:
    rarest, *others = sorted(runs, key=len)
    keys = [posting >> CODE_BITS for posting in rarest]
    for run in others:
        last = len(run) - 1
        keys = [k for k in keys if run[bisect_left(run, k << CODE_BITS, 0, last)] >> CODE_BITS == k]
    return keys


def _telling_fix(
    reader: Reader, times: list[Message], terms: set[str], skip: tuple[str, int] | None
) -> Message | None:
    """The latest fix that says more than "Fixed it again.", or else the latest."""
    short = None
    for fix in filter(None, (_fix(reader, error, terms, skip) for error in times)):
        if len(content_terms(prose_and_traffic(fix)[0])) >= TELLING_TERMS:
            return fix
        short = short or fix
    return short


def _fix(
    reader: Reader, error: Message, terms: set[str], skip: tuple[str, int] | None
) -> Message | None:
    """In the error's turn or the next: the prose that best names the error and explains it."""
    best, best_score, later_turns = None, 0.0, 0
    for message in aftermath(reader, error, skip):
        later_turns += message.role == "user"
        prose, calls = prose_and_traffic(message)
        words = content_terms(prose)
        explains = not word_lists.CAUSE.isdisjoint(words)
        closes_turn = message.role == "assistant" and not calls
        may_be_fix = explains or (closes_turn and not later_turns)
        if len(words) < 3 or not may_be_fix or message.superseded:
            continue
        score = 2 * len(words & terms) / len(terms) + explains + closes_turn - later_turns
        if score > best_score:
            best, best_score = message, score
    return best


def _pasted_parts(line: str) -> list[str]:
    """The line, and what may be the error within a sentence: a quotation, or what follows ":"."""
    parts = [text for _, text in _pattern(r"([`\"“])(.{12,}?)(?:\1|”)").findall(line)]
    parts += [line[colon.end() :] for colon in _pattern(r": |：").finditer(line)][:2]
    parts = [_pattern(r"[.,;。，] ?[^.,;。，]*[?？]$").sub("", part) for part in [line, *parts]]
    return [part for part in parts if not part.endswith(_QUESTION_ENDS) and error_lines(part)]


def _trimmed(line: str) -> str:
    line = " ".join(uncoloured(line).split())
    return line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS].rpartition(" ")[0]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _without_numbers(text: str) -> str:
    return _pattern(_WITH_DIGIT).sub("0", _folded(text))


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since most searches need few of them."""
    return re.compile(source)
