"""What memory does at each of a client's events."""

import os

from citemem import Conversation, Host, Memory, Step, transfer
from citemem_agents import switch
from citemem_agents.clients import Client
from citemem_agents.local_files import Json
from citemem_agents.sessions import Session, Sessions
from citemem_agents.setup import Setup

_PROFILE_BYTES = 7000
"""Claude Code replaces more than 10,000 characters with a preview, and the guidance needs room."""
_BYTES_PER_TOKEN = 4
_EARLIER_SESSIONS = 10
_LAST_EVENTS = ("PreCompact", "SessionEnd")


def handle(client: Client, setup: Setup, event: Json) -> str:
    """Logs what is new, and returns the text to give the model."""
    name, sessions = event["hook_event_name"], Sessions(setup)
    session = _session(client, sessions, event)
    if switch.is_off(session.directory) or switch.is_off(event.get("cwd") or session.directory):
        sessions.skip_to_end(session)
        return ""
    with setup.open() as store:
        if not (memory := sessions.catch_up(store, session)):
            return ""
        if memory.settings.embedder and name in ("Stop", "UserPromptSubmit"):
            memory = _beside_embedding(memory, setup, session, name)
        is_due = name == "Stop" and session.undistilled >= memory.settings.distill_after_messages
        if is_due or name in _LAST_EVENTS:
            _distill(setup, sessions, session)
        elif name == "SessionStart":
            finish_sessions(setup, sessions, store, but=session.name)
            return _on_start(memory, sessions, session, event.get("source"))
        elif name == "SubagentStart":
            return addition(conversation_of(memory, session).next_step())
        elif name == "UserPromptSubmit" and not session.parent:
            typed = transfer.typed_words(client.name, event["prompt"])
            return addition(
                conversation_of(memory, session).next_step(typed, visible=session.visible)
            )
        elif name == client.command_event and not event.get("is_interrupt"):
            return _on_failure(memory, session, event)
    return ""


def _beside_embedding(memory: Memory, setup: Setup, session: Session, event: str) -> Memory:
    """A turn brings more texts than a hook has time to embed, so a process of its own does that.
    While it is at work, recall goes by words and does not load the model."""
    from citemem_agents import background

    if event == "Stop":
        background.start("embed", session.client, session.id, setup)
    elif background.is_embedding(setup):
        return memory.with_settings(embedder=None)
    return memory


def _on_start(memory: Memory, sessions: Sessions, session: Session, source: object) -> str:
    if source == "compact":
        session.visible = 0
        sessions.save(session)
    conversation = conversation_of(memory, session)
    is_new = source in ("startup", "clear")
    return addition(conversation.next_step(restart=source != "resume", last_session=is_new))


def _on_failure(memory: Memory, session: Session, event: Json) -> str:
    output = event.get("error") or event.get("tool_response") or ""
    text = "\n".join(map(str, output.values())) if isinstance(output, dict) else str(output)
    return addition(
        conversation_of(memory, session).next_step(visible=session.visible, failed=text)
    )


def _session(client: Client, sessions: Sessions, event: Json) -> Session:
    """The session in which the event took place. A subagent's events have its parent's id."""
    id, transcript = event["session_id"], event.get("transcript_path")
    if not isinstance(transcript, str | None):
        raise ValueError("the event's transcript_path is not text")
    directory = os.path.abspath(event.get("cwd") or os.curdir)
    session = sessions.get(client.name, id) or Session(client.name, id, directory)
    if event.get("source") in ("startup", "resume"):  # it can be resumed in another repository
        session.directory = directory
    if agent := event.get("agent_id"):
        sessions.save(parent := session)  # so that its subagents do not crowd it out
        id, own_file = client.subagent(id, agent, transcript)
        session = sessions.get(client.name, id) or Session(client.name, id, parent.directory)
        session.parent, transcript = parent.name, event.get("agent_transcript_path") or own_file
    if transcript and transcript != session.transcript:
        session.transcript, session.offset = transcript, 0
    sessions.save(session)  # the MCP server looks among the sessions that were saved last
    return session


def conversation_of(memory: Memory, session: Session) -> Conversation:
    facts, notes = memory.settings.max_bytes, memory.settings.max_index_tokens
    if (share := _PROFILE_BYTES / max(facts + notes * _BYTES_PER_TOKEN, 1)) < 1:
        facts, notes = int(facts * share), int(notes * share)
        memory = memory.with_settings(max_bytes=facts, max_index_tokens=notes)
    return Host(memory).conversation(
        session.name, parent=session.parent, delegated=bool(session.parent)
    )


def addition(step: Step) -> str:
    """A session gets the profile at its start, or else at the first hook that works."""
    return "\n\n".join(filter(None, [step.system if step.is_first else "", step.text]))


def finish_sessions(setup: Setup, sessions: Sessions, store: Memory, but: str = "") -> None:
    """Logs and distils what was left by a client that was killed, or a hook that gave up."""
    for session in sessions.recent(_EARLIER_SESSIONS):
        is_behind = session.size > session.offset or session.undistilled
        if is_behind and session.name != but and sessions.catch_up(store, session):
            _distill(setup, sessions, session)


def _distill(setup: Setup, sessions: Sessions, session: Session) -> None:
    if not session.undistilled:
        return
    session.undistilled = 0
    sessions.save(session)
    if setup.distill_model or setup.distill_command:
        from citemem_agents import background

        background.start("distill", session.client, session.id, setup)
