"""The whole integration for a hand-built `StateGraph`."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool

from citemem import Conversation, Host, Memory
from citemem_langchain import runs
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.messages import stamped, with_memory
from citemem_langchain.tools import memory_tools


class MemoryModel(Runnable[LanguageModelInput, BaseMessage]):
    """Stands in for `model.bind_tools(tools)`. Give its `tools` to the graph's `ToolNode`."""

    def __init__(
        self,
        model: BaseChatModel,
        memory: Memory,
        tools: Sequence[Any] = (),
        *,
        distill_with: Distiller | None = None,
    ) -> None:
        self._host = Host(memory, distiller(distill_with))
        self.flush, self.close = self._host.flush, self._host.close
        self.tools = [*memory_tools(memory), *tools]
        self._others = [convert_to_openai_tool(t).get("function", {}).get("name") for t in tools]
        self._model = model.bind_tools(self.tools)

    def invoke(self, input: Any, config: Any = None, **options: Any) -> BaseMessage:
        talk, said, request = self._before(input, config)
        return _after(talk, said, self._model.invoke(request, config, **options))

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> BaseMessage:
        talk, said, request = await asyncio.to_thread(self._before, input, config)
        reply = await self._model.ainvoke(request, config, **options)
        return await asyncio.to_thread(_after, talk, said, reply)

    def _before(self, input: Any, config: Any) -> tuple[Conversation, list[Any], list[Any]]:
        said = convert_to_messages([input] if isinstance(input, str) else input)
        talk = runs.conversation(self._host, runs.context(), ensure_config(config), said)
        talk = talk.beside(self._others, rename=False).named_after(said)
        (talk := self._host.on_thread(talk, said)).sync(said)
        return talk, said, with_memory(talk, said)


def _after(talk: Conversation, said: list[Any], reply: BaseMessage) -> BaseMessage:
    talk.sync([*said, reply])
    return stamped(reply, talk)
