"""What the bundle can ask for: each method translates one request for the core."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import Any

from citemem import Conversation, CutOff, Host, InvalidInput
from citemem_dsh import events, logs, slash_command
from citemem_dsh.config import checked, dsh_home, open_memory
from citemem_dsh.events import Json


class Plugin:
    """`session` is always the bundle's `{id, cwd, subagent, parent, route, taken}`."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask
        self._routes: dict[str, Json | None] = {}
        self._keys: Json = {}
        self._host: Host | None = None
        self.methods: dict[str, Callable[..., Any]] = {
            "start": self.start,
            "log": self.log,
            "step": self.step,
            "call": self.call,
            "command": self.command,
        }

    def start(self, config: Json) -> list[Json]:
        """Open the store, and list the tools to register."""
        self._keys = checked(config)
        self._host = Host(
            open_memory(config=config),
            distill_for=(lambda session: partial(self._complete, session))
            if self._distills
            else None,
        )
        return [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in self._host.tools()
        ]

    def log(self, session: Json, batch: list[Json]) -> None:
        if session.get("route"):
            self._routes[session["id"]] = session["route"]
        numbered = events.messages(batch)
        self._conversation(session).log([message for _, message in numbered])

    def step(
        self,
        session: Json,
        query: str,
        visible: int | None,
        told: list[str],
        may_restart: bool,
        restart: bool,
    ) -> Json:
        """With `restarted`, the bundle must take out all that the session was shown before."""
        next_step = partial(self._conversation(session).next_step, query, visible=visible)
        step = next_step(restart=restart, told=told)
        if step.stale and may_restart:
            step, restart = next_step(restart=True), True
        # With no record, as in a read-only run that is resumed, nothing tracks what was shown.
        restarted = restart or (step.is_first and not told)
        fixed = {"guidance": step.guidance, "profile": step.profile}
        return {**fixed, "text": step.text, "restarted": restarted}

    def call(self, session: Json, name: str, arguments: Any) -> Json:
        reply = self._conversation(session).call(name, arguments)
        return {"text": reply.text, "failed": reply.failed}

    def command(self, session: Json, line: str) -> str:
        talk = self._conversation(session)
        if line.strip() != "distill":
            return slash_command.run(talk, line)
        if not self._distills:
            raise InvalidInput("Distillation is switched off in this profile's config.")
        # Other requests must not queue behind a model call.
        Thread(target=talk.flush, daemon=True).start()
        return "Distilling in the background."

    def close(self) -> None:
        if self._host:
            self._host.close()
            self._host.memory.close()

    @property
    def _distills(self) -> bool:
        return bool(self._keys.get("distill.enabled", True) and self._keys.get("remember", True))

    def _conversation(self, session: Json) -> Conversation:
        assert self._host, "The bundle sends nothing until `start` has succeeded."
        talk = self._host.conversation(
            session["id"],
            directory=session.get("cwd"),
            remember=self._keys.get("remember", True),
            parent=session.get("parent"),
            delegated=session.get("subagent", False),
        )
        if not (taken := session.get("taken")):
            return talk
        # The guidance must not name another plugin's tool, and its output is outside text.
        prefix = talk.memory.settings.tool_prefix
        left = [tool.name.removeprefix(prefix) for tool in talk.tools() if tool.name not in taken]
        return replace(talk, memory=talk.memory.with_settings(tools=left))

    def _complete(self, session: str, prompt: str) -> str:
        """Ask the model that the session used, so no other provider is sent its messages."""
        if session not in self._routes and (files := logs.versions(dsh_home(), session)):
            self._routes.setdefault(session, logs.read_log(files[-1]).route)
        reply = self._ask("complete", prompt=prompt, route=self._routes.get(session))
        if "cutOffAt" in reply:
            raise CutOff(reply["cutOffAt"])
        return str(reply["text"])
