"""Where the short-term chat history is kept."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus

Status = MessageStatus | None
Messages = list[ChatMessage]


class InProcess:
    """One session's messages, with the calls that LlamaIndex's `Memory` makes of a chat store.

    Its default store starts a database and a thread for each instance.
    """

    def __init__(self, messages: list[ChatMessage]) -> None:
        self._lists = {MessageStatus.ARCHIVED: [], MessageStatus.ACTIVE: [*map(copied, messages)]}

    async def get_messages(self, key: str, status: Status) -> list[ChatMessage]:
        return [m for each, held in self._lists.items() if status in (None, each) for m in held]

    async def add_messages(self, key: str, messages: Messages, status: MessageStatus) -> None:
        self._lists[status] += map(copied, messages)

    async def set_messages(self, key: str, messages: Messages, status: MessageStatus) -> None:
        await self.delete_messages(key, None)
        await self.add_messages(key, messages, status)

    async def delete_messages(self, key: str, status: Status) -> None:
        self._lists |= {each: [] for each in self._lists if status in (None, each)}

    async def archive_oldest_messages(self, key: str, n: int) -> None:
        self._lists[MessageStatus.ARCHIVED] += self._lists[MessageStatus.ACTIVE][:n]
        del self._lists[MessageStatus.ACTIVE][:n]


class OneUser:
    """A shared chat store under one user's own keys, since two users may use one session id."""

    def __init__(self, store: AsyncDBChatStore, user: str) -> None:
        hashed = blake2b(f"{len(user)}:{user}".encode(), digest_size=16).hexdigest()
        self._store, self._prefix = store, f"{hashed}:"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._store, name)
        return lambda key, *more, **options: method(self._prefix + key, *more, **options)


def copied(message: ChatMessage) -> ChatMessage:
    """Agents edit the blocks of messages in place, which must not reach the history."""
    blocks = [block.model_copy() for block in message.blocks]
    extra = dict(message.additional_kwargs)
    return message.model_copy(update={"blocks": blocks, "additional_kwargs": extra})
