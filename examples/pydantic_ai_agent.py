"""Chat with a Pydantic AI agent that remembers you from one start to the next.

    pip install ".[pydantic-ai]" "pydantic-ai-slim[openai]"
    python examples/pydantic_ai_agent.py openai:gpt-5-mini

Memory is kept in $CITEMEM_HOME, or ~/.citemem.
"""

import argparse
from contextlib import suppress

from pydantic_ai import Agent

from citemem import Memory
from citemem_pydantic_ai import MemoryCapability

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model", help="provider:model")

with Memory(single_user=True) as memory:
    agent = Agent(parser.parse_args().model, capabilities=[MemoryCapability(memory)])
    history = []
    print("Say something. An empty line ends the chat.")
    with suppress(EOFError, KeyboardInterrupt):
        while text := input("you> ").strip():
            result = agent.run_sync(text, message_history=history)
            history = result.all_messages()
            print("agent>", result.output)
