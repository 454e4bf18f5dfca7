"""The whole integration for a hand-built `StateGraph`."""

from asyncio import to_thread
from collections.abc import AsyncIterator, Iterator, Sequence
from copy import copy
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool

from citemem import AsyncMemory, Host, Memory
from citemem_langchain import runs
from citemem_langchain.distiller import Distiller, distiller
from citemem_langchain.messages import ModelCall
from citemem_langchain.tools import memory_tools


class MemoryModel(Runnable[LanguageModelInput, Any]):
    """Stands in for `model.bind_tools(tools)`. Give its `tools` to the graph's `ToolNode`."""

    def __init__(
        self,
        model: BaseChatModel,
        memory: Memory | AsyncMemory,
        tools: Sequence[Any] = (),
        *,
        distill_with: Distiller | None = None,
    ) -> None:
        self._host = Host(memory, distiller(distill_with))
        self.flush, self.close = self._host.flush, self._host.close
        self.tools = [*memory_tools(memory), *tools]
        self._others = [convert_to_openai_tool(t).get("function", {}).get("name") for t in tools]
        self._plain = model
        self._model: Runnable[Any, Any] = model.bind_tools(self.tools)

    def with_structured_output(self, schema: Any, **options: Any) -> Self:
        """As the model's own: it has memory in its prompt, and no tools."""
        structured = copy(self)
        structured._model = self._plain.with_structured_output(schema, **options)  # noqa: SLF001
        return structured

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        call = self._start(input, config)
        reply = call.received(self._model.invoke(call.request, config, **options))
        call.log_reply()
        return reply

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        call = await to_thread(self._start, input, config)
        reply = call.received(await self._model.ainvoke(call.request, config, **options))
        await to_thread(call.log_reply)
        return reply

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        call = self._start(input, config)
        yield from map(call.received, self._model.stream(call.request, config, **options))
        call.log_reply()

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        call = await to_thread(self._start, input, config)
        async for chunk in self._model.astream(call.request, config, **options):
            yield call.received(chunk)
        await to_thread(call.log_reply)

    def _start(self, input: Any, config: Any) -> ModelCall:
        said: list[BaseMessage] = convert_to_messages([input] if isinstance(input, str) else input)
        talk = runs.conversation(self._host, runs.context(), ensure_config(config), said)
        talk = talk.beside(self._others, rename=False).named_after(said)
        return ModelCall(self._host.on_thread(talk, said), said)
