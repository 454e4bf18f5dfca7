"""Where the short-term chat history is kept."""

from collections.abc import Callable
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus

from citemem.kit import digest


class InProcess:
    """One session's messages. LlamaIndex's default starts a database and a thread for each."""

    def __init__(self, messages: list[ChatMessage]) -> None:
        self._lists = {MessageStatus.ARCHIVED: [], MessageStatus.ACTIVE: list(messages)}

    async def get_messages(self, key: str, status: MessageStatus | None) -> list[ChatMessage]:
        return [m for each, held in self._lists.items() if status in (None, each) for m in held]

    async def add_messages(self, key: str, messages: list[Any], status: MessageStatus) -> None:
        self._lists[status] += messages

    async def set_messages(self, key: str, messages: list[Any], status: MessageStatus) -> None:
        self._lists = {each: [] for each in self._lists} | {status: list(messages)}

    async def delete_messages(self, key: str, status: MessageStatus | None) -> None:
        self._lists |= {each: [] for each in self._lists if status in (None, each)}

    async def archive_oldest_messages(self, key: str, n: int) -> None:
        self._lists[MessageStatus.ARCHIVED] += self._lists[MessageStatus.ACTIVE][:n]
        del self._lists[MessageStatus.ACTIVE][:n]


class OneUser:
    """A shared chat store under one user's own keys, since two users may use one session id."""

    def __init__(self, store: AsyncDBChatStore, user: str | None) -> None:
        self._store, self._prefix = store, f"{digest(user, size=16)}:" if user else ""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._store, name)
        return lambda key, *more, **options: method(self._prefix + key, *more, **options)
