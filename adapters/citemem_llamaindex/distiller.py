"""A LlamaIndex LLM as the function that distillation calls."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from llama_index.core import PromptTemplate
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.llms import LLM
from pydantic import BaseModel

from citemem import CutOff, InvalidInput
from citemem.kit import raise_if_cut_off


def distiller(llm: BaseLLM | Callable[[str], str] | None) -> Callable[[str], str] | None:
    if llm is None or (callable(llm) and not isinstance(llm, BaseLLM)):
        return llm
    if not isinstance(llm, BaseLLM):
        raise InvalidInput(f"distill_with must be an LLM or a function; got {type(llm).__name__}.")

    def complete(prompt: str, reply_schema: dict[str, Any] | None = None) -> str:
        if reply_schema and isinstance(llm, LLM) and _has_structured_output(llm):
            template = PromptTemplate("{request}")
            parsed = llm.structured_predict(_reply_class(reply_schema), template, request=prompt)
            return str(parsed.model_dump_json())
        cap = llm.metadata.num_output if llm.metadata.num_output > 0 else None
        try:
            reply = llm.complete(prompt)
        except RuntimeError as error:
            if "MAX_TOKENS" in str(error):  # how `GoogleGenAI` reports its cap
                raise CutOff(cap) from error
            raise
        raise_if_cut_off(reply.raw, cap)
        return reply.text

    return complete


def _has_structured_output(llm: LLM) -> bool:
    """LlamaIndex's own `structured_predict` only asks in words. A provider's class replaces it."""
    return not llm.structured_predict.__module__.startswith("llama_index.core.")


def _reply_class(schema: dict[str, Any]) -> type[BaseModel]:
    """LlamaIndex takes a schema only from a model class."""

    class Reply(BaseModel):
        entries: list[Any]

        @classmethod
        def __get_pydantic_json_schema__(cls, *arguments: Any) -> dict[str, Any]:
            return deepcopy(schema)

    return Reply
