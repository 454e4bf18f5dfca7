"""Finding the session that made a call to the MCP server, so that what it saves can be checked."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from citemem import InvalidInput, Memory, Reply
from citemem.kit import one_line
from citemem_agents import switch
from citemem_agents.events import addition, conversation_of
from citemem_agents.sessions import Session, Sessions
from citemem_agents.setup import Setup
from citemem_agents.tails import lines_with

_OFF = "Memory is switched off for this repository. The user can run `citemem on`."

_CALL_IDS = ("claudecode/toolUseId", "callId")
_OPEN_SESSIONS = 20
_FLUSH_SECONDS = 1.5
"""Claude Code writes its transcript a moment after it makes a call."""
_LATEST_MESSAGES = 200
_SHOWN_UNASKED = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", ".agents")
_PROJECT_SETTINGS = (".claude", ".codex")


class Callers:
    """The `hooks` of an MCP server. Only sessions of its own store and user are looked at."""

    def __init__(self, memory: Memory, setup: Setup, *, is_installed: bool) -> None:
        """`is_installed` says that the installer set this server up, beside the hooks."""
        self._memory, self._sessions, self._directory = memory, Sessions(setup), os.getcwd()
        self.give_profile = is_installed or switch.is_off(self._directory, memory.project)

    def check_is_on(self) -> None:
        if switch.is_off(self._directory, self._memory.project):
            raise InvalidInput(_OFF)

    def call(
        self, name: str, arguments: Mapping[str, Any], meta: Mapping[str, Any], *, approved: bool
    ) -> Reply | None:
        open_sessions = self._sessions.recent(_OPEN_SESSIONS)
        if call_id := next((meta[key] for key in _CALL_IDS if key in meta), None):
            session = _holding_call(open_sessions, str(call_id))
        else:
            session = self._holding_quote(open_sessions, arguments.get("quote"))
        if session is None:
            return None
        if not (memory := self._sessions.catch_up(self._memory, session)):
            raise InvalidInput(_OFF)
        caller, outside = conversation_of(memory, session), _has_shown_context(session.directory)
        reply = caller.call(name, arguments, approved=approved, outside=outside)
        news = addition(caller.next_step(told=[reply.text]))
        # Never `needs_user`: the transcript has shown what the user did and did not say.
        return Reply(f"{reply.text}\n\n{news}" if news else reply.text, reply.failed)

    def _holding_quote(self, sessions: list[Session], quote: object) -> Session | None:
        """For a client that does not say which call this is: who said it in their latest turn."""
        if not (isinstance(quote, str) and (words := one_line(quote).casefold())):
            return None
        for session in sessions:
            memory = self._sessions.catch_up(self._memory, session)
            if memory and memory.project == self._memory.project:
                latest = conversation_of(memory, session).latest(_LATEST_MESSAGES) or []
                typed = [message.text for message in latest if message.role == "user"]
                if typed and words in one_line(typed[-1]).casefold():
                    return session
        return None


def _has_shown_context(directory: str) -> bool:
    """Whether the model saw a repository's instructions or commits, which anyone may write."""
    for folder in (Path(directory), *Path(directory).parents):
        names = _SHOWN_UNASKED + (() if folder == Path.home() else _PROJECT_SETTINGS)
        has_commits = (folder / ".git").is_file() or (folder / ".git" / "logs").exists()
        if has_commits or any((folder / name).exists() for name in names):
            return True
    return False


def _holding_call(sessions: list[Session], call_id: str) -> Session | None:
    """None if the caller keeps no transcript, or runs no hooks."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while sessions and time.monotonic() < deadline:
        if found := next((each for each in sessions if lines_with(each.transcript, call_id)), None):
            return found
        time.sleep(0.05)
    return None
