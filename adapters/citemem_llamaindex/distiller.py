"""A LlamaIndex LLM as the function that distillation calls."""

from functools import partial
from typing import Any

from llama_index.core import PromptTemplate
from llama_index.core.base.llms.base import BaseLLM

from citemem.kit import raise_if_cut_off
from citemem_llamaindex.tools import model_class


def distiller(llm: Any) -> Any:
    return partial(_complete, llm) if isinstance(llm, BaseLLM) else llm


def _complete(llm: Any, prompt: str, reply_schema: Any = None) -> str:
    # LlamaIndex's own `structured_predict` only asks in words. A provider's class replaces it.
    if reply_schema and not llm.structured_predict.__module__.startswith("llama_index.core."):
        shape, template = model_class("Reply", lambda: reply_schema), PromptTemplate("{request}")
        return str(llm.structured_predict(shape, template, request=prompt).model_dump_json())
    reply = llm.complete(prompt)
    raise_if_cut_off(reply.raw, llm.metadata.num_output)
    return str(reply.text)
