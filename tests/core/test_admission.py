"""Whose history it is, and which turns are withheld, where no host's loop is needed."""

import pytest

from citemem import Host, Memory, ScopeError
from citemem.transcripts import turn_hashes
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


@pytest.mark.parametrize("erasure", ["erase_user", "erase_session", "erase"])
def test_erasure_removes_only_that_users_claims(host, erasure):
    for name in ("ada", "bob"):
        host.conversation("a", user=name).sync([user(f"I am {name}.")])
    arguments = {"erase_user": [], "erase_session": ["a"], "erase": ["a#1"]}[erasure]
    getattr(host.memory.scoped(user="ada"), erasure)(*arguments)
    askers = [asker for _, asker in turn_hashes.claims(host.memory._store, "a")]
    assert askers == [turn_hashes.of_asker("a", "bob")]


def test_a_withheld_turn_creates_no_store_and_stays_out_of_a_fork(folder):
    with Memory(folder) as memory:
        (host := Host(memory)).conversation("a", user="ada", remember=False).prepare(ILL[:1])
        assert not folder.exists()
        host.conversation("b", user="ada").sync([*ILL, user("Thanks.")])
        assert said(host, "ada", "b") == ["Thanks."]


def test_the_same_words_are_logged_when_they_are_said_to_be_remembered(host):
    history = [user("Yes."), assistant("Secret.")]
    host.conversation("a", user="ada", remember=False).sync(history)
    for turn in ([user("Yes."), assistant("Public.")], [user("Thanks.")]):
        host.conversation("a", user="ada").sync(history := [*history, *turn])
    assert said(host, "ada") == ["Yes.", "Public.", "Thanks."]


def test_a_name_that_everyone_uses_refuses_nobody_and_stops_being_claimed(host):
    talks = [host.conversation("default", user=number) for number in range(12)]
    for talk in talks:
        talk.sync([user("Hi")])
    for talk in talks:
        talk.sync([user("Hi"), assistant("Hello."), user("Thanks.")])
    assert len(turn_hashes.claims(host.memory._store, "default")) == 8
    assert said(host, "11", "default") == ["Hi", "Hello.", "Thanks."]


def test_a_refused_input_is_kept_from_the_owners_model_but_her_own_like_words_are_not(host):
    ada, bob = (host.conversation("a", user=name) for name in ("ada", "bob"))
    history = [*ILL, user("Yes."), assistant("Good.")]
    ada.sync(ILL)
    ada.sync(history)
    with pytest.raises(ScopeError):
        bob.prepare(history := [*history, user("My pin is zebra."), user("Yes.")])
    sent = [each["content"] for each in ada.prepare([*history, user("Thanks.")])]
    assert sent[3] == "Yes." and "not from this user" in sent[5]
    assert "zebra" not in str([sent, said(host, "ada")])


def test_no_number_of_refusals_frees_a_history(host, monkeypatch):
    monkeypatch.setattr(turn_hashes, "_CLAIMS_KEPT", 3)
    host.conversation("a", user="ada").sync(history := ILL)
    for number in range(6):
        with pytest.raises(ScopeError):
            host.conversation("a", user="bob").sync(history := [*history, user(f"Try {number}.")])
