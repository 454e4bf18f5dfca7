"""A LangChain model as the function that distillation calls."""

import json
from collections.abc import Callable
from contextvars import Context
from functools import partial, wraps
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable

from citemem.kit import raise_if_cut_off

Distiller = Runnable[Any, Any] | Callable[[str], str] | str
"""A model, its name as "provider:model", or a function from prompt to reply."""


def distiller(model: Distiller | None) -> Callable[[str], str] | None:
    if isinstance(model, str):
        from langchain.chat_models import init_chat_model

        model = init_chat_model(model)
    if isinstance(model, Runnable):
        return partial(complete, model)
    if not callable(model):
        return model  # None, or something that `Host` refuses

    @wraps(model)  # so that the core sees whether it takes a `reply_schema`
    def call(prompt: str, **options: Any) -> str:
        return _text(Context().run(model, prompt, **options))

    return call


def complete(model: Runnable[Any, Any], prompt: str, reply_schema: Any = None) -> str:
    # An empty context has none of a run's callbacks, so no token reaches the run's stream.
    if not (reply_schema and isinstance(model, BaseChatModel) and _may_take_schema(model)):
        return _text(Context().run(model.invoke, prompt))
    structured = model.with_structured_output(reply_schema, method="json_schema", include_raw=True)
    reply: Any = Context().run(structured.invoke, prompt)
    # Some classes ask through a tool call, whatever the method.
    text = _text(reply["raw"])
    return json.dumps(reply["parsed"]) if reply["raw"].tool_calls else text


def _may_take_schema(model: BaseChatModel) -> bool:
    """A model with no profile, such as a local one, is tried. The core handles a refusal."""
    has_own = type(model).with_structured_output is not BaseChatModel.with_structured_output
    return has_own and (model.profile or {}).get("structured_output", True)


def _text(reply: BaseMessage | str) -> str:
    if not isinstance(reply, BaseMessage):
        return reply
    # A reply that was cut off is exactly as long as the cap.
    usage = getattr(reply, "usage_metadata", None) or {}
    raise_if_cut_off(reply.response_metadata, usage.get("output_tokens"))
    return str(reply.text)
