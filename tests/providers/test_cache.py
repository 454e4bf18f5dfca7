"""What a thread costs under a simulated prefix cache, with Anthropic's prices."""

import re

import pytest
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

from tests.providers.loops import LOOPS, Chat, chat_anthropic, langchain

READ, WRITE = 0.1, 1.25
MEMORYS_OWN = re.compile(
    r"\s*(<memory-(\w+)>.*?</memory-\2>|You have long-term memory[^\n]*)\s*", re.S
)
TOPICS = re.findall(
    r"\w+",
    "kiln tomato ferry violin mortgage passport glacier sourdough bicycle chess orchid telescope "
    "marathon aquarium saxophone quilt canoe espresso bonsai origami",
)


def billed(requests):
    """The cost of the host's own text. A request reads the longest earlier one that it extends."""
    total = 0
    for number, request in enumerate(requests):
        segments = request.segments
        earlier = [each.segments for each in requests[:number]]
        cached = max((len(e) for e in earlier if segments[: len(e)] == e), default=0)
        for position, (role, text) in enumerate(segments):
            length = 0 if role in ("tools", "reasoning") else len(MEMORYS_OWN.sub("", text))
            total += length * (READ if position < cached else WRITE)
    return total


def thread(loop, provider, memory):
    provider.sent = []
    for number, topic in enumerate(TOPICS):
        provider.script.append(f"Answer {number}. " + "That is a long story. " * 20)
        loop(f"What did I say about my {topic}?")
        if memory and number % 5 == 0:
            memory.save(f"Owns hive {number}.")
    return provider.sent


class TakesRecallBack(Chat):
    def step(self):
        prompt = self.talk.prompt(question := self.messages[-1]["content"])
        request = [
            *self.messages[:-1],
            {"role": "user", "content": f"{question}\n\n{prompt.recall}"},
        ]
        self.messages.append(self.send(request))


@pytest.fixture
def cost(memory, provider):
    """A loop's cost, as a multiple of the same thread's without memory."""
    for topic in TOPICS:
        memory.log(f"old-{topic}", [{"role": "user", "content": f"My {topic} came from Tartu."}])
    without = billed(thread(langchain(chat_anthropic, None, provider.url), provider, None))

    def ratio(loop):
        requests = thread(loop, provider, memory)
        assert (
            sum("<memory-recall>" in r.messages[-1][1] + r.messages[-2:][0][1] for r in requests)
            >= 15
        )
        return billed(requests) / without

    return ratio


@pytest.mark.parametrize("name", ["openai_chat", "anthropic", "llamaindex_anthropic"])
def test_twenty_turns_with_recall_cost_what_they_do_without_memory(cost, memory, provider, name):
    assert cost(LOOPS[name](memory, provider.url)) <= 1.15


@pytest.mark.parametrize("place", ["before", "after"])
def test_so_they_do_beside_langchains_caching_middleware(cost, memory, provider, place):
    caching = {place: [AnthropicPromptCachingMiddleware()]}
    assert cost(langchain(chat_anthropic, memory, provider.url, **caching)) <= 1.15


def test_the_simulation_notices_recall_that_is_taken_back(cost, memory, provider):
    assert cost(TakesRecallBack(memory, provider.url)) > 2
