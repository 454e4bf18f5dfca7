"""A hand-built `StateGraph` whose node calls a `MemoryModel`."""

from langchain_core.messages import SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from citemem import Memory
from citemem.testing import Driver
from citemem_langchain import MemoryModel
from tests.contract.drivers.langchain import Checkpointed, ScriptedModel


def graph_of(model, checkpointer=None, **options):
    def agent(state):
        return {"messages": [model.invoke([SystemMessage("Be kind."), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node(agent).add_node(ToolNode(model.tools))
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    return graph.add_conditional_edges("agent", tools_condition).compile(checkpointer, **options)


class Graph(Checkpointed):
    title = "LangGraph"
    block = Driver.block  # Guardrails are nodes of the application's own.

    def _start(self):
        self._memory = Memory(self.home, single_user=self.single_user, **self.settings)
        self._model = model = ScriptedModel()
        self._middleware = MemoryModel(
            model, self._memory, [model.fetch_tool()], distill_with=self.distill
        )

    def _agent(self, checkpointer=None, system_prompt=None):
        return graph_of(self._middleware, checkpointer)


DRIVERS = [Graph]
