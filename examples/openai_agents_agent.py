"""Chat with an agent of the OpenAI Agents SDK that remembers you from one start to the next.

    pip install ".[openai-agents]"
    python examples/openai_agents_agent.py gpt-5-mini

Set OPENAI_API_KEY. Memory is kept in $CITEMEM_HOME, or ~/.citemem.
"""

import argparse
from contextlib import closing, suppress
from uuid import uuid4

from agents import Agent, SQLiteSession

from citemem import Memory
from citemem_openai_agents import MemoryRunner

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model")

with Memory(single_user=True) as memory, closing(SQLiteSession(uuid4().hex[:8])) as session:
    runner = MemoryRunner(memory)
    agent = Agent("Helper", model=parser.parse_args().model, tools=runner.tools)
    print("Say something. An empty line ends the chat.")
    with suppress(EOFError, KeyboardInterrupt):
        while text := input("you> ").strip():
            print("agent>", runner.run_sync(agent, text, session=session).final_output)
