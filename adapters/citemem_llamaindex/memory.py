"""`CitedMemory`: LlamaIndex's short-term memory, with citemem behind it."""

from __future__ import annotations

from asyncio import to_thread
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self, cast
from uuid import UUID, uuid4

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatMessage, ContentBlock
from llama_index.core.memory import Memory as ShortTermMemory
from llama_index.core.memory.memory import DEFAULT_TOKEN_LIMIT
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore
from pydantic import ConfigDict, Field

from citemem import Conversation, Host, InvalidInput, Memory, Prompt
from citemem.transcripts.normalize import Incoming
from citemem_llamaindex.chat_store import OneUser, Window, copied
from citemem_llamaindex.messages import translated
from citemem_llamaindex.placement import placed, question, unplaced
from citemem_llamaindex.run import Run
from citemem_llamaindex.token_cache import Size, Sizes

Label = str | int | UUID
_DATABASE = ("table_name", "async_database_uri", "async_engine", "db_schema")


class CitedMemory(ShortTermMemory):
    """One session of one user. It is cheap: make one for each session, or for each request."""

    # A misspelt `user_id` must not be ignored.
    model_config = ConfigDict(extra="forbid")

    conversation: Any = Field(exclude=True, repr=False)
    sizes: Sizes = Field(default_factory=Sizes, exclude=True, repr=False)
    unanswered: list[Any] = Field(default_factory=list, exclude=True, repr=False)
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
        chat_history: Sequence[ChatMessage] | None = None,
        chat_store: AsyncDBChatStore | None = None,
        token_limit: int = DEFAULT_TOKEN_LIMIT,
        **options: Any,
    ) -> None:
        """`options` are those of LlamaIndex's own `Memory.from_defaults`."""
        # Scoped first, so that this user's model is never sent another user's sessions.
        own, model = scoped(memory, user_id, project), _model(distill_with)
        conversation = Host(own, model if remember else None).conversation(
            uuid4() if session_id is None else session_id, remember=remember
        )
        options = {name: value for name, value in options.items() if value is not None}
        database = {name: options.pop(name) for name in _DATABASE if name in options}
        if chat_store is None and database:
            chat_store = SQLAlchemyChatStore(**{"table_name": "llama_index_memory", **database})
        super().__init__(
            session_id=str(conversation.session),
            sql_store=Window() if chat_store is None else chat_store,
            token_limit=token_limit,
            **{"conversation": conversation, "opening": unplaced(chat_history or []), **options},
        )
        if isinstance(self.sql_store, Window):
            self.sql_store.add(self.session_id, self.opening)
            return
        if own.user is not None:
            self.sql_store = cast(AsyncDBChatStore, OneUser(self.sql_store, own.user))
        if self.opening:
            asyncio_run(self.sql_store.set_messages(self.session_id, self.opening))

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
        rest = await run.rest(messages) if run else None
        await to_thread(self._log, translated(messages, self.unanswered) if rest is None else rest)
        await super().aput_messages(unplaced(messages))

    async def aset(self, messages: list[ChatMessage]) -> None:
        """Replaces the short-term history. The transcript gains only what it lacks."""
        self.opening = unplaced(messages)
        await super().aset(self.opening)
        await to_thread(self._log, [])

    async def aget(
        self, input: str | ChatMessage | None = None, **block_kwargs: Any
    ) -> list[ChatMessage]:
        """The short-term history with the guidance, the profile and this turn's recall."""
        window = await self.sql_store.get_messages(self.session_id)
        history = await super().aget(input, **block_kwargs) if self.memory_blocks else window
        run = await self._run()
        new, under_way = await run.progress() if run else ([], 0)
        query, index = question(history, input.content if isinstance(input, ChatMessage) else input)
        visible = under_way + self._total(window).logged

        def read() -> Prompt:
            self._log(new)
            conversation: Conversation = self.conversation
            # A run that logs nothing holds none of the transcript's messages.
            return conversation.prompt(query, visible if conversation.remember else 0)

        spare = run is not None and run.may_drop_system_message
        history[-1:] = map(copied, history[-1:])
        return placed(history, await to_thread(read), index, self.insert_method, spare=spare)

    def flush(self) -> None:
        """Returns once all that was said is stored and distilled. It may wait for the model."""
        self._log([])
        self.conversation.flush()

    async def aflush(self) -> None:
        await to_thread(self.flush)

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

    def _log(self, said: list[Incoming]) -> None:
        if opening := self.opening:
            self.opening = []
            self.conversation.log(translated(opening), history=True)
        if said:
            self.conversation.log(said)

    def _total(self, window: list[ChatMessage]) -> Size:
        return self.sizes.total(window, super()._estimate_token_count)

    async def _manage_queue(self) -> None:
        window = await self.sql_store.get_messages(self.session_id)
        if self._total(window).tokens > self.token_limit * self.chat_history_token_ratio:
            await super()._manage_queue()

    def _estimate_token_count(
        self, message_or_blocks: str | ChatMessage | list[ChatMessage] | list[ContentBlock]
    ) -> int:
        # Other stores make new objects at each read, which are not worth keeping.
        if type(message_or_blocks) is ChatMessage and type(self.sql_store) is Window:
            return self.sizes.of(message_or_blocks, super()._estimate_token_count).tokens
        return super()._estimate_token_count(message_or_blocks)

    def _insert_memory_content(
        self,
        chat_history: list[ChatMessage],
        memory_content: list[ContentBlock],
        chat_message_data: list[ChatMessage],
    ) -> list[ChatMessage]:
        if memory_content:  # It is inserted in place.
            chat_history = [message.model_copy() for message in chat_history]
        return super()._insert_memory_content(chat_history, memory_content, chat_message_data)


def scoped(memory: Memory, user: Label | None, project: Label | None) -> Memory:
    return Host(memory).conversation(user=user, project=project).memory


def _model(given: BaseLLM | Callable[[str], str] | None) -> Callable[[str], str] | None:
    if isinstance(given, BaseLLM):
        return lambda prompt: given.complete(prompt).text
    if given is None or callable(given):
        return given
    raise InvalidInput(f"distill_with must be an LLM or a function; got {type(given).__name__}.")
