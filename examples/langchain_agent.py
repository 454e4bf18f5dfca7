"""Chat with a LangChain agent that remembers you from one start to the next.

    pip install ".[langchain]" langchain-openai
    python examples/langchain_agent.py openai:gpt-5-mini

Name any "provider:model" whose package is installed and whose key is set. Memory is kept in
$CITEMEM_HOME, or ~/.citemem.
"""

import argparse
from contextlib import suppress
from uuid import uuid4

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langgraph.checkpoint.memory import InMemorySaver

from citemem import Memory
from citemem_langchain import MemoryMiddleware

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model", help="provider:model")
parser.add_argument("--distill", action="store_true", help="also write notes; this spends tokens")
options = parser.parse_args()

try:
    model = init_chat_model(options.model)
except (ImportError, ValueError) as error:
    parser.error(str(error))

with Memory(single_user=True) as memory:
    middleware = MemoryMiddleware(memory, distill_with=model if options.distill else None)
    agent = create_agent(model, middleware=[middleware], checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": f"talk-{uuid4().hex[:8]}"}}

    print("Say something. An empty line ends the chat.")
    with suppress(EOFError, KeyboardInterrupt):
        while text := input("you> ").strip():
            state = agent.invoke({"messages": [{"role": "user", "content": text}]}, config)
            print("agent>", state["messages"][-1].text)
    middleware.flush()
