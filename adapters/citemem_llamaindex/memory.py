"""`CitedMemory`: LlamaIndex's short-term memory, with citemem behind it."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self
from uuid import UUID, uuid4

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory import Memory as ShortTermMemory
from llama_index.core.memory.memory import DEFAULT_TOKEN_LIMIT
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore
from pydantic import ConfigDict, Field

from citemem import AsyncConversation, Host, Incoming, Memory
from citemem_llamaindex.chat_store import InProcess, OneUser, copied
from citemem_llamaindex.distiller import distiller
from citemem_llamaindex.messages import translated
from citemem_llamaindex.placement import placed, unplaced
from citemem_llamaindex.run import Run, as_called

Label = str | int | UUID
_DATABASE = ("table_name", "async_database_uri", "async_engine", "db_schema")


class CitedMemory(ShortTermMemory):
    """One session of one user. It is cheap: make one for each session, or for each request."""

    # A misspelt `user_id` must not be ignored.
    model_config = ConfigDict(extra="forbid")

    talk: Any = Field(exclude=True, repr=False)
    sql_store: Any = Field(exclude=True, repr=False)
    token_counts: dict[int, tuple[int, Any]] = Field(default_factory=dict, exclude=True, repr=False)
    opening: list[ChatMessage] = Field(default_factory=list, exclude=True, repr=False)
    """The constructor's `chat_history`, which is logged at first use, off the event loop."""

    def __init__(
        self,
        memory: Memory,
        *,
        session_id: Label | None = None,
        user_id: Label | None = None,
        project: Label | None = None,
        distill_with: BaseLLM | Callable[[str], str] | None = None,
        remember: bool = True,
        timezone: str | None = None,
        chat_history: Sequence[ChatMessage] | None = None,
        chat_store: AsyncDBChatStore | None = None,
        token_limit: int = DEFAULT_TOKEN_LIMIT,
        **options: Any,
    ) -> None:
        """`options` are those of LlamaIndex's own `Memory.from_defaults`."""
        # Scoped first, so that this user's model is never sent another user's sessions.
        scoped = Host(memory).conversation(user=user_id, project=project).memory
        host = Host(scoped, distiller(distill_with) if remember else None)
        session = uuid4() if session_id is None else session_id
        talk = host.conversation(session, remember=remember, timezone=timezone)
        options = {name: value for name, value in options.items() if value is not None}
        database = {name: options.pop(name) for name in _DATABASE if name in options}
        if chat_store is None and database:
            chat_store = SQLAlchemyChatStore(**{"table_name": "llama_index_memory", **database})
        opening = unplaced(list(chat_history or []))
        store: Any = InProcess(opening)
        if chat_store is not None:
            store = chat_store if scoped.user is None else OneUser(chat_store, scoped.user)
            if opening:
                asyncio_run(store.set_messages(talk.session, opening))
        options |= {"talk": AsyncConversation(talk), "opening": opening, "sql_store": store}
        super().__init__(session_id=str(talk.session), token_limit=token_limit, **options)

    @classmethod
    def from_defaults(cls, memory: Memory, **options: Any) -> Self:  # type: ignore[override]
        """The same as the constructor."""
        return cls(memory, **options)

    @classmethod
    def class_name(cls) -> str:
        return "CitedMemory"

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        run = await self._run()
        is_steps = run and run.has_ended_with(messages)
        new = await run.unlogged(ended=True) if run and is_steps else translated(messages)
        await self._log(new, run)
        await super().aput_messages(unplaced(messages))

    async def aset(self, messages: list[ChatMessage]) -> None:
        """Replaces the short-term history. The transcript gains only what it lacks."""
        self.opening, self.token_counts = unplaced(messages), {}
        await super().aset(self.opening)
        await self._log([], await self._run())

    async def aget(
        self, input: str | ChatMessage | None = None, **block_kwargs: Any
    ) -> list[ChatMessage]:
        """The short-term history, with the guidance, the profile and recall."""
        history = await self.aget_all(MessageStatus.ACTIVE)
        if self.memory_blocks:
            history = await super().aget(input, **block_kwargs)
        history[-1:] = map(copied, history[-1:])
        run = await self._run()
        await self._log(await run.unlogged() if run else [], run)
        self.talk.conversation.beside(run.other_tools if run else (), rename=False)
        # The host sends these after the history: an agent's steps, or a chat engine's question.
        question = ChatMessage(input) if isinstance(input, str) else input
        rest = [question] if question and history[-1:] != [question] else run.steps if run else []
        request = translated([*history, *rest])
        plan = await self.talk.plan(request, placement=self.insert_method.value)
        return placed(history, plan, run.scratchpad if run else None)

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled. It may wait for the model."""
        asyncio_run(self.aflush())

    async def aflush(self) -> None:
        await self._log([], None)
        await self.talk.flush()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """A workflow copies its state to edit it, and this is a handle on one session."""
        return self

    def to_dict(self, **kwargs: Any) -> NoReturn:
        self.__getstate__()

    def __getstate__(self) -> NoReturn:
        """A context that is being saved takes this error as a sign to leave its memory out."""
        raise TypeError("A CitedMemory cannot be saved. Make a new one with the same session_id.")

    async def _run(self) -> Run | None:
        run = await Run.current()
        return run if run and run.memory is self else None

    async def _log(self, messages: list[Incoming], run: Run | None) -> None:
        talk = as_called(self.talk.conversation, run)
        if opening := self.opening:
            self.opening = []
            await talk.log(translated(opening), history=True)
        if messages:
            await talk.log(messages)

    def _estimate_token_count(self, message_or_blocks: Any) -> int:
        """LlamaIndex tokenises the whole history at each call, so each turn gets slower."""
        if type(message_or_blocks) is not ChatMessage or type(self.sql_store) is not InProcess:
            return super()._estimate_token_count(message_or_blocks)
        # The message is held with its count, so that no other object can take its `id`.
        if id(message_or_blocks) not in self.token_counts:
            count = super()._estimate_token_count(message_or_blocks)
            self.token_counts[id(message_or_blocks)] = count, message_or_blocks
        return self.token_counts[id(message_or_blocks)][0]

    def _insert_memory_content(self, chat_history: list[ChatMessage], *rest: Any) -> Any:
        """Memory blocks are inserted in place, which must not reach the history."""
        return super()._insert_memory_content([m.model_copy() for m in chat_history], *rest)
