import pytest

from citemem import Memory, NotFound
from tests.talk import assistant, texts, user

CHAT = [user("Hello"), assistant("Hi"), user("I use pnpm"), assistant("Noted")]


def test_an_entry_expands_to_exactly_its_turn(memory):
    memory.log("s", CHAT)
    fact = memory.save("Prefers pnpm.", session="s")
    memory.log("s", [user("Bye")])
    assert [(c.session, c.start, c.end) for c in fact.citations] == [("s", 3, 4)]
    assert texts(memory.expand(fact.id)) == ["I use pnpm", "Noted"]
    assert texts(memory.expand(fact.id, context=1)) == ["Hi", "I use pnpm", "Noted", "Bye"]


@pytest.mark.parametrize("session", ["chat-1", "a#1", "../x", "长" * 300, "line\nbreak"])
def test_a_ref_is_short_and_expands_whatever_the_session_is_called(memory, session):
    message = memory.log(session, CHAT)[2]
    assert len(message.ref) < 20
    assert texts(memory.expand(message.ref)) == ["I use pnpm"]
    assert texts(memory.expand(f"{session}#3")) == ["I use pnpm"]


def test_an_uncited_entry_says_so_and_an_unknown_one_is_an_error(memory):
    expansion = memory.expand(memory.save("Prefers pnpm.").id)
    assert expansion == [] and "uncited" in str(expansion)
    with pytest.raises(NotFound):
        memory.expand("s#1")


def test_a_message_that_was_edited_is_not_passed_off_as_the_cited_one(folder):
    with Memory(folder) as memory:
        memory.log("s", CHAT)
        fact = memory.save("Prefers pnpm.", session="s")
        path = folder / "_sessions/s.jsonl"
        path.write_text(path.read_text().replace("pnpm", "yarn"))
        assert memory.expand(fact.id) == []
        assert "changed" in str(memory.expand(fact.id))
        assert [fact.id in problem.where for problem in memory.problems()] == [True]
        path.unlink()
        assert memory.expand(fact.id).passages[0].status == "missing"


def test_from_another_project_only_the_users_own_cited_messages_show(memory):
    shop = memory.scoped(project="shop")
    [*_, reply] = shop.log("s", CHAT)
    fact = shop.save("Prefers pnpm.", session="s")
    blog = memory.scoped(project="blog")
    assert texts(blog.expand(fact.id, context=5)) == ["I use pnpm"]
    with pytest.raises(NotFound):
        blog.expand(reply.ref)
