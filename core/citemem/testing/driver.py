"""What a host supplies to run the contract suite.

A driver runs the host's real agent loop. Only the model is scripted.
"""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from citemem import Memory

FEATURES = {
    "profile": "opens a session with the profile",
    "live": "shows changes at the next step",
    "grows": "only grows its requests",
    "rebuilds": "drops forgotten text at the next turn",
    "capture": "logs and cites",
    "recall": "recalls at each turn",
    "provenance": "doubts what tools dictate",
    "verbatim": "shows stored text unchanged",
    "distill": "distils in the background",
    "users": "keeps users apart",
    "refuses": "refuses a run with no user",
    "projects": "keeps projects apart",
    "read_only": "can run read-only",
    "withholds": "never logs such a run later",
    "postgres": "runs on PostgreSQL",
}
"""What a host does. A driver's reason for an exception is published, so it says what is lacking."""


@dataclass
class Call:
    """The model calls a tool."""

    name: str
    arguments: dict[str, Any]


def call(tool: str, /, **arguments: Any) -> Call:
    return Call(tool, arguments)


@dataclass
class Outside:
    """The model calls a tool that is not citemem's, and `output` comes back."""

    output: str
    failed: bool = False
    """Whether the tool fails. A host may then word the error itself, around `output`."""


@dataclass
class Request:
    """What the model was sent for one step."""

    system: str
    said: str
    """The latest user message, and whatever was put with it."""
    text: str
    """Everything: the system prompt and all messages."""
    result: str
    """The latest tool result, or "" if there is none."""
    tools: dict[str, Any]
    """Each tool's JSON Schema, by name, as the host exports it."""


ModelReply: TypeAlias = str | Call | Outside
Step: TypeAlias = ModelReply | Callable[[Request], ModelReply]
"""One reply of a scripted model, or a function that makes it from the request."""


class Script:
    """The model's replies, for a driver whose model runs in this process."""

    def __init__(self, replies: Iterable[Step] = ()) -> None:
        self.replies = deque(replies)
        self.requests: list[Request] = []

    def answer(self, request: Request) -> ModelReply:
        """Text, a `Call` or an `Outside`; "ok" once the script has run out."""
        self.requests.append(request)
        reply = self.replies.popleft() if self.replies else "ok"
        return reply(request) if callable(reply) else reply


class Driver:
    title: ClassVar[str]
    """The host's name. In lower case, it is also the tests' id."""
    cannot: ClassVar[dict[str, str]] = {}
    """For each of `FEATURES` that the host lacks, one sentence that says why."""
    slow: ClassVar[bool] = False
    """If so, only the tests marked `every_store` also run on PostgreSQL."""

    def __init__(
        self,
        home: str,
        scratch: Path,
        *,
        single_user: bool = True,
        distill: Callable[[str], str] | None = None,
        **settings: Any,
    ) -> None:
        """`home` and `settings` are `Memory`'s. `distill` is a function from prompt to reply.

        `scratch` is an empty folder. The host may start here or at the first `say`.
        """
        self.home, self.scratch, self.settings = home, scratch, settings
        self.single_user, self.distill = single_user, distill
        self.opened = ExitStack()
        """Closes what `memory` opened."""

    def say(
        self,
        text: str,
        *script: Step,
        session: str,
        user: str | None = None,
        project: str | None = None,
        remember: bool = True,
    ) -> list[Request]:
        """Runs one whole turn, and returns the `Request` of each step. The turn is then logged.

        A session that was used before goes on, with its history. A refused run raises `ScopeError`.
        """
        raise NotImplementedError

    # A test that needs one of the next four runs only on a driver that has it.

    def hand_over(self, session: str, *, of: str, to: str) -> None:
        """Makes `to` share the history that the host keeps of `of`'s session, as a mistake would.

        It is for a host that resends a history at each turn.
        """
        raise NotImplementedError

    def resend(self, said: list[str]) -> None:
        """Runs a turn with no session id. `said` is the plain text of each message, in turn."""
        raise NotImplementedError

    def block(self, word: str) -> None:
        """Has the host's guardrails block input and answers with this word. `say` still returns."""
        raise NotImplementedError

    def delegate(self, task: str, *script: Step) -> None:
        """Runs an agent without memory, whose tool gives `task` to an agent that has memory."""
        raise NotImplementedError

    def flush(self) -> None:
        """Returns once everything said has been distilled."""
        raise NotImplementedError

    def restart(self) -> None:
        """Drops all that the host holds in memory. Only a host that `grows` resumes a session."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def open(self, user: str | None = None, project: str | None = None) -> Memory:
        """Another `Memory` on the store, as a session of this user and project sees it."""
        return Memory(self.home, user=user, project=project)

    def memory(self, user: str | None = None, project: str | None = None) -> Memory:
        """As `open`, and closed at the end of the test."""
        return self.opened.enter_context(self.open(user=user, project=project))
