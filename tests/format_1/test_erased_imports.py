"""What version 0.1 erased stays so, though the same file now reads otherwise."""

import json

import pytest

from citemem.model.ids import digest, state_key
from citemem.transfer import import_paths
from tests.talk import assistant, texts, user

SECRET = [user("Log in with mysql -pHunter2xyz"), assistant("I ran mysql -pHunter2xyz for you.")]
"""Version 0.1 masked neither."""
BEFORE = [user("What is the tallest mountain on this island?"), assistant("Ben More.")]
AFTER = [user("And which is the longest river that it has?"), assistant("The Forsa.")]
NEW = [user("Is there a ferry?"), assistant("From Oban.")]


def as_version_0_1_left_it(memory, session, messages, erased):
    memory.log(session, messages)

    def job(reader, changes):
        numbers = [seq for seq, each in enumerate(messages, 1) if each in erased]
        said = [(seq, messages[seq - 1]) for seq in numbers]
        marks = [[seq, digest(each["role"], each["content"]), None] for seq, each in said]
        changes.state["erased", state_key(session)] = {"marks": marks}
        changes.erase_messages[session] = set(numbers)

    memory._store.whole_user().write(job)


def imported(memory, tmp_path, chat):
    (path := tmp_path / "chat.json").write_text(json.dumps(chat))
    assert import_paths(memory, [path]).problems == []
    return [text for each in memory.sessions() for text in texts(memory.messages(each.id))]


@pytest.mark.parametrize("before", [[], BEFORE])
@pytest.mark.parametrize("after", [[], AFTER])
def test_a_turn_whose_every_message_is_now_masked_does_not_return(memory, tmp_path, before, after):
    as_version_0_1_left_it(memory, "s", [*before, *SECRET, *after], SECRET)
    for _ in range(2):
        held = imported(
            memory, tmp_path, {"session": "s", "messages": [*before, *SECRET, *after, *NEW]}
        )
        assert held == [each["content"] for each in [*before, *after, *NEW]]


def test_nor_does_a_chat_that_was_named_after_such_a_message(memory, tmp_path):
    name, chat = "chat-" + digest("user", SECRET[0]["content"], size=6), [*SECRET, *AFTER]
    as_version_0_1_left_it(memory, name, chat, chat)
    for _ in range(2):
        assert imported(memory, tmp_path, [*chat, *NEW]) == [each["content"] for each in NEW]


@pytest.mark.parametrize("version", ["0.1", "now"])
def test_a_file_that_only_goes_on_with_the_session_is_taken_whole(memory, tmp_path, version):
    if version == "0.1":
        as_version_0_1_left_it(memory, "s", [*BEFORE, *SECRET], SECRET)
    else:
        memory.log("s", SECRET)
        memory.erase_session("s")
    held = imported(memory, tmp_path, {"session": "s", "messages": NEW})
    assert held[-2:] == [each["content"] for each in NEW]
