"""One store, and a fact that passes through every host."""

from contextlib import ExitStack

from citemem.testing import call
from tests.contract.drivers import dsh, langchain, llamaindex, mcp

WORDS = "Before I forget: I am allergic to kiwi, even in a smoothie."


def test_a_fact_is_saved_read_expanded_and_forgotten_each_in_another_host(folder, tmp_path):
    with ExitStack() as stack:
        hosts = []
        for number, module in enumerate([langchain, llamaindex, dsh, mcp]):
            (scratch := tmp_path / f"host-{number}").mkdir()
            hosts.append(module.DRIVERS[0](str(folder), scratch))
            stack.callback(hosts[-1].close)
        in_langchain, in_llamaindex, in_dsh, over_mcp = hosts
        memory = stack.enter_context(in_langchain.open())

        save = call("memory", action="save", content="Is allergic to kiwi.")
        in_langchain.say(WORDS, save, session="saving")
        [fact] = memory.entries()

        [request] = in_llamaindex.say("Hello.", session="reading")
        assert f"{fact.id} Is allergic to kiwi." in request.system

        _, expanded = in_dsh.say("Why?", call("memory_expand", name=fact.id), session="expanding")
        assert f"user: {WORDS}" in expanded.result

        forget = call("memory", action="forget", id=fact.id)
        assert "Forgot" in over_mcp.say("Forget it.", forget, session="forgetting")[-1].result

        assert memory.entries() == []
        search = call("memory_search", keywords=["allergic", "smoothie"])
        for number, host in enumerate(hosts):
            last = host.say("Is a smoothie safe?", search, session=f"later-{number}")[-1]
            assert "kiwi" not in last.text
