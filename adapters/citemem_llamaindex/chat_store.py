"""Where the short-term chat history is kept."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus
from pydantic import Field

from citemem.model.ids import digest

_ACTIVE = MessageStatus.ACTIVE
_Lists = defaultdict[tuple[str, MessageStatus], list[ChatMessage]]


class Window(AsyncDBChatStore):
    """Lists, in place of LlamaIndex's default: a database and a thread for each instance."""

    lists: _Lists = Field(default_factory=lambda: _Lists(list), repr=False)

    def add(self, key: str, messages: list[ChatMessage], status: MessageStatus = _ACTIVE) -> None:
        self.lists[key, status] += map(copied, messages)

    async def get_messages(
        self,
        key: str,
        status: MessageStatus | None = _ACTIVE,
        limit: int | None = None,
        offset: int | None = None,
    ) -> list[ChatMessage]:
        found: list[ChatMessage] = []
        for each in _statuses(status):
            found += self.lists[key, each]
        return found[offset:][:limit]

    async def count_messages(self, key: str, status: MessageStatus | None = _ACTIVE) -> int:
        return len(await self.get_messages(key, status))

    async def add_message(
        self, key: str, message: ChatMessage, status: MessageStatus = _ACTIVE
    ) -> None:
        self.add(key, [message], status)

    async def add_messages(
        self, key: str, messages: list[ChatMessage], status: MessageStatus = _ACTIVE
    ) -> None:
        self.add(key, messages, status)

    async def set_messages(
        self, key: str, messages: list[ChatMessage], status: MessageStatus = _ACTIVE
    ) -> None:
        await self.delete_messages(key)
        self.add(key, messages, status)

    async def delete_message(self, key: str, idx: int) -> ChatMessage | None:
        active = self.lists[key, _ACTIVE]
        return active.pop(idx) if 0 <= idx < len(active) else None

    async def delete_messages(self, key: str, status: MessageStatus | None = None) -> None:
        for each in _statuses(status):
            self.lists.pop((key, each), None)

    async def delete_oldest_messages(self, key: str, n: int) -> list[ChatMessage]:
        active = self.lists[key, _ACTIVE]
        oldest, active[:n] = active[:n], []
        return oldest

    async def archive_oldest_messages(self, key: str, n: int) -> list[ChatMessage]:
        oldest = await self.delete_oldest_messages(key, n)
        self.lists[key, MessageStatus.ARCHIVED] += oldest
        return oldest

    async def get_keys(self) -> list[str]:
        return list({key: None for (key, _), held in self.lists.items() if held})


class OneUser:
    """A shared chat store under one user's own keys, since two users may use one session id."""

    def __init__(self, store: AsyncDBChatStore, user: str) -> None:
        self._store, self._prefix = store, digest(user, size=16) + ":"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._store, name)
        return lambda key, *more, **options: method(self._prefix + key, *more, **options)


def copied(message: ChatMessage) -> ChatMessage:
    """Agents edit the blocks of messages in place, which must not reach the history."""
    blocks = [block.model_copy() for block in message.blocks]
    extra = dict(message.additional_kwargs)
    return message.model_copy(update={"blocks": blocks, "additional_kwargs": extra})


def _statuses(status: MessageStatus | None) -> tuple[MessageStatus, ...]:
    return (MessageStatus.ARCHIVED, _ACTIVE) if status is None else (status,)
