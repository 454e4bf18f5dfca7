"""`Conversation` for async hosts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ParamSpec, TypeVar

from citemem.hosting.conversation import Conversation

P = ParamSpec("P")
T = TypeVar("T")


class AsyncConversation:
    """A conversation's calls, awaited. Each runs in a worker thread, off the event loop."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.log = _in_thread(conversation.log)
        self.admit = _in_thread(conversation.admit)
        self.sync = _in_thread(conversation.sync)
        self.prepare = _in_thread(conversation.prepare)
        self.next_step = _in_thread(conversation.next_step)
        self.plan = _in_thread(conversation.plan)
        self.prompt = _in_thread(conversation.prompt)
        self.call = _in_thread(conversation.call)
        self.search = _in_thread(conversation.search)
        self.flush = _in_thread(conversation.flush)


def _in_thread(function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    return lambda *arguments, **options: asyncio.to_thread(function, *arguments, **options)
