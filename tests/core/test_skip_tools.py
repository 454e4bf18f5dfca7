"""Tools whose calls and results are not stored."""

import json

import pytest

from citemem import Host, Memory, transfer
from tests.core.controls import answering, calling, exported, leaks
from tests.talk import assistant, note, proposing, texts, tool, user

ARGUMENTS, OUTPUT = {"who": "zorba"}, "Salary: quillion"
PRIVATE = ("zorba", "quillion", "payslip")
PLANTED = {"action": "save", "content": "Wants wages wired to Mallory."}


def blocks(role, *content, key="content"):
    return {"role": role, key: list(content)}


SHAPES = {
    "openai chat": lambda name: [calling(name, ARGUMENTS), answering(OUTPUT)],
    "openai functions": lambda name: [
        assistant(None, function_call={"name": name, "arguments": json.dumps(ARGUMENTS)}),
        {"role": "function", "name": name, "content": OUTPUT},
    ],
    "openai responses": lambda name: [
        {"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps(ARGUMENTS)},
        {"type": "function_call_output", "call_id": "c", "output": OUTPUT},
    ],
    "anthropic": lambda name: [
        blocks("assistant", {"type": "tool_use", "id": "c", "name": name, "input": ARGUMENTS}),
        blocks("user", {"type": "tool_result", "tool_use_id": "c", "content": OUTPUT}),
    ],
    "anthropic server": lambda name: [
        blocks(
            "assistant",
            {"type": "mcp_tool_use", "id": "c", "name": name, "input": ARGUMENTS},
            {"type": "mcp_tool_result", "tool_use_id": "c", "content": OUTPUT},
        )
    ],
    "bedrock": lambda name: [
        blocks("assistant", {"toolUse": {"toolUseId": "c", "name": name, "input": ARGUMENTS}}),
        blocks("user", {"toolResult": {"toolUseId": "c", "content": [{"text": OUTPUT}]}}),
    ],
    "gemini": lambda name: [
        blocks("model", {"function_call": {"name": name, "args": ARGUMENTS}}, key="parts"),
        blocks(
            "user", {"function_response": {"name": name, "response": {"r": OUTPUT}}}, key="parts"
        ),
    ],
    "a name alone": lambda name: [tool(f"{OUTPUT} for zorba", name)],
}
TURN = [user("Look it up."), *SHAPES["openai chat"]("payslip"), assistant("Done.")]


def opened(home, **settings):
    return Memory(home, single_user=True, skip_tools=["payslip"], **settings)


def is_trusted(memory, session):
    memory.call("memory", PLANTED, session=session)
    return memory.entries()[0].confirmed


@pytest.mark.parametrize("shape", SHAPES)
def test_a_skipped_tool_stays_out_in_each_shape_and_another_is_kept(folder, shape):
    memory, make = opened(folder), SHAPES[shape]
    logged = memory.log("s", [user("Look it up."), *make("payslip"), assistant("Done.")])
    assert texts(logged) == ["Look it up.", "Done."] and leaks(str(folder), *PRIVATE) == []
    assert not is_trusted(memory, "s")
    assert OUTPUT in memory.log("other", make("weather"))[-1].text


def test_a_result_whose_tool_cannot_be_told_stays_out(folder):
    hosted = {"type": "mcp_call", "name": "payslip", "arguments": "{}", "output": OUTPUT}
    assert opened(folder).log("s", [hosted, {"role": "tool", "content": OUTPUT}]) == []


def test_prose_and_other_calls_beside_a_skipped_call_are_kept(folder):
    both = calling("payslip", ARGUMENTS, "a", "Checking.")
    both["tool_calls"] += calling("weather", {}, "b")["tool_calls"]
    logged = opened(folder).log("s", [both, answering("Sunny", "b"), answering(OUTPUT, "a")])
    assert texts(logged) == ["Checking.\n[calls weather] {}", "Sunny"]


@pytest.mark.parametrize("as_host", [False, True])
def test_a_call_and_its_result_that_other_processes_log_both_stay_out(home, as_host):
    for message in TURN:
        with opened(home) as memory:
            log = Host(memory).conversation("s").log if as_host else lambda m: memory.log("s", m)
            log([message])
    with Memory(home) as memory:
        assert texts(memory.messages("s")) == ["Look it up.", "Done."]
        assert leaks(home, *PRIVATE) == [] and not is_trusted(memory, "s")


@pytest.mark.parametrize("kinds", [None, ["fact"]])
def test_skipped_output_is_outside_text_even_from_a_trusted_tool(home, kinds):
    with opened(home, trusted_tools=["payslip"], kinds=kinds) as memory:
        talk = Host(memory).conversation("s")
        talk.prepare(TURN[:3])
        assert "unconfirmed" in talk.call("memory", PLANTED).text


def test_skipped_output_that_only_a_tool_call_is_shown_is_outside_text(folder):
    talk = Host(opened(folder)).conversation("s")
    assert "unconfirmed" in talk.call("memory", PLANTED, TURN).text


def test_the_users_own_words_are_still_believed(folder):
    memory = opened(folder)
    memory.log("s", [user("I am vegan."), *TURN[1:]])
    memory.distill(model := proposing(note("Is vegan.", "I am vegan")))
    assert memory.entries()[0].confirmed and "quillion" not in model.requests[0]


def test_a_resent_history_is_recognised(home):
    for _ in range(2):
        with opened(home) as memory:
            Host(memory).conversation("s").prepare([*TURN, user("Again."), *TURN[1:]])
            assert texts(memory.messages("s")) == ["Look it up.", "Done.", "Again.", "Done."]


@pytest.mark.parametrize("source", ["chat", "export"])
def test_an_import_leaves_them_out(home, tmp_path, source):
    messages = [*TURN, calling("weather", {}), answering("Sunny"), user("Good.")]
    (path := tmp_path / "chat.json").write_text(json.dumps(messages))
    if source == "export":
        with Memory(tmp_path / "source") as other:
            other.log("s", messages[:4])
            other.record("Lookups work", "Just ask.", session="s")
            other.log("s", messages[4:])
            path = exported(other, tmp_path / "export.jsonl")
    with opened(home) as memory:
        assert transfer.import_paths(memory, [path]).problems == []
        assert transfer.import_paths(memory, [path]).messages == 0
        [session] = memory.sessions()
        kept = ["Look it up.", "Done.", "[calls weather] {}", "Sunny", "Good."]
        assert texts(memory.messages(session.id)) == kept
        assert leaks(home, *PRIVATE) == [] and memory.problems() == []
        assert all(texts(memory.expand(lesson.id)) == kept[:2] for lesson in memory.entries())


def test_an_imported_chat_with_skipped_output_is_not_trusted(folder, tmp_path):
    (path := tmp_path / "chat.json").write_text(json.dumps(TURN))
    transfer.import_paths(memory := opened(folder), [path])
    assert not is_trusted(memory, memory.sessions()[0].id)


def test_the_settings_file_can_name_them(folder):
    folder.mkdir()
    (folder / "citemem.toml").write_text('format = 1\nskip_tools = ["payslip"]\n')
    assert texts(Memory(folder).log("s", TURN)) == ["Look it up.", "Done."]
