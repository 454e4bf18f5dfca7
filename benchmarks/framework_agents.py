"""An agent in each framework, with citemem or without, whose model answers at once."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import agents
import pydantic_ai
from agents.testing import assistant_message
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage, MockFunctionCallingLLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.memory import Memory as ShortTermMemory
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from citemem import Memory
from citemem_langchain import MemoryMiddleware, MemoryModel
from citemem_llamaindex import CitedMemory, memory_tools
from citemem_openai_agents import MemoryRunner
from citemem_pydantic_ai import MemoryCapability

Turn = Callable[[str, str], Awaitable[object]]
"""Runs one turn, given its session and the user's words."""
Earlier = list[dict[str, str]]
"""The messages that each session begins with."""
ANSWER = "That was some time ago, as far as I can tell from what you have told me."


class InstantModel(FakeListChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> "InstantModel":
        return self


def langchain(memory: Memory | None, earlier: Earlier, *, awaited: bool) -> Turn:
    middleware = [MemoryMiddleware(memory)] if memory else []
    model = InstantModel(responses=[ANSWER])
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    return _on_threads(agent, earlier, awaited)


def langgraph(memory: Memory | None, earlier: Earlier) -> Turn:
    plain = InstantModel(responses=[ANSWER])
    model = MemoryModel(plain, memory) if memory else plain
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    return _on_threads(graph.add_edge(START, "agent").compile(InMemorySaver()), earlier, False)


def _on_threads(graph: Any, earlier: Earlier, awaited: bool) -> Turn:
    begun = set()

    async def turn(session: str, text: str) -> object:
        messages = [text] if session in begun else [*earlier, text]
        begun.add(session)
        given = {"messages": messages}, {"configurable": {"thread_id": session}}
        return await graph.ainvoke(*given) if awaited else graph.invoke(*given)

    return turn


def llamaindex(memory: Memory | None, earlier: Earlier, *, plain: Callable[..., Any]) -> Turn:
    """`plain` makes the memory of the agent without citemem."""
    model = MockFunctionCallingLLM(
        response_generator=lambda *_, **__: ChatMessage(role="assistant", content=ANSWER),
        is_chat_model=True,
    )
    agent = FunctionAgent(llm=model, tools=memory_tools(memory) if memory else [])
    sessions: dict[str, Any] = {}

    async def turn(session: str, text: str) -> object:
        if session not in sessions:
            make = partial(CitedMemory, memory, session_id=session) if memory else plain
            history = [ChatMessage(each["content"], role=each["role"]) for each in earlier]
            sessions[session] = make(chat_history=history or None)
        return await agent.run(text, memory=sessions[session])

    return turn


def pydantic(memory: Memory | None, earlier: Earlier) -> Turn:
    async def answer(*_: object) -> ModelResponse:
        return ModelResponse([TextPart(ANSWER)])

    capabilities = [MemoryCapability(memory)] if memory else []
    agent = pydantic_ai.Agent(FunctionModel(answer), capabilities=capabilities)
    opening: list[Any] = [
        ModelRequest.user_text_prompt(each["content"])
        if each["role"] == "user"
        else ModelResponse([TextPart(each["content"])])
        for each in earlier
    ]
    histories: dict[str, list[Any]] = {}

    async def turn(session: str, text: str) -> None:
        history = histories.get(session, opening)
        result = await agent.run(text, message_history=history, conversation_id=session)
        histories[session] = result.all_messages()

    return turn


class InstantAgentsModel(agents.Model):
    async def get_response(self, *_: Any, **__: Any) -> agents.ModelResponse:
        return agents.ModelResponse([assistant_message(ANSWER)], agents.Usage(), None)

    def stream_response(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError


def openai_agents(memory: Memory | None, earlier: Earlier) -> Turn:
    runner: Any = MemoryRunner(memory) if memory else agents.Runner
    agent = agents.Agent("Helper", model=InstantAgentsModel(), tools=runner.tools if memory else [])
    histories: dict[str, list[Any]] = {}

    async def turn(session: str, text: str) -> None:
        items = [*histories.get(session, earlier), {"role": "user", "content": text}]
        config = agents.RunConfig(group_id=session, tracing_disabled=True)
        histories[session] = (await runner.run(agent, items, run_config=config)).to_input_list()

    return turn


AGENTS: dict[str, Callable[[Memory | None, Earlier], Turn]] = {
    "LangChain, `invoke`": partial(langchain, awaited=False),
    "LangChain, `ainvoke`": partial(langchain, awaited=True),
    "LangGraph": langgraph,
    "LlamaIndex, in place of `Memory`": partial(llamaindex, plain=ShortTermMemory.from_defaults),
    "LlamaIndex, in place of the default buffer": partial(
        llamaindex, plain=ChatMemoryBuffer.from_defaults
    ),
    "Pydantic AI": pydantic,
    "OpenAI Agents": openai_agents,
}
