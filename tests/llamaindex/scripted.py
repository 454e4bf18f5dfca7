"""A scripted model, and a tool that is not citemem's, for LlamaIndex's real agents."""

import json
from collections import deque
from typing import Any

from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.base.llms.types import ChatMessage, TextBlock, ToolCallBlock
from llama_index.core.llms import CompletionResponse, MockFunctionCallingLLM
from llama_index.core.tools import FunctionTool

from citemem.testing import Outside, Request, Script, call


def fetch(page: int) -> str:
    """Fetch a web page."""
    return PAGES[page]


PAGES = []
FETCH = FunctionTool.from_defaults(fetch)


class Model(MockFunctionCallingLLM):
    """Replies as the script says. A list in the script is several replies in one message."""

    script: Any = None
    react: bool = False
    sent: Any = None
    """The messages of each request."""

    def __init__(self, *replies, react=False):
        super().__init__(is_chat_model=True)
        self.script, self.react, self.sent = Script(replies), react, deque(maxlen=50)

    def complete(self, prompt, formatted=False, **options):
        return CompletionResponse(text=self.chat([ChatMessage(prompt)]).message.content)

    def _get_response_generator(self):
        return self._reply

    def _reply(self, messages, tools=(), **options):
        self.sent.append(list(messages))
        reply = self.script.answer(self._request(messages, tools))
        if isinstance(reply, ChatMessage):
            return reply
        parts = [_called(part) for part in (reply if isinstance(reply, list) else [reply])]
        blocks = [self._block(part, f"call_{n}") for n, part in enumerate(parts)]
        return ChatMessage(role="assistant", blocks=blocks)

    def _block(self, part, id):
        if isinstance(part, str):
            return TextBlock(text=f"Thought: I can answer.\nAnswer: {part}" if self.react else part)
        if self.react:
            action = f"Action: {part.name}\nAction Input: {json.dumps(part.arguments)}"
            return TextBlock(text=f"Thought: I need a tool.\n{action}")
        return ToolCallBlock(tool_call_id=id, tool_name=part.name, tool_kwargs=part.arguments)

    def _request(self, messages, tools):
        texts = [(message.role.value, message.content or "") for message in messages]
        if self.react:
            texts = [("tool" if t.startswith("Observation: ") else role, t) for role, t in texts]
        system = "\n\n".join(text for role, text in texts if role == "system")
        latest = dict(texts)
        schemas = {
            t.metadata.name: t.metadata.to_openai_tool()["function"]["parameters"] for t in tools
        }
        for described in system.split("> Tool Name: ")[1:]:
            arguments = described.split("Tool Args: ")[1].splitlines()[0]
            schemas[described.splitlines()[0]] = json.loads(arguments)
        whole = "\n".join(text for _, text in texts)
        return Request(system, latest.get("user", ""), whole, latest.get("tool", ""), schemas)


def agent(kind, *replies, tools=(), **options):
    """A `FunctionAgent` or a `ReActAgent` whose model gives these replies."""
    assert kind in (FunctionAgent, ReActAgent)
    model = Model(*replies, react=kind is ReActAgent)
    return kind(llm=model, tools=[*tools, FETCH], **options)


def save(content, **more):
    return call("memory", action="save", content=content, **more)


def transcript(memory, session="a"):
    return [(message.role, message.text) for message in memory.messages(session)]


def _called(reply):
    if not isinstance(reply, Outside):
        return reply
    if reply.output not in PAGES:
        PAGES.append(reply.output)
    return call("fetch", page=PAGES.index(reply.output))
