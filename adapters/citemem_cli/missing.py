"""When a command finds nothing: why, and where to look instead."""

import os

from click import get_current_context

from citemem import Error, Memory, Message, NotFound
from citemem_cli import terminal
from citemem_cli.target import Target

_MOST_SUGGESTED = 3


class NoSession(NotFound):
    """Holds the view that was searched, which can be wider than the options ask for."""

    searched: Memory


def hint_at_other_scopes(memory: Memory) -> None:
    target: Target = get_current_context().obj
    home = target.home
    if home and "://" not in home and not os.path.exists(os.path.expanduser(home)):
        terminal.remark(f"There is no store at {home}.")
    if (users := memory.users()) and memory.user not in users:
        count = terminal.counted(len(users), "named user")
        terminal.remark(f"This leaves out {count}: give --user NAME, or see `citemem users`.")
    if not memory.sees_all_projects and (others := {*memory.projects()} - {memory.project}):
        count = terminal.counted(len(others), "other project")
        terminal.remark(f"This leaves out {count}: add --all-projects, or see `citemem projects`.")


def explain(memory: Memory, ids: list[str]) -> None:
    """Follows the error that one of these is not an entry."""
    forgotten = {entry.id for entry in memory.forgotten()}
    sessions = {session.id for session in memory.sessions()}
    for id in ids:
        if id in forgotten:
            hint = "is forgotten: `citemem history` shows it, and `citemem restore` brings it back"
        elif messages_at(memory, id):
            hint = "is a message: `citemem expand` shows it, and `citemem erase` removes it"
        elif id in sessions:
            hint = "is a session: `citemem sessions` shows it; `citemem erase --session` removes it"
        else:
            continue
        terminal.remark(f"{id} {hint}.")
        return
    hint_at_other_scopes(memory)


def messages_at(memory: Memory, ref: str) -> list[Message]:
    """None, if it is an entry's id or names nothing."""
    try:
        found = memory.expand(ref)
    except Error:
        return []
    return [] if found.entry else list(found)


def session_named(memory: Memory, name: str) -> str:
    """The full name of a session, which may be given as it stands in a ref."""
    if any(session.id == name for session in memory.sessions()):
        return name
    return next((message.session for message in memory.messages(name)), name)


def no_session(memory: Memory, name: str, message: str) -> NoSession:
    """A part of a name is only suggested, or erasing chat-1 twice would take chat-10."""
    near = [each.id for each in memory.sessions() if name in each.id and name != each.id]
    if 0 < len(near) <= _MOST_SUGGESTED:
        message += f" Did you mean {' or '.join(near)}?"
    error = NoSession(message)
    error.searched = memory
    return error
