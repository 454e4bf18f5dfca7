"""Whose history it is, and which turns are withheld, where no host's loop is needed."""

import pytest

from citemem import Host, Memory, ScopeError
from tests.talk import assistant, user

ILL = [user("I have been ill since March."), assistant("Get well.")]


@pytest.fixture
def host(home):
    with Memory(home) as memory:
        yield Host(memory)


def said(host, name, session="a"):
    return [message.text for message in host.memory.scoped(user=name).messages(session)]


def test_an_opening_that_the_application_gives_everyone_is_nobodys(host):
    opening = [user("An example question."), assistant("An example answer.")]
    for name in ("ada", "bob"):
        host.conversation("a", user=name).sync([*opening, user(f"I am {name}.")])
    assert said(host, "bob")[-1] == "I am bob."


def test_a_user_whose_transcript_has_the_same_question_is_not_refused(host):
    host.conversation("a", user="ada").sync(ILL[:1])
    host.memory.scoped(user="bob").log("a", ILL)
    host.conversation("a", user="bob").sync([*ILL, user("Thanks.")])
    assert said(host, "bob")[-1] == "Thanks."


def test_a_history_is_still_its_users_after_that_user_is_erased(host):
    host.conversation("a", user="ada").sync(ILL[:1])
    host.memory.scoped(user="ada").erase_user()
    with pytest.raises(ScopeError, match="another user"):
        host.conversation("a", user="bob").sync([*ILL, user("Hello.")])


def test_a_withheld_turn_stays_out_of_a_fork_and_after_an_erasure(host, home):
    host.conversation("a", user="ada", remember=False).sync(ILL[:1])
    assert host.memory.users() == []
    host.memory.scoped(user="ada").erase_user()
    with Memory(home) as other:
        Host(other).conversation("b", user="ada").sync([*ILL, user("Thanks.")])
    assert said(host, "ada", "b") == ["Thanks."]


def test_the_same_words_are_logged_when_they_are_said_to_be_remembered(host, home):
    history = [user("Yes."), assistant("Secret.")]
    host.conversation("a", user="ada", remember=False).sync(history)
    for turn in ([user("Yes."), assistant("Public.")], [user("Thanks.")]):
        with Memory(home) as other:
            Host(other).conversation("a", user="ada").sync(history := [*history, *turn])
    assert said(host, "ada") == ["Yes.", "Public.", "Thanks."]


def test_neither_text_nor_names_are_stored(folder):
    with Memory(folder) as memory:
        Host(memory).conversation("clinic", user="adalovelace", remember=False).sync(ILL[:1])
    stored = b"".join(file.read_bytes() for file in folder.rglob("*.json"))
    assert stored and not any(word in stored for word in (b"March", b"clinic", b"adalovelace"))
