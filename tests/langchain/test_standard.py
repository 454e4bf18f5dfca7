"""LangChain's own suites for tools and retrievers."""

import pytest
from langchain_tests import integration_tests, unit_tests

from citemem_langchain import MemoryRetriever, memory_tools

EXAMPLES = {
    "memory": {"action": "save", "content": "Keeps bees."},
    "memory_search": {"keywords": ["bees"]},
    "memory_get": {"id": "memory-1"},
    "memory_record": {"entries": [{"title": "Smoke", "keywords": ["bees"], "body": "It calms."}]},
    "memory_expand": {"name": "memory-1"},
}


class EachTool:
    @pytest.fixture(autouse=True, params=list(EXAMPLES))
    def _choose(self, request, memory):
        memory.record("Wear a veil", "Bees sting.", ["bees"])
        [self.chosen] = [tool for tool in memory_tools(memory) if tool.name == request.param]

    @property
    def tool_constructor(self):
        return self.chosen

    @property
    def tool_invoke_params_example(self):
        return EXAMPLES[self.chosen.name]


class TestToolsUnit(EachTool, unit_tests.ToolsUnitTests):
    pass


class TestToolsIntegration(EachTool, integration_tests.ToolsIntegrationTests):
    pass


class TestRetriever(integration_tests.RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _fill(self, memory):
        self.memory = memory
        for n in range(5):
            memory.save(f"Keeps bees in hive {n}.")

    @property
    def retriever_constructor(self):
        return MemoryRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory}

    @property
    def retriever_query_example(self):
        return "bees"
