"""Short ways to write a run's input, and to read what it left in the store."""

from citemem.testing import call


def chat(*texts):
    """The user and the assistant in turn, with no ids."""
    roles = ["user", "assistant"]
    return {"messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]}


def thread(name="t", **keys):
    return {"configurable": {"thread_id": name, **keys}}


def save(content, **more):
    return call("memory", action="save", content=content, **more)


def said(memory):
    """Every session's text, oldest session first."""
    sessions = sorted(memory.sessions(), key=lambda session: session.started)
    return [message.text for session in sessions for message in memory.messages(session.id)]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()
