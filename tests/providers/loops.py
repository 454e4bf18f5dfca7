"""Agent loops on the providers' real clients: by hand, and through each framework.

Each is made from a `Memory` and the mock's URL, and takes one user turn at each call. Given no
`Memory`, the LangChain loop runs without one.
"""

import asyncio
import atexit
import json
from functools import partial, reduce
from operator import add

import agents
import anthropic
import openai
from google import genai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.anthropic import Anthropic
from llama_index.llms.google_genai import GoogleGenAI
from llama_index.llms.openai import OpenAI, OpenAIResponses
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from citemem import Host
from citemem_langchain import MemoryMiddleware, MemoryModel
from citemem_llamaindex import CitedMemory, memory_tools
from citemem_openai_agents import MemoryRunner
from citemem_pydantic_ai import MemoryCapability

SYSTEM = "Be kind."
CLAUDE, GPT, GEMINI = "claude-sonnet-4-5", "gpt-4.1", "gemini-2.5-flash"
THINKING = {"type": "enabled", "budget_tokens": 1024}
_RUNNER = asyncio.Runner(loop_factory=asyncio.new_event_loop)
"""An async client must stay on one event loop."""
atexit.register(_RUNNER.close)


def weather() -> str:
    """Tells the weather."""
    return "Rain."


class ByHand:
    def __init__(self, memory, url):
        self.talk, self.client = Host(memory).conversation("chat"), self.connect(url)
        self.messages = [{"role": "system", "content": SYSTEM}]

    def __call__(self, text):
        self.messages.append({"role": "user", "content": text})
        while self.step():
            pass
        self.talk.sync(self.messages)

    def connect(self, url):
        return openai.OpenAI(base_url=url, api_key="none")

    def run(self, name, arguments):
        return weather() if name == "weather" else self.talk.call(name, arguments).text


class Chat(ByHand):
    def send(self, request):
        functions = [{"name": t.name, "parameters": t.parameters} for t in self.talk.tools()]
        tools = [{"type": "function", "function": function} for function in functions]
        reply = self.client.chat.completions.create(model=GPT, messages=request, tools=tools)
        return reply.choices[0].message

    def step(self):
        self.messages.append(message := self.send(self.talk.prepare(self.messages)))
        for call in message.tool_calls or []:
            result = self.run(call.function.name, json.loads(call.function.arguments))
            self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return message.tool_calls


class Responses(ByHand):
    def step(self):
        tools = [
            {"type": "function", "name": t.name, "parameters": t.strict_parameters, "strict": True}
            for t in self.talk.tools()
        ]
        reply = self.client.responses.create(
            model=GPT, input=self.talk.prepare(self.messages), tools=tools
        )
        self.messages += reply.output
        calls = [item for item in reply.output if item.type == "function_call"]
        for call in calls:
            result = self.run(call.name, json.loads(call.arguments))
            self.messages.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
            )
        return calls


class Messages(ByHand):
    def connect(self, url):
        return anthropic.Anthropic(base_url=url, api_key="none")

    def step(self):
        tools = [{"name": t.name, "input_schema": t.parameters} for t in self.talk.tools()]
        system, *request = self.talk.prepare(self.messages)
        reply = self.client.messages.create(
            model=CLAUDE,
            max_tokens=2048,
            thinking=THINKING,
            tools=tools,
            system=system["content"],
            messages=request,
        )
        self.messages.append({"role": "assistant", "content": reply.content})
        results = [
            {
                "type": "tool_result",
                "tool_use_id": block.id,
                "content": self.run(block.name, block.input),
            }
            for block in reply.content
            if block.type == "tool_use"
        ]
        self.messages += [{"role": "user", "content": results}] if results else []
        return results


class KeepsWhatItSent(Messages):
    """A caller who goes on with the list that `prepare` returned."""

    def step(self):
        self.messages = self.talk.prepare(self.messages)
        return super().step()


class Gemini(ByHand):
    """`prepare` is not for Gemini's shape, so this carries out a plan."""

    def connect(self, url):
        return genai.Client(api_key="none", http_options={"base_url": url})

    def __call__(self, text):
        self.messages.append({"role": "user", "parts": [{"text": text}]})
        while self.step():
            pass
        self.talk.sync(self.messages)

    def step(self):
        self.talk.sync(self.messages)
        plan, contents = self.talk.plan(self.messages), list(self.messages)
        for position, edit in plan.edits.items():
            if edit.stale_results:
                [part] = contents[position]["parts"]
                response = {
                    **part["function_response"],
                    "response": {"result": edit.apply(edit.stale_results[0])},
                }
                contents[position] = {"role": "user", "parts": [{"function_response": response}]}
            elif edit.text:
                contents[position] = {
                    "role": "user",
                    "parts": [*contents[position]["parts"], {"text": edit.text}],
                }
        tools = [{"name": t.name, "parameters": t.parameters} for t in self.talk.tools()]
        config = {
            "system_instruction": plan.system_prompt(SYSTEM),
            "tools": [{"function_declarations": [*tools, {"name": "weather"}]}],
        }
        reply = self.client.models.generate_content(
            model=GEMINI, contents=contents[1:], config=config
        )
        self.messages.append(reply.candidates[0].content)
        for call in reply.function_calls or []:
            response = {"name": call.name, "response": {"result": self.run(call.name, call.args)}}
            self.messages.append({"role": "user", "parts": [{"function_response": response}]})
        return reply.function_calls


def langchain(model, memory, url, before=(), after=(), **options):
    middleware = [*before, *([MemoryMiddleware(memory)] if memory else []), *after]
    agent = create_agent(
        model(url),
        [weather],
        system_prompt=SYSTEM,
        middleware=middleware,
        checkpointer=InMemorySaver(),
        **options,
    )
    thread = {"configurable": {"thread_id": "chat"}}
    return lambda text: agent.invoke(
        {"messages": [text]} if isinstance(text, str) else text, thread
    )


def langchain_streamed(model, memory, url):
    return langchain(lambda url: model(url).model_copy(update={"streaming": True}), memory, url)


def langgraph(model, memory, url, streams=False):
    cited = MemoryModel(model(url), memory, [weather])

    def agent(state):
        request = [("system", SYSTEM), *state["messages"]]
        reply = reduce(add, cited.stream(request)) if streams else cited.invoke(request)
        return {"messages": [reply]}

    graph = StateGraph(MessagesState).add_node(agent).add_node(ToolNode(cited.tools))
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    app = graph.add_conditional_edges("agent", tools_condition).compile(InMemorySaver())
    return lambda text: app.invoke({"messages": [text]}, {"configurable": {"thread_id": "chat"}})


def llamaindex(model, memory, url, streams=False):
    session = CitedMemory(memory, session_id="chat")
    tools = [*memory_tools(memory), weather]
    agent = FunctionAgent(llm=model(url), tools=tools, system_prompt=SYSTEM, streaming=streams)

    async def turn(text):
        await agent.run(text, memory=session)

    return lambda text: _RUNNER.run(turn(text))


def pydantic_ai(model, memory, url, streams=False):
    capabilities, history = [MemoryCapability(memory)], []
    agent = Agent(model(url), instructions=SYSTEM, tools=[weather], capabilities=capabilities)

    async def turn(text):
        options = {"message_history": history, "conversation_id": "chat"}
        if not streams:
            history[:] = (await agent.run(text, **options)).all_messages()
            return
        async with agent.run_stream(text, **options) as run:
            await run.get_output()
        history[:] = run.all_messages()

    return lambda text: _RUNNER.run(turn(text))


def openai_agent(kind, runner, url):
    model = kind(GPT, openai.AsyncOpenAI(base_url=url, api_key="none"))
    tools = [*runner.tools, agents.function_tool(weather)]
    return agents.Agent("Helper", instructions=SYSTEM, model=model, tools=tools)


def openai_agents(kind, memory, url, streams=False):
    runner, history = MemoryRunner(memory), []
    agent = openai_agent(kind, runner, url)
    config = agents.RunConfig(group_id="chat", tracing_disabled=True)

    async def turn(text):
        items = [*history, {"role": "user", "content": text}]
        if streams:
            result = runner.run_streamed(agent, items, run_config=config)
            async for _ in result.stream_events():
                pass
        else:
            result = await runner.run(agent, items, run_config=config)
        history[:] = result.to_input_list()

    return lambda text: _RUNNER.run(turn(text))


def pydantic_anthropic(url):
    provider = AnthropicProvider(base_url=url, api_key="none")
    settings = {"max_tokens": 2048, "anthropic_thinking": {"type": "adaptive"}}
    # Pydantic AI warns of a model that its provider has deprecated, as `CLAUDE` is.
    return AnthropicModel("claude-sonnet-5-5", provider=provider, settings=settings)


def pydantic_responses(url):
    return OpenAIResponsesModel(GPT, provider=OpenAIProvider(base_url=url, api_key="none"))


def chat_anthropic(url):
    return ChatAnthropic(
        model=CLAUDE, base_url=url, api_key="none", max_tokens=2048, thinking=THINKING
    )


def chat_openai(url, **options):
    return ChatOpenAI(model=GPT, base_url=url, api_key="none", **options)


def chat_gemini(url):
    return ChatGoogleGenerativeAI(model=GEMINI, base_url=url, api_key="none")


class LlamaAnthropic(Anthropic):
    """Newer versions of Anthropic's client take no `temperature`, which LlamaIndex still passes."""

    def _get_all_kwargs(self, **options):
        given = super()._get_all_kwargs(**options)
        return {name: value for name, value in given.items() if name != "temperature"}


def llama_anthropic(url):
    return LlamaAnthropic(
        CLAUDE, base_url=url, api_key="none", max_tokens=2048, thinking_dict=THINKING
    )


def llama_openai(url, kind=OpenAI):
    return kind(model=GPT, api_base=url, api_key="none", strict=True)


def llama_gemini(url):
    options = {"http_options": {"base_url": url}, "max_tokens": 2048, "context_window": 100_000}
    return GoogleGenAI(GEMINI, api_key="none", **options)


LOOPS = {
    "openai_chat": Chat,
    "openai_responses": Responses,
    "anthropic": Messages,
    "anthropic_fed_back": KeepsWhatItSent,
    "gemini": Gemini,
    "langchain_openai_chat": partial(langchain, partial(chat_openai, use_responses_api=False)),
    "langchain_openai_responses": partial(langchain, partial(chat_openai, use_responses_api=True)),
    "langchain_anthropic": partial(langchain, chat_anthropic),
    "langchain_gemini": partial(langchain, chat_gemini),
    "langgraph_anthropic": partial(langgraph, chat_anthropic),
    "llamaindex_openai_chat": partial(llamaindex, llama_openai),
    "llamaindex_openai_responses": partial(llamaindex, partial(llama_openai, kind=OpenAIResponses)),
    "llamaindex_anthropic": partial(llamaindex, llama_anthropic),
    "llamaindex_gemini": partial(llamaindex, llama_gemini),
    "pydantic_ai_anthropic": partial(pydantic_ai, pydantic_anthropic),
    "pydantic_ai_responses": partial(pydantic_ai, pydantic_responses),
    "openai_agents_chat": partial(openai_agents, agents.OpenAIChatCompletionsModel),
    "openai_agents_responses": partial(openai_agents, agents.OpenAIResponsesModel),
}
_CHAT = partial(chat_openai, use_responses_api=False)
LOOPS |= {
    "langchain_anthropic_streamed": partial(langchain_streamed, chat_anthropic),
    "langgraph_anthropic_streamed": partial(langgraph, chat_anthropic, streams=True),
    "langgraph_openai_chat_streamed": partial(langgraph, _CHAT, streams=True),
    "llamaindex_openai_chat_streamed": partial(llamaindex, llama_openai, streams=True),
    "llamaindex_anthropic_streamed": partial(llamaindex, llama_anthropic, streams=True),
    "pydantic_ai_anthropic_streamed": partial(pydantic_ai, pydantic_anthropic, streams=True),
    "openai_agents_chat_streamed": partial(
        openai_agents, agents.OpenAIChatCompletionsModel, streams=True
    ),
}
