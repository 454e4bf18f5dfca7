"""The JSON values in a file: one on each line, one in all, or several run together."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from citemem import limits
from citemem.errors import InvalidInput

Record = tuple[int, Any]
"""A value, and the line on which it starts."""
Complain = Callable[[int, str], None]

# No store can hold NaN, which Python writes for an empty cell.
# A table's whole numbers often come out as 12.0.
_DECODER = json.JSONDecoder(
    parse_constant=lambda name: None,
    parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else float(text),
)
# Joining two files leaves the second one's byte-order mark between their values.
_BETWEEN = " \t\r\n,\ufeff"
_VALUE = re.compile(f"[^{_BETWEEN}]")
_MOST_FAULTS = 100


def records(file: IO[str], complain: Complain) -> Iterator[Record]:
    """JSON Lines are read as they come, so only other files have to fit the size limit."""
    first = file.readline(limits.FILE_BYTES + 1)
    if first.startswith("{") and first.rstrip().endswith("}"):
        lines = chain([first], iter(partial(file.readline, limits.FILE_BYTES + 1), ""))
        for number, line in enumerate(lines, 1):
            yield from _values(line, number, complain)
    else:
        yield from _values(first + file.read(limits.FILE_BYTES + 1 - len(first)), 1, complain)


def _values(text: str, line: int, complain: Complain) -> Iterator[Record]:
    if len(text) > limits.FILE_BYTES:
        raise InvalidInput(f"it holds more than {limits.FILE_BYTES:,} characters of JSON; split it")
    first_line, counted, position, faults = line, 0, 0, 0
    while start := _VALUE.search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, position = _DECODER.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                last = text.count("\n", 0, len(text.rstrip()))
                complain(
                    first_line + min(error.lineno - 1, last), f"not valid JSON: {_cause(error)}"
                )
            else:
                complain(line, "not valid JSON: it is nested too deeply, or a number is too long")
            # Only a line that opens a value at the margin is surely outside the broken one.
            again = re.compile(r"\n(?=[{\[])").search(text, counted)
            if not again:
                return
            if (faults := faults + 1) == _MOST_FAULTS:
                complain(line, f"after {_MOST_FAULTS} faults, the rest of the file is not read")
                return
            position = again.end()
        else:
            yield line, value


def _cause(error: json.JSONDecodeError) -> str:
    ahead = error.doc[error.pos : error.pos + 3]
    if not ahead.strip():
        return "it stops too soon"
    # Python points at the bracket before version 3.13, and at the comma from then on.
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos :]
    if comma := re.match(r"[^,]?,\s*([]}])", before + after):
        return f"a comma before {comma[1]}"
    causes = {
        ("```",): "a Markdown fence",
        ("//", "/*", "#"): "a comment",
        ("'", "“", "”"): 'text must be in straight double quotes (")',
    }
    plain = error.msg.removesuffix(" at").removesuffix(" starting")
    return next((cause for starts, cause in causes.items() if ahead.startswith(starts)), plain)
