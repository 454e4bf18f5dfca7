import pytest

from citemem import InvalidInput, Memory, NotFound
from tests.talk import assistant, files_holding, holding, proposing, texts, user

SAID = [user("I keep bees on the roof"), assistant("Bees, how nice")]


def test_a_forgotten_entry_and_its_turn_leave_every_read_until_restored(memory):
    memory.log("s", SAID[:1])
    fact = memory.save("Keeps bees.", session="s")
    memory.log("s", [SAID[1], user("What about lunch?")])
    memory.forget(fact.id)
    memory.reindex()
    memory.log("s", SAID, history=True)
    assert memory.search("bees") == memory.entries() == []
    assert "bees" not in str(memory.prompt("bees on the roof")).lower()
    assert "bees" not in memory.call("memory_expand", {"name": "s#3"}).lower()
    assert texts(memory.forgotten()) == ["Keeps bees."]
    for read, id in [(memory.get, fact.id), (memory.expand, fact.id), (memory.expand, "s#1")]:
        with pytest.raises(NotFound):
            read(id)
    memory.distill(model := proposing())
    assert "lunch" in model.requests[0] and "bees" not in model.requests[0].lower()

    assert memory.restore(fact.id) == fact
    assert len(holding(memory, "bees")) == 3
    with pytest.raises(InvalidInput, match="not forgotten"):
        memory.restore(fact.id)


def test_the_turn_that_asked_to_forget_is_hidden_with_its_later_reply(memory):
    fact = memory.save("Keeps bees.")
    memory.log("s", [user("Forget that I keep bees")])
    memory.call("memory", {"action": "forget", "id": fact.id}, session="s")
    memory.log("s", [assistant("I forgot the bees"), user("Now wasps")])
    assert memory.search("bees") == []
    assert holding(memory, "wasps") == ["Now wasps"]


def test_another_entry_that_cites_a_hidden_turn_still_expands(memory):
    memory.log("s", SAID)
    bees, roof = (memory.save(text, session="s") for text in ("Keeps bees.", "Has a roof."))
    memory.forget(bees.id)
    assert texts(memory.expand(roof.id)) == [message["content"] for message in SAID]


def test_an_entry_deleted_by_hand_is_forgotten_until_it_reappears(folder):
    with Memory(folder) as memory:
        memory.log("s", SAID)
        fact = memory.save("Is an apiarist.", session="s")
        memory.search("apiarist")
        line = (folder / "memory.jsonl").read_text()
        (folder / "memory.jsonl").write_text("")
        assert memory.search("bees") == []
        assert files_holding(folder, "apiarist") == []
        memory.reindex()
        assert memory.search("bees") == []
        (folder / "memory.jsonl").write_text(line)
        assert len(holding(memory, "bees")) == 2
        assert memory.get(fact.id) == fact
