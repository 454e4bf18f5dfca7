"""Which of a session's tool traffic is worth a model's attention.

Most of a coding session is file dumps and edits, and its prose says what they came to. So a busy
turn is reduced to its prose, its failures, and the first steps that were taken after each.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from citemem.model.message import Message
from citemem.text.failures import failure_lines, only_looks
from citemem.text.measure import head, shorten, size

_FEW_RESULTS = 3
"""A turn with no more tool results than this shows a little of each."""
_FIX_STEPS = 4
"""How many steps after a failure are taken for its fix."""
_CALL_BYTES = 300
_FAILURE_BYTES = 500
_RESULT_BYTES = 300
_FIX_RESULT_BYTES = 120

_CALL = re.compile(r"^(?=\[calls [^\]\n]{1,200}\])", re.MULTILINE)
# Some agents read through the shell. Output that is sent to a file is a write.
_READING_COMMAND = re.compile(
    r'"(?:command|cmd)": ?(?:\["\w+", ?"-l?c", ?)?"'
    r'(?:cat|head|tail|nl|ls|find|grep|rg|sed -n|git (?:status|diff|log|show))\b(?![^"]* >)'
)


def shown_texts(messages: Iterable[Message]) -> Iterator[str]:
    """For each message, as much of its text as a model is shown. That may be none."""
    for _, turn in groupby(messages, key=lambda message: message.turn):
        yield from _of_turn(list(turn))


def _of_turn(turn: list[Message]) -> Iterator[str]:
    failures = {m.seq: lines for m in turn if m.role == "tool" and (lines := _failure(m))}
    is_quiet = sum(message.role == "tool" for message in turn) <= _FEW_RESULTS
    fix_steps_left, failed_tool = 0, None
    for position, message in enumerate(turn):
        if message.seq in failures:
            fix_steps_left, failed_tool = _FIX_STEPS, message.name
            yield failures[message.seq]
        elif message.role == "tool" and is_quiet:
            yield _cut(message.text, _RESULT_BYTES)
        elif message.role == "tool":
            is_retry = fix_steps_left and message.name == failed_tool
            yield _cut(message.text, _FIX_RESULT_BYTES) if is_retry else ""
        elif message.role == "assistant":
            prose, *calls = _CALL.split(message.text)
            if not is_quiet and not _next_results_fail(turn, position, failures):
                calls = [call for call in calls if _acts(call)][:fix_steps_left]
                fix_steps_left -= len(calls)
            yield " ".join([prose, *(_cut(call, _CALL_BYTES) for call in calls)]).strip()
        else:
            yield message.text


def _next_results_fail(turn: list[Message], position: int, failures: dict[int, str]) -> bool:
    for later in range(position + 1, len(turn)):
        if turn[later].role != "tool":
            break
        if turn[later].seq in failures:
            return True
    return False


def _acts(call: str) -> bool:
    tool, _, arguments = call.partition("]")
    return not only_looks(tool) and not _READING_COMMAND.search(arguments[:_CALL_BYTES])


def _failure(result: Message) -> str:
    """The lines of a tool's output that report a failure, each with the two after it."""
    lines = [line for line in result.text.splitlines() if line.strip()]
    if not (found := failure_lines(result.name, lines)):
        return ""
    if size(result.text) <= _FAILURE_BYTES:
        return result.text
    numbers = sorted({number + step for number in found for step in range(3)})
    kept = dict.fromkeys(head(lines[n].strip(), 240) for n in numbers if n < len(lines))
    return _cut("\n".join(kept), _FAILURE_BYTES)


def _cut(text: str, limit: int) -> str:
    return shorten(text.strip(), limit)
