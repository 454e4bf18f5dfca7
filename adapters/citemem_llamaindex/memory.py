"""`CitedMemory`: LlamaIndex's short-term memory, with citemem behind it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NoReturn, Self

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory import Memory as ShortTermMemory
from llama_index.core.memory.memory import DEFAULT_TOKEN_LIMIT
from llama_index.core.storage.chat_store.base_db import MessageStatus
from pydantic import ConfigDict, Field

from citemem import AsyncMemory, Memory, single_session
from citemem_llamaindex.chat_store import InProcess, OneUser
from citemem_llamaindex.distiller import distiller
from citemem_llamaindex.messages import translated
from citemem_llamaindex.placement import placed, unplaced
from citemem_llamaindex.run import Run, as_called

_DATABASE = ("chat_store", "table_name", "async_database_uri", "async_engine", "db_schema")


class CitedMemory(ShortTermMemory):
    """One session of one user. It is cheap: make one for each session, or for each request."""

    # A misspelt `user_id` must not be ignored.
    model_config = ConfigDict(extra="forbid")

    talk: Any = Field(exclude=True, repr=False)
    sql_store: Any = Field(exclude=True, repr=False)
    opening: list[ChatMessage] = Field(default_factory=list, exclude=True, repr=False)
    """The constructor's `chat_history`, which is logged at first use, off the event loop."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        session_id: object = None,
        user_id: object = None,
        project: object = None,
        distill_with: BaseLLM | Callable[[str], str] | None = None,
        remember: bool = True,
        timezone: str | None = None,
        chat_history: Sequence[ChatMessage] | None = None,
        token_limit: int = DEFAULT_TOKEN_LIMIT,
        **options: Any,
    ) -> None:
        """`options` are those of LlamaIndex's own `Memory.from_defaults`."""
        scope = {"user": user_id, "project": project, "remember": remember, "timezone": timezone}
        talk = single_session(memory, session_id, distiller(distill_with), **scope)
        options = {name: value for name, value in options.items() if value is not None}
        database = {name: options.pop(name) for name in _DATABASE if name in options}
        opening = unplaced(chat_history or [])
        store: Any = InProcess(opening)
        if database:
            store = OneUser(ShortTermMemory.from_defaults(**database).sql_store, talk.memory.user)
        if database and opening:
            asyncio_run(store.set_messages(talk.session, opening))
        options |= {"talk": talk, "opening": opening, "sql_store": store}
        super().__init__(session_id=str(talk.session), token_limit=token_limit, **options)
        # LlamaIndex tokenises the whole short-term history at each call.
        self.tokenizer_fn = lru_cache(maxsize=token_limit)(self.tokenizer_fn)

    @classmethod
    def from_defaults(cls, memory: Memory | AsyncMemory, **options: Any) -> Self:  # type: ignore[override]
        """The same as the constructor."""
        return cls(memory, **options)

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        run, own = await Run.current(self), unplaced(messages)
        is_steps = run and run.has_ended_with(messages)
        new = await run.unlogged(ended=True) if run and is_steps else translated(own)
        await self._log(new, run)
        for message in () if self.talk.remember else own:  # Its history may be handed on.
            message.additional_kwargs["citemem"] = {"remember": False}
        await super().aput_messages(own)

    async def aset(self, messages: list[ChatMessage]) -> None:
        """Replaces the short-term history. The transcript gains only what it lacks."""
        self.opening = unplaced(messages)
        await super().aset(self.opening)
        await self._log([], await Run.current(self))

    async def aget(self, input: Any = None, **block_kwargs: Any) -> list[ChatMessage]:
        """The short-term history, with the guidance, the profile and recall."""
        run, history = await Run.current(self), await self.aget_all(MessageStatus.ACTIVE)
        if self.memory_blocks:
            history = await super().aget(input, **block_kwargs)
        history[-1:] = unplaced(history[-1:])
        await self._log(await run.unlogged() if run else [], run)
        self.talk.beside(run.other_tools if run else (), rename=False)
        # The host sends these after the history: an agent's steps, or a chat engine's question.
        question = ChatMessage(input) if isinstance(input, str) else input
        rest = [question] if question and history[-1:] != [question] else run.steps if run else []
        options: Any = {"placement": self.insert_method.value, "logged": question not in rest}
        request = translated([*history, *rest])
        plan = await as_called(self.talk, run).plan(request, admit=True, **options)
        return placed(history, plan, run.scratchpad if run else None)

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled. It may wait for the model."""
        asyncio_run(self.aflush())

    async def aflush(self) -> None:
        await self._log([], None)
        await as_called(self.talk, None).flush()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """A workflow copies its state to edit it, and this is a handle on one session."""
        return self

    def __getstate__(self, **options: Any) -> NoReturn:
        """A context that is being saved takes this error as a sign to leave its memory out."""
        raise TypeError("A CitedMemory cannot be saved. Make a new one with the same session_id.")

    to_dict = __getstate__

    async def _log(self, messages: list[object], run: Run | None) -> None:
        talk = as_called(self.talk, run)
        if opening := translated(self.opening):
            await talk.log(opening, history=True)
            self.opening = []
        if messages:
            await talk.log(messages)

    def _insert_memory_content(self, chat_history: list[ChatMessage], *rest: Any) -> Any:
        """Memory blocks are inserted in place, which must not reach the history."""
        return super()._insert_memory_content([m.model_copy() for m in chat_history], *rest)
