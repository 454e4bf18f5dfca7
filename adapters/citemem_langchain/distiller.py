"""A LangChain model as the function that distillation calls."""

from collections.abc import Callable
from contextvars import Context
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable

from citemem import InvalidInput

Distiller = Runnable[Any, Any] | Callable[[str], str] | str
"""A model, its name as "provider:model", or a function from prompt to reply."""


def distiller(model: Distiller | None) -> Callable[[str], str] | None:
    if model is None:
        return None
    if isinstance(model, str):
        from langchain.chat_models import init_chat_model

        model = init_chat_model(model)
    ask = model.invoke if isinstance(model, Runnable) else model
    if not callable(ask):
        raise InvalidInput(f"distill_with must be a model or a function; got {model!r:.60}.")

    def complete(prompt: str) -> str:
        # An empty context has none of a run's callbacks, so no token reaches the run's stream.
        reply = Context().run(ask, prompt)
        return str(reply.text) if isinstance(reply, BaseMessage) else reply

    return complete
