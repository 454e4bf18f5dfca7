"""What a transcript shows to have mended an error: words about it, or the calls that were made."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, NamedTuple

from citemem.index import word_lists
from citemem.index.document import prose_and_traffic
from citemem.index.terms import content_terms
from citemem.search.known_errors import TELLING_TERMS, aftermath, holds_line
from citemem.text.failures import has_failed, only_looks
from citemem.text.patterns import has

if TYPE_CHECKING:
    from collections.abc import Iterator

    from citemem.model.message import Message
    from citemem.protocols.store import Reader
    from citemem.search.known_errors import Sightings

_PARALLEL_CALLS = 16
_CALL = r"(?m)^\[calls ([^\]\n]*)\] ?"
_BEFORE_COMMAND = r"(?s)(?:.*(?:&&|;|\n)\s*)?(?:\w+=\S* |sudo )*"
_NOT_RUN = r"^\W*(?:the user (?:doesn't want|rejected|denied)|request interrupted|aborted)"
_OF_ANY_ERROR = (
    "error exception fail failed failure fatal exit code file line test run E assert "
    "AssertionError expected actual received 错误 失败"
)
_MENDED = r"\b(?:fixed|solved|resolved|the fix|workaround)\b|解决|修复|修好"
_MENDED_IT = r"\b(?:(?:fixed|solved|resolved) (?:it|this|that|by|with)|the fix)\b|解决|修复|修好"
_GIVES_UP = (
    r"(?:^|\b(?:i|we) )(?:still )?(?:could ?n[o']t|can(?:not|'t)|(?:was|were|am) unable)\b"
    r"|(?:not|n't) (?:yet |been )?(?:fixed|fix|solved|resolved|able)\b"
    r"|\bstill (?:fail|broken)|\b(?:gave|giving) up\b|[没未]能|(?:无法|没有?|未)(?:解决|修)"
)


class Remedy(NamedTuple):
    message: Message
    words: str
    """The part of it that tells what was done."""


class _Call(NamedTuple):
    message: Message
    tool: str
    arguments: str
    result: Message | None = None
    """None if it printed nothing."""

    @property
    def command(self) -> str:
        """Without the arguments that differ when a command is repeated, such as a description."""
        try:
            given = json.loads(self.arguments)
            return str(given.get("command") or given.get("cmd") or self.arguments).strip()
        except (ValueError, AttributeError, RecursionError):
            return self.arguments

    @property
    def output(self) -> str:
        return self.result.text if self.result else ""

    @property
    def worked(self) -> bool:
        return not (has_failed(self.tool, self.output) or has(_NOT_RUN, self.output[:200]))

    def repeats(self, other: _Call) -> bool:
        if self.tool != other.tool or not self.command.endswith(other.command):
            return False
        return bool(re.fullmatch(_BEFORE_COMMAND, self.command.removesuffix(other.command)))


def remedies(reader: Reader, seen: Sightings, skip: tuple[str, int] | None) -> list[Remedy]:
    """From the latest time that says more than "Fixed it again.", or else the latest mended."""
    if not _subject(seen.line):  # "assert 3 == 4" is like any other failed test
        return []
    short: list[Remedy] = []
    for error in seen.messages:
        found = _after(reader, error, seen.line, skip)
        if len(content_terms(" ".join(each.words for each in found))) >= TELLING_TERMS:
            return found
        short = short or found
    return short


def _after(reader: Reader, error: Message, line: str, skip: tuple[str, int] | None) -> list[Remedy]:
    later = [m for m in aftermath(reader, error, skip) if reader.scope.sees(m.project)]
    before = reader.messages(error.session, error.seq - 2 * _PARALLEL_CALLS, error.seq)
    calls = list(_calls([*before, *later]))
    failed = next((call for call in calls if call.result and call.result.seq == error.seq), None)
    calls = [call for call in calls if call.message.seq > error.seq]
    retries = [call for call in calls if failed and call.repeats(failed)]
    if failed is None or not retries:
        acted = [call.message for call in _changes(calls)]
        # Whoever pastes an error may be told what to do, and do it out of sight.
        acted_at = error if error.role == "user" else next(iter(acted), None)
        return _account(error, line, later, acted_at) or _claimed_fix(reader, error, later)

    past_it = [call for call in retries if not holds_line(call.output, line)]
    if not any(call.worked for call in past_it):
        return []
    steps = _changes(calls[: calls.index(past_it[0])])
    if past_it[0].command != failed.command:
        steps.append(past_it[0])
    return _account(error, line, later, error) or [
        Remedy(step.message, f"[calls {step.tool}] {step.command}") for step in steps
    ]


def _subject(line: str) -> set[str]:
    """The terms that tell this error from others."""
    return {
        term for term in content_terms(line) - content_terms(_OF_ANY_ERROR) if not term.isdigit()
    }


def _changes(calls: list[_Call]) -> list[_Call]:
    return [c for c in calls if c.worked and not only_looks(c.tool) and not c.message.superseded]


def _account(
    error: Message, line: str, later: list[Message], acted_at: Message | None
) -> list[Remedy]:
    """The prose that best names the error. If nothing was done yet, it must say it is mended."""
    subject = _subject(line)
    best, best_score = [], 0
    for message, prose in _hopeful_prose(later):
        words = content_terms(prose)
        shared, in_turn = len(words & subject), message.turn == error.turn
        is_reply = message.role == "assistant" and not prose_and_traffic(message)[1]
        explains = not word_lists.CAUSE.isdisjoint(words)
        names_it = shared >= 2 or (shared == 1 and explains and in_turn)
        has_acted = acted_at is not None and acted_at.seq < message.seq
        tells = has(_MENDED, prose) or (has_acted and (explains or is_reply))
        score = shared + explains + is_reply + in_turn
        if names_it and tells and score >= best_score:
            best, best_score = [Remedy(message, prose)], score
    return best


def _claimed_fix(reader: Reader, error: Message, later: list[Message]) -> list[Remedy]:
    """A "Fixed it by…" in the error's own turn, unless "it" is what the user had asked for."""
    opening = reader.messages(error.session, error.turn, error.turn)
    task = content_terms(" ".join(message.text for message in opening)) - word_lists.CAUSE
    for message, prose in _hopeful_prose([each for each in later if each.turn == error.turn]):
        if has(_MENDED_IT, prose) and task.isdisjoint(content_terms(prose)):
            return [Remedy(message, prose)]
    return []


def _hopeful_prose(messages: list[Message]) -> Iterator[Remedy]:
    for message in messages:
        prose, _ = prose_and_traffic(message)
        if len(content_terms(prose)) >= 3 and not (message.superseded or has(_GIVES_UP, prose)):
            yield Remedy(message, prose)


def _calls(messages: list[Message]) -> Iterator[_Call]:
    """Each with its result. An empty result is not logged, so the last call gets the last one."""
    waiting: list[_Call] = []
    results: list[Message] = []
    for message in messages:
        if message.role == "tool":
            results.append(message)
            continue
        _, *parts = re.split(_CALL, prose_and_traffic(message)[1])
        if results or not parts:
            yield from _paired(waiting, results)
            waiting, results = [], []
        pairs = zip(parts[::2], parts[1::2], strict=True)
        waiting += [_Call(message, tool, arguments.strip()) for tool, arguments in pairs]
    if results:  # with none, the session may have ended before the calls were run
        yield from _paired(waiting, results)


def _paired(calls: list[_Call], results: list[Message]) -> list[_Call]:
    padded = [*[None] * len(calls), *results][len(results) :]
    return [call._replace(result=result) for call, result in zip(calls, padded, strict=True)]
