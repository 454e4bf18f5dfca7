import os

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


def test_a_forgotten_turn_does_not_return_behind_a_summary(memory):
    memory.log("s", [user("Hello"), *SAID])
    memory.forget(memory.save("Keeps bees.", session="s").id)
    new = memory.log("s", [user("So far: greetings"), *SAID, user("Next")], history=True)
    assert texts(new) == ["So far: greetings", "Next"]


def test_a_session_that_starts_again_after_its_file_was_deleted_is_not_hidden(folder):
    with Memory(folder) as memory:
        memory.log("s", SAID)
        memory.forget(memory.save("Keeps bees.", session="s").id)
        (folder / "_sessions/s.jsonl").unlink()
        memory.log("s", [user("A fresh start")])
        assert texts(memory.messages("s")) == ["A fresh start"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_forgetting_a_linked_note_leaves_the_file_that_it_points_to(folder, tmp_path):
    (tmp_path / "STYLE.md").write_text("Short lines.")
    (folder / "_user").mkdir(parents=True)
    (folder / "_user/style.md").symlink_to(tmp_path / "STYLE.md")
    with Memory(folder) as memory:
        memory.forget("style")
        assert memory.entries() == [] and (tmp_path / "STYLE.md").exists()
