"""What LlamaIndex tells no `Memory`, learnt from its instrumentation: which agents are running,
and the list of messages that an LLM is finally given."""

from contextvars import ContextVar
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index_instrumentation import get_dispatcher

from citemem_llamaindex.placement import merge_system_messages

running: ContextVar[tuple[tuple[Any, Any], ...]] = ContextVar("citemem_agents", default=())
"""Each agent that this code runs inside, outermost first, and the memory that it was given."""


class _Handler(NullSpanHandler):
    def span_enter(
        self, id_: str, bound_args: Any, instance: Any = None, *_: Any, **__: Any
    ) -> None:
        given = bound_args.arguments
        if isinstance(instance, AgentWorkflow | BaseWorkflowAgent) and "init_state" in given:
            memory = given["start_event"] and given["start_event"].get("memory")
            running.set((*running.get(), (instance, memory)))  # A run has a task of its own.
        elif isinstance(given.get("messages"), list):
            merge_system_messages(given["messages"])


get_dispatcher().add_span_handler(_Handler())
