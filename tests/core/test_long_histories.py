"""A history is read once and then only compared, and a long session's record stays short."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citemem import Host
from citemem.transcripts.history import History
from tests.talk import assistant, texts, user

CONTENTS = {
    "text": lambda text: text,
    "blocks": lambda text: [{"type": "text", "text": text}],
    "objects": lambda text: [SimpleNamespace(type="text", text=text)],
}


def edit_in_place(message, text):
    if isinstance(message["content"], str):
        message["content"] = text
    else:
        block = message["content"][0]
        (block if isinstance(block, dict) else vars(block))["text"] = text


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
def test_an_earlier_message_that_is_edited_in_place_is_noticed(memory, content):
    talk = Host(memory).conversation("s")
    first = {"role": "user", "id": "1", "content": content("I am allergic to penicillin.")}
    talk.sync(messages := [first, assistant("Noted."), user("Thanks."), assistant("Welcome.")])
    edit_in_place(first, "I am allergic to ibuprofen.")
    talk.sync([*messages, user("Bye.")])
    assert "I am allergic to ibuprofen." in texts(memory.messages("s"))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["append", "append", "edit", "delete"]),
            st.integers(0, 9),
            st.sampled_from(["system", "user", "assistant"]),
            st.sampled_from(list(CONTENTS)),
            st.sampled_from(["a", "b", ""]),
        ),
        max_size=20,
    )
)
def test_a_history_read_after_another_equals_one_read_afresh(steps):
    messages, history = [], None
    for step, at, role, shape, text in steps:
        if step == "append" or not messages:
            messages.append({"role": role, "content": CONTENTS[shape](text)})
        elif step == "edit":
            edit_in_place(messages[at % len(messages)], text)
        else:
            del messages[at % len(messages)]
        history, afresh = History(messages, history), History(messages)
        assert [(m.speaker, m.parts) for m in history] == [(m.speaker, m.parts) for m in afresh]
        assert history.questions == afresh.questions
        assert all(history.has(afresh.anchor(at)) for at in range(len(messages)))


def test_a_long_sessions_requests_grow_while_its_record_stays_short(memory):
    memory.log("old", [user("I see a therapist in Kreuzberg on Tuesdays.")])
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
    messages, last = [], []
    for turn in range(140):
        messages.append(user(f"Count {turn}" if turn else "What do I do in Kreuzberg?"))
        request = Host(memory).conversation("s").prepare(messages)
        assert request[: len(last)] == last
        messages.append(assistant([thinking, {"type": "text", "text": "Done."}]))
        last = [*request, messages[-1]]
    assert "therapist" in last[1]["content"]
    assert len(memory._store.read(lambda reader: reader.shown("s"))) < 70
