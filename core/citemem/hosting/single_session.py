"""For a framework whose memory object serves one session of one user."""

from typing import Any
from uuid import uuid4

from citemem.distill.completion import Completion
from citemem.hosting.async_memory import AsyncMemory
from citemem.hosting.conversation import Conversation
from citemem.hosting.host import Host
from citemem.memory import Memory


def single_session(
    memory: Memory | AsyncMemory, session: object, distill_with: Completion | None, **scope: Any
) -> Conversation:
    """`scope` is as for `Host.conversation`. Without a `session`, it is a new one.

    `distill_with` belongs to this user, so it is never sent another user's sessions.
    """
    whose = {name: scope.pop(name, None) for name in ("user", "project")}
    scoped = Host(memory).conversation(**whose).memory
    host = Host(scoped, distill_with if scope.get("remember", True) else None)
    return host.conversation(uuid4() if session is None else session, **scope)
