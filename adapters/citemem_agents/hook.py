"""`citemem hook CLIENT`: one event on standard input, and perhaps context on standard output.

Whatever goes wrong, it exits with 0 and in time: another code, or a wait, would block the prompt.
"""

import json
import logging
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from citemem_agents import failures, switch
from citemem_agents.clients import CLIENTS
from citemem_agents.local_files import Json
from citemem_agents.setup import Setup

SECONDS = 4.0
"""A hook gives up after this long. The installer tells the client to allow more."""
_SECONDS_AT_END = 1.2
"""Claude Code allows 1.5 seconds when a session ends."""
_USAGE = f"Usage: citemem hook {{{'|'.join(CLIENTS)}}} [--home STORE] [--user NAME]"


def main(arguments: Sequence[str]) -> None:
    if switch.DISTILLING in os.environ:
        return
    if not arguments or os.isatty(0):  # a person typed it, so no hook has failed
        print(f"{_USAGE}\nA client runs this, with an event on stdin.", file=sys.stderr, flush=True)
        return
    run = _Run()
    logging.getLogger("citemem").addHandler(run)
    worker = threading.Thread(target=run.work, args=[arguments], daemon=True)
    worker.start()
    worker.join(_SECONDS_AT_END)
    if run.step != "SessionEnd":
        worker.join(SECONDS - _SECONDS_AT_END)
    if worker.is_alive():
        run.give_up()
    failures.record(run.setup, run.client, run.step, run.causes)
    if worker.is_alive():
        os._exit(0)  # as if killed, which the store is made to survive
    if run.setup and not run.causes:
        for setup in (run.setup, None):
            failures.record(setup, run.client, _Run.step, [])


class _Run(logging.Handler):
    """Also collects the core's warnings: that is how a `Conversation` reports a failing store."""

    client, step = "hook", "input"
    setup: Setup | None = None
    session: str | None = None

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.causes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.causes.append(record.getMessage())

    def work(self, arguments: Sequence[str]) -> None:
        try:
            self.client, options = _parsed(arguments)
            self.setup = Setup.of(self.client, options.get("--home"), options.get("--user"))
            event = _event(sys.stdin.buffer.read())
            self.step, self.session = event["hook_event_name"], event["session_id"]
            if not _is_successful_command(event):
                from citemem_agents.events import handle

                _answer(self.step, handle(CLIENTS[self.client], self.setup, event))
        except Exception as error:
            self.causes.append(f"{type(error).__name__}: {error}")

    def give_up(self) -> None:
        """A long transcript or a missing index would make every later hook late too."""
        if not (self.setup and self.session):
            self.causes.append("The client did not finish sending the event.")
            return
        self.causes.append("The store was busy, or had much to catch up on, so the hook gave up.")
        from citemem_agents import background

        with suppress(OSError):
            background.start("catch-up", self.client, self.session, self.setup)


def _parsed(arguments: Sequence[str]) -> tuple[str, dict[str, str]]:
    """By hand, since importing Click would take a third of a hook's time."""
    words = [
        part for each in arguments for part in (each.split("=", 1) if each[:2] == "--" else [each])
    ]
    client = next((word for word in words[::2] if word in CLIENTS), "")
    if client:
        del words[words[::2].index(client) * 2]
    if not client or len(words) % 2 or not {*words[::2]} <= {"--home", "--user"}:
        print(_USAGE, file=sys.stderr, flush=True)
        raise ValueError(_USAGE)
    return client, dict(zip(words[::2], words[1::2], strict=True))


def _event(data: bytes) -> Json:
    try:
        event = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise ValueError(f"the event on standard input is not JSON ({error})") from None
    for key in ("hook_event_name", "session_id"):
        if not (isinstance(event, dict) and isinstance(event.get(key), str) and event[key]):
            raise ValueError(f"the event on standard input has no {key}")
    if not event["hook_event_name"].isalpha():
        raise ValueError("the event's hook_event_name is not a name")
    return dict(event)


def _is_successful_command(event: Json) -> bool:
    """Codex tells of every command, without its exit code. Only the transcript has that."""
    if event["hook_event_name"] != "PostToolUse" or not event.get("tool_use_id"):
        return False
    from citemem_agents.tails import lines_with

    for line in lines_with(event.get("transcript_path"), event["tool_use_id"]):
        with suppress(ValueError, LookupError, TypeError):
            return bool(json.loads(line)["payload"]["item"]["exit_code"] == 0)
    return False


def _answer(event: str, context: str) -> None:
    if context:
        output = {"hookEventName": event, "additionalContext": context}
        print(json.dumps({"hookSpecificOutput": output}), flush=True)
