"""A LlamaIndex agent that remembers across sessions. The model is scripted, so no key is needed."""

import asyncio
from collections.abc import Sequence
from tempfile import TemporaryDirectory

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms import MockFunctionCallingLLM

from citemem import Memory
from citemem_llamaindex import CitedMemory, memory_tools


def scripted(messages: Sequence[ChatMessage], **options: object) -> ChatMessage:
    """Stands in for a real LLM: it saves one fact, and later shows what it was told."""
    if messages[-1].role == "tool":
        return ChatMessage("Noted.", role="assistant")
    if str(messages[-1].content).endswith("never npm."):
        arguments = {"action": "save", "content": "Prefers pnpm to npm."}
        save = ToolCallBlock(tool_call_id="1", tool_name="memory", tool_kwargs=arguments)
        return ChatMessage(blocks=[save], role="assistant")
    return ChatMessage("\n\n".join(map(str, messages)), role="assistant")


async def main(memory: Memory) -> None:
    llm = MockFunctionCallingLLM(response_generator=scripted, is_chat_model=True)
    agent = FunctionAgent(llm=llm, tools=memory_tools(memory))

    monday = CitedMemory(memory, session_id="monday", user_id="ada")
    await agent.run("I install packages with pnpm, never npm.", memory=monday)

    print("== What the model is sent in Ada's next session")
    friday = CitedMemory(memory, session_id="friday", user_id="ada")
    print(await agent.run("How do I install packages?", memory=friday))

    ada = memory.scoped(user="ada")
    [fact] = ada.entries()
    print(f"\n== The words behind {fact.text!r}")
    print(ada.expand(fact.id))


with TemporaryDirectory() as folder, Memory(folder) as memory:
    asyncio.run(main(memory))
