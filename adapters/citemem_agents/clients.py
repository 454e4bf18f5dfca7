"""What differs between Claude Code and Codex."""

import os
from pathlib import Path
from typing import NamedTuple


class Client(NamedTuple):
    name: str
    title: str
    folder_variable: str
    default_folder: str
    hooks_file: str
    session_folders: tuple[str, ...]
    command_event: str
    """The event that tells of a shell command that failed."""
    first_step: str = ""
    """What the user must still do after installing."""

    @property
    def folder(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.default_folder)

    def subagent(self, session: str, agent: str, transcript: str | None) -> tuple[str, str | None]:
        """A subagent's session id and transcript, from those that one of its events gives."""
        if self is CODEX:
            return agent, transcript
        own = transcript and Path(transcript).with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
        return f"{session}/{agent}", str(own) if own else None


CLAUDE_CODE = Client(
    name="claude-code",
    title="Claude Code",
    folder_variable="CLAUDE_CONFIG_DIR",
    default_folder=".claude",
    hooks_file="settings.json",
    session_folders=("projects",),
    command_event="PostToolUseFailure",
)
CODEX = Client(
    name="codex",
    title="Codex",
    folder_variable="CODEX_HOME",
    default_folder=".codex",
    hooks_file="hooks.json",
    session_folders=("sessions", "archived_sessions"),
    command_event="PostToolUse",
    first_step="Codex runs no hook until you have reviewed it: start Codex, and type /hooks.",
)
CLIENTS = {client.name: client for client in (CLAUDE_CODE, CODEX)}
