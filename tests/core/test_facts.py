import re

import pytest

from citemem import Conflict, InvalidInput, Memory, NotFound
from tests.talk import assistant, texts, user

TRICKY = r"中文, 日本語, 👩‍👩‍👧 `a && b` and C:\Users\ada\new {{.Nick}} {query_str} é é \x00"


def test_a_fact_is_there_after_reopening(home):
    with Memory(home) as memory:
        fact = memory.save("  Prefers\n pnpm. ", tags=["tooling"])
    with Memory(home) as memory:
        assert memory.get(fact.id) == fact
        assert memory.entries(kind="fact") == [fact]
    assert re.fullmatch("[0-9a-f]{8}", fact.id)
    assert (fact.text, fact.tags, fact.rev) == ("Prefers pnpm.", ["tooling"], 1)


def test_any_script_survives_byte_for_byte(memory):
    text = TRICKY + "\0"
    memory.log("s", [user(text)])
    fact = memory.save(text, session="s")
    lesson = memory.record(text, text, ["中文"])
    memory.reindex()
    assert memory.get(fact.id).text == text
    assert (memory.get(lesson.id).title, memory.get(lesson.id).text) == (text, text)
    assert texts(memory.expand(fact.id)) == [text]


def test_restating_a_fact_merges_tags_and_adds_the_citation(memory):
    memory.log("a", [user("I use fish")])
    first = memory.save("Uses fish.", tags=["env"], session="a")
    memory.save("Likes tea.")
    memory.log("b", [user("as I said, fish")])
    again = memory.save("uses   FISH.", tags=["ENV", "shell"], session="b")
    assert (again.id, again.tags, again.rev) == (first.id, ["env", "shell"], 2)
    assert texts(memory.expand(first.id)) == ["I use fish", "as I said, fish"]
    assert texts(memory.entries()) == ["uses FISH.", "Likes tea."]


@pytest.mark.parametrize("text", ["", " \n", None, 7, "x" * 2001])
def test_a_blank_or_overlong_fact_is_refused(memory, text):
    with pytest.raises(InvalidInput):
        memory.save(text)
    assert memory.entries() == []


def test_an_update_keeps_the_old_revision_in_the_history(memory):
    fact = memory.save("Prefers pnpm.", tags=["tooling"])
    new = memory.update(fact.id, text="Prefers bun.")
    assert (new.id, new.rev, new.tags) == (fact.id, 2, ["tooling"])
    assert [(r.text, r.ended) for r in memory.history(fact.id)] == [
        ("Prefers pnpm.", "revised"),
        ("Prefers bun.", None),
    ]
    assert memory.search("pnpm") == []
    assert memory.search("bun") == [new]


def test_an_update_of_a_stale_version_or_unknown_id_is_refused(memory):
    fact = memory.save("Prefers pnpm.")
    memory.update(fact.id, text="Prefers bun.", version=fact.version)
    with pytest.raises(Conflict):
        memory.update(fact.id, text="Prefers yarn.", version=fact.version)
    with pytest.raises(NotFound):
        memory.update("0badf00d", text="Prefers yarn.")
    with pytest.raises(InvalidInput, match="no title"):
        memory.update(fact.id, title="Tooling")
    assert texts(memory.entries()) == ["Prefers bun."]


def test_a_corrected_claim_leaves_the_prompt_but_not_search(memory):
    memory.log("a", [user("Priya teaches in Leeds"), assistant("Priya, Leeds. Noted.")])
    fact = memory.save("Priya teaches in Leeds.", session="a")
    memory.log("b", [user("Priya has moved to a school in Cork")])
    memory.update(fact.id, text="Priya teaches in Cork.", session="b")
    prompt = str(memory.prompt("Where does Priya teach?"))
    assert "Cork" in prompt and "Leeds" not in prompt
    assert memory.expand(fact.id)[-1].text == "Priya has moved to a school in Cork"
    assert "Priya teaches in Leeds" in texts(memory.search("Leeds"))


def test_nothing_is_evicted_unless_max_entries_says_so(home):
    with Memory(home) as memory:
        memory.log("s", [user("I keep bees")])
        oldest = memory.save("Keeps bees.", session="s")
        memory.save("Is called Ada.", tags=["pinned"])
        for number in range(3):
            memory.save(f"Fact {number}.")
        assert len(memory.entries()) == 5
    with Memory(home, max_entries=3) as memory:
        memory.save("Fact 3.")
        assert texts(memory.entries()) == ["Fact 3.", "Fact 2.", "Is called Ada."]
        assert [r.ended for r in memory.history(oldest.id)] == ["evicted"]
        assert texts(memory.search("bees")) == ["I keep bees"]
        assert memory.restore(oldest.id) == oldest
