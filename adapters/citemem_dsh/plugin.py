"""What the bundle can ask for: each method translates one request for the core."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from citemem import Host
from citemem_dsh import command, events, logs
from citemem_dsh.config import checked, dsh_home, open_memory
from citemem_dsh.events import Json

if TYPE_CHECKING:
    from citemem.host import Conversation


class Plugin:
    """`session` is always the bundle's `{id, cwd, subagent, route}`."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask
        self._routes: dict[str, Json] = {}
        self._keys: Json = {}
        self._host: Host | None = None
        self.methods: dict[str, Callable[..., Any]] = {
            "start": self.start,
            "log": self.log,
            "sections": self.sections,
            "recall": self.recall,
            "call": self.call,
            "command": self.command,
        }

    def start(self, config: Json) -> list[Json]:
        """Open the store, and list the tools to register."""
        self._keys = keys = checked(config)
        distills = keys.get("distill.enabled", True) and keys.get("remember", True)
        self._host = Host(
            open_memory(config=config),
            distill_for=(lambda session: partial(self._complete, session)) if distills else None,
        )
        return [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in self._host.tools()
        ]

    def log(self, session: Json, batch: list[Json]) -> None:
        if session.get("route"):
            self._routes[session["id"]] = session["route"]
        said = events.messages(batch, subagent=session["subagent"])
        self._talk(session).log([message for _, message in said])

    def sections(self, session: Json) -> Json:
        prompt = self._talk(session).prompt()
        return {"guidance": prompt.guidance, "profile": prompt.profile}

    def recall(self, session: Json, query: str, visible: int | None) -> str:
        return self._talk(session).prompt(query, visible=visible).recall

    def call(self, session: Json, name: str, arguments: Any) -> Json:
        reply = self._talk(session).call(name, arguments)
        return {"text": reply.text, "failed": reply.failed}

    def command(self, session: Json, line: str) -> str:
        return command.run(self._talk(session).memory, line)

    def close(self) -> None:
        if self._host:
            self._host.close()

    def _talk(self, session: Json) -> Conversation:
        assert self._host, "The bundle sends nothing until `start` has succeeded."
        return self._host.conversation(
            session["id"],
            directory=None if "project" in self._keys else session.get("cwd"),
            remember=self._keys.get("remember", True),
        )

    def _complete(self, session: str, prompt: str) -> str:
        """Ask the model that the session used, so no other provider is sent its messages."""
        route = self._routes.get(session)
        if route is None and (files := logs.versions(dsh_home(), session)):
            route = logs.read_log(files[-1]).route
        return str(self._ask("complete", prompt=prompt, route=route))
