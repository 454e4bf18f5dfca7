"""Memory for the chains of `langchain_classic`."""

from collections.abc import Mapping
from typing import Any

from langchain_classic.base_memory import BaseMemory
from langchain_core.messages import BaseMessage, SystemMessage, get_buffer_string
from langchain_core.messages.utils import convert_to_messages
from pydantic import ConfigDict, Field, PrivateAttr

from citemem import AsyncMemory, InvalidInput, Memory, Window, single_session
from citemem_langchain.distiller import Distiller, distiller


class CitedMemory(BaseMemory):
    """Gives a chain the profile, this turn's recall and the session's latest messages.

    A chain passes no ids, so one instance serves one session of one user.
    """

    model_config = ConfigDict(extra="forbid")

    memory_key: str = "history"
    input_key: str | None = None
    output_key: str | None = None
    return_messages: bool = False
    window: int = Field(20, ge=0)
    """How many of the session's latest messages the chain is given in full."""

    _window: Window = PrivateAttr()

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session: str | None = None,
        *,
        user_id: str | None = None,
        project: str | None = None,
        remember: bool = True,
        distill_with: Distiller | None = None,
        **fields: Any,
    ) -> None:
        """Without a `session`, each instance is a new one."""
        super().__init__(**fields)
        scope = {"user": user_id, "project": project, "remember": remember}
        talk = single_session(memory, session, distiller(distill_with), **scope)
        self._window = Window(talk, self.window)

    @property
    def memory_variables(self) -> list[str]:
        return [self.memory_key]

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        latest = convert_to_messages(map(dict, self._window.messages()))
        known = self._window.known(self._input(inputs) if inputs else "", len(latest))
        if self.return_messages:
            return {self.memory_key: [SystemMessage(known), *latest] if known else latest}
        return {self.memory_key: "\n\n".join(filter(None, [known, get_buffer_string(latest)]))}

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, str]) -> None:
        answer = _chosen("output_key", self.output_key, outputs, ("output", "answer", "text"))
        self._window.add(self._input(inputs), answer)

    def clear(self) -> None:
        """Empties the window of latest messages. Nothing is forgotten or erased."""
        self._window.clear()

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled."""
        self._window.talk.flush()

    def _input(self, inputs: Mapping[str, Any]) -> str:
        # A chain hands back what `load_memory_variables` gave it.
        given = {key: inputs[key] for key in inputs if key not in (self.memory_key, "stop")}
        return _chosen("input_key", self.input_key, given, ("input", "question", "query"))


def _chosen(
    setting: str, key: str | None, values: Mapping[str, Any], usual: tuple[str, ...]
) -> str:
    keys = [key] if key else list(values) if len(values) == 1 else usual
    for name in keys:
        if name in values:
            value = values[name]
            return str(value.text if isinstance(value, BaseMessage) else value)
    raise InvalidInput(f"Set CitedMemory's {setting} to one of: {', '.join(values)}.")
