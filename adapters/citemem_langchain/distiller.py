"""A LangChain model as the function that distillation calls."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain import chat_models
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable

Distiller = Runnable[Any, Any] | Callable[[str], str] | str
"""A model, its name as "provider:model", or a function from prompt to reply."""


def distiller(model: Distiller | None) -> Callable[[str], str] | None:
    model = chat_models.init_chat_model(model) if isinstance(model, str) else model
    return partial(complete, model) if isinstance(model, Runnable) else model


def complete(model: Runnable[Any, Any], prompt: str, reply_schema: Any = None) -> Any:
    if not (reply_schema and isinstance(model, BaseChatModel) and _may_take_schema(model)):
        return model.invoke(prompt)
    structured = model.with_structured_output(reply_schema, method="json_schema", include_raw=True)
    reply: Any = structured.invoke(prompt)
    # Some classes ask through a tool call, whatever the method.
    content = json.dumps(reply["parsed"]) if reply["raw"].tool_calls else reply["raw"].content
    return reply["raw"].model_copy(update={"content": content})


def _may_take_schema(model: BaseChatModel) -> bool:
    """A model with no profile, such as a local one, is tried. The core handles a refusal."""
    has_own = type(model).with_structured_output is not BaseChatModel.with_structured_output
    return has_own and (model.profile or {}).get("structured_output", True)
