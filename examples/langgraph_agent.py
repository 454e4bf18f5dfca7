"""Chat with a hand-built LangGraph graph that remembers you from one start to the next.

    pip install ".[langchain]" langchain-openai
    python examples/langgraph_agent.py openai:gpt-5-mini

Memory is kept in $CITEMEM_HOME, or ~/.citemem.
"""

import argparse
from contextlib import suppress
from uuid import uuid4

from langchain.chat_models import init_chat_model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from citemem import Memory
from citemem_langchain import MemoryModel

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model", help="provider:model")

with Memory(single_user=True) as memory:
    model = MemoryModel(init_chat_model(parser.parse_args().model), memory)

    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(model.tools))
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    app = graph.add_conditional_edges("agent", tools_condition).compile(InMemorySaver())
    config = {"configurable": {"thread_id": f"talk-{uuid4().hex[:8]}"}}

    print("Say something. An empty line ends the chat.")
    with suppress(EOFError, KeyboardInterrupt):
        while text := input("you> ").strip():
            print("agent>", app.invoke({"messages": [text]}, config)["messages"][-1].text)
