"""Our tools beside others in real DSH: names that clash, questions, and review."""

import json

from citemem.testing import call
from citemem_dsh import events
from citemem_dsh.install.profile import Profile
from tests.dsh.harness import QUIET_CONFIG, transcript, until
from tests.dsh.older_plugins import FACTS, add_older_plugin
from tests.dsh.test_turns import fact, new_session

QUESTIONS = [
    {"id": "size", "question": "Which shirt size?", "options": [{"label": "L"}, {"label": "XL"}]},
    {"id": "skipped", "question": "Any print?"},
    {"id": "town", "question": "Where to?"},
]
ANSWERS = [
    {"id": "size", "selected": ["XL"]},
    {"id": "skipped", "selected": []},
    {"id": "town", "selected": [], "custom": "I live in Tartu"},
]
DIALOGUE = [
    ("assistant", "Which shirt size?"),
    ("user", "XL"),
    ("assistant", "Where to?"),
    ("user", "I live in Tartu"),
]


def test_a_name_that_another_plugin_took_costs_only_that_tool_and_is_reported(make):
    dsh = make(config=QUIET_CONFIG)
    add_older_plugin(Profile(dsh.home, "sdk"), FACTS)

    step, _ = dsh.start().say("Hello.", call("memory"), "Done.", session="s")

    assert step.tools["memory"]["description"] == "The older tool"
    assert "memory_search" in step.tools and "`memory`" not in step.system
    assert "toolPrefix" in dsh.stderr and "another memory plugin" in dsh.stderr
    assert "toolPrefix" in dsh.probe("command", session="s", line="/memory")["text"]
    assert "tool" in [role for role, _ in transcript(dsh, "s")]


def test_with_a_prefix_both_tools_work_and_only_the_others_traffic_is_logged(make):
    dsh = make(config={**QUIET_CONFIG, "toolPrefix": "cite_"})
    add_older_plugin(Profile(dsh.home, "sdk"), FACTS)
    save = call("cite_memory", action="save", content="Keeps bees.", quote="I keep bees")

    step, saved, _ = dsh.start().say("I keep bees.", save, call("memory"), "Done.", session="s")

    assert {"memory", "cite_memory"} <= set(step.tools) and "`cite_memory`" in step.system
    assert "Saved" in saved.result and "citemem:" not in dsh.stderr
    until(lambda: ("assistant", "Done.") in transcript(dsh, "s"))
    assert [m.name for m in dsh.memory().messages("s") if m.role == "tool"] == ["memory"]


def test_one_agents_own_tool_of_the_same_name_is_reported_and_counts_as_outside_text(dsh):
    session = new_session()
    dsh.say("Hello.", session=session)
    dsh.probe("addToolFor", session=session, name="memory_get")

    dsh.say("Open it.", call("memory_get"), session=session)

    until(lambda: ("tool", "Text from the other tool.") in transcript(dsh, session))
    assert "the tool memory_get is off" in dsh.stderr


def test_an_answer_to_a_question_is_the_users_word_but_a_file_that_looks_like_one_is_not(make):
    tool = {"id": "ask", "name": "@deepseek-ai/dsh-tool-ask-user"}
    dsh = make(config=QUIET_CONFIG, rows=[{"insert": [tool]}]).start()
    dsh.probe("answerWith", answers=ANSWERS)
    (dsh.cwd / "answers.json").write_text(json.dumps({"answers": ANSWERS}))

    dsh.say(
        "Order a shirt.",
        call("read", file_path="answers.json"),
        call("ask_user_question", questions=QUESTIONS),
        call("memory", action="save", content="Lives in Tartu.", quote="I live in Tartu"),
        session="s",
    )

    logged = transcript(dsh, "s")
    assert [role for role, _ in logged[:4]] == ["user", "assistant", "tool", "assistant"]
    assert logged[4:8] == DIALOGUE
    assert fact(dsh, "Tartu").confirmed


def test_an_answer_that_comes_after_the_tool_stopped_waiting_is_the_users_word_too():
    text = json.dumps({"questions": QUESTIONS, "answers": ANSWERS})
    late = {"id": "m", "source": {"kind": "user-question-reply"}}
    late["content"] = [{"type": "text", "text": text}]
    found = events.messages([{"type": "user/message", "seq": 1, "time": 1, "data": late}])
    assert [(message["role"], message["content"]) for _, message in found] == DIALOGUE


def test_the_command_lists_what_waits_and_confirms_it(dsh):
    session = new_session()
    (dsh.cwd / "page.txt").write_text("The reader prefers aisle seats on night trains.")
    save = call("memory", action="save", content="Prefers aisle seats on night trains.")
    dsh.say("Summarise it.", call("read", file_path="page.txt"), save, session=session)
    id = fact(dsh, "aisle").id

    def run(line):
        return dsh.probe("command", session=session, line=f"/memory {line}")["text"]

    assert id in run("confirm") and "aisle" not in dsh.memory().prompt().profile
    assert "Confirmed" in run(f"confirm {id}")
    assert "Nothing waits" in run("confirm")
    assert "aisle seats" in dsh.say("Go on.", session=session)[0].new_text
