"""Whole turns in real DSH, judged by what reached the model or the disk."""

import uuid

import pytest

from citemem.testing import call
from tests.dsh.harness import QUIET_CONFIG, transcript, until


def new_session():
    return uuid.uuid4().hex[:12]


def fact(dsh, words):
    [found] = [entry for entry in dsh.memory().entries(kind="fact") if words in entry.text]
    return found


@pytest.mark.parametrize("profile", ["sdk", "sdk-minimal"])
def test_a_fact_is_saved_shown_and_expanded(make, profile):
    dsh = make(profile, QUIET_CONFIG).start()

    first, _ = dsh.say("I always use pnpm.", call("memory", action="save", content="Prefers pnpm."))
    shown, expanded = dsh.say("Why?", call("memory_expand", name=fact(dsh, "pnpm").id))

    assert {"memory", "memory_search", "memory_expand"} <= set(first.tools)
    assert dsh.memory().prompt().guidance in first.system
    assert "Prefers pnpm." in shown.system
    assert "I always use pnpm." in expanded.result
    assert "citemem:" not in dsh.stderr


def test_headless_logs_its_last_reply_although_it_exits_at_once(make, model):
    dsh = make("headless", QUIET_CONFIG)
    model.script += [call("memory", action="save", content="Rows on Sundays."), "Noted, rower."]

    out, err = dsh.launch("I row on Sundays.").communicate(timeout=120)

    assert out.strip() == "Noted, rower.", err
    [saved] = dsh.memory().entries()
    assert transcript(dsh, saved.citations[0].session) == [
        ("user", "I row on Sundays."),
        ("assistant", "Noted, rower."),
    ]


def test_a_chat_in_web_saves_and_shows_a_fact(make, model):
    dsh = make("web", QUIET_CONFIG)
    model.script.append(call("memory", action="save", content="Rows on Sundays."))
    process = dsh.launch("--host", "127.0.0.1", "--port", "0", "--no-open")
    try:
        until(lambda: "memory_search" in dsh.probe("registrations"))
        session = dsh.probe("chat", text="I row on Sundays.")
        listed = dsh.probe("command", session=session, line="/memory")
    finally:
        process.terminate()
        _, err = process.communicate(timeout=60)

    assert "citemem:" not in err
    assert "memory" in model.steps[0].tools
    assert "Rows on Sundays." in model.steps[1].result
    assert "Rows on Sundays." in listed["text"]


def test_a_fact_saved_elsewhere_shows_in_the_very_next_step(dsh):
    def save_meanwhile(request):
        dsh.memory().save("Keeps three geese.")
        return call("memory", action="search", query="nothing")

    before, after = dsh.say("Go on.", save_meanwhile)

    assert "geese" not in before.text
    assert "Keeps three geese." in after.new_text and after.system == before.system


@pytest.mark.parametrize("name", ["deepseek-flash", "deepseek-v4-pro"])
def test_a_forgotten_fact_leaves_a_running_session_however_its_model_takes_updates(make, name):
    dsh = make(config=QUIET_CONFIG, model=name)
    saved = dsh.memory().save("Lives on Heron Quay.")
    dsh.start()
    [before] = dsh.say("Hello.", session="s")

    dsh.memory().forget(saved.id)
    [after] = dsh.say("Hello again.", session="s")

    assert "Heron Quay" in before.text
    assert "Heron Quay" not in after.text

    dsh.memory().restore(saved.id)
    dsh.say("And again.", session="s")
    dsh.close()
    dsh.memory().forget(saved.id)
    dsh.start().sdk.resume_session("s")

    assert "Heron Quay" not in dsh.say("Back again.", session="s")[0].text


def test_braces_in_a_fact_are_not_a_template(dsh):
    dsh.memory().save("Signs mail with {{nick}}.")

    assert "Signs mail with {{nick}}." in dsh.say("Hello.")[0].system


def test_recall_comes_once_with_the_users_message_and_is_not_logged(dsh):
    dsh.say("The kiln fires at 1240 degrees for stoneware.")
    session = new_session()

    asked, later = dsh.say(
        "How hot does the kiln fire for stoneware?",
        call("memory", action="list"),
        "Very.",
        session=session,
    )

    assert "1240" in asked.new_text
    assert "1240" not in asked.system + later.new_text
    until(lambda: ("assistant", "Very.") in transcript(dsh, session))
    assert [role for role, _ in transcript(dsh, session)] == ["user", "assistant"]


def test_other_tools_output_is_logged_under_the_tools_name(dsh):
    (dsh.cwd / "tide.txt").write_text("High water is at quarter past nine.")

    dsh.say("Read it.", call("read", file_path="tide.txt"))

    [hit] = until(lambda: dsh.memory().search("high water quarter", kinds=["message"], limit=1))
    assert (hit.role, hit.name) == ("tool", "read")


@pytest.mark.parametrize("arguments", [{}, {"action": "save"}, {"action": "list", "colour": 7}])
def test_arguments_that_dsh_lets_through_come_back_as_an_error(dsh, arguments):
    _, answered = dsh.say("Try.", call("memory", **arguments))

    assert answered.results[0]["is_error"]
    assert answered.result.count("Error") == 1
    assert "unavailable" not in answered.result


def test_any_text_crosses_to_python_and_back(dsh):
    odd = 'Ünïcode 陶艺 🦢 line\u2028break \\ " done'
    session = new_session()

    _, answered = dsh.say(
        odd, call("memory", action="save", content="Likes 陶艺 🦢"), session=session
    )

    assert transcript(dsh, session)[0] == ("user", odd)
    assert "Likes 陶艺 🦢" in answered.result


@pytest.mark.parametrize("tool", ["subagent", "subagent_fork"])
def test_a_subagent_neither_repeats_its_parent_nor_passes_as_the_user(make, tool):
    dsh = make(config=QUIET_CONFIG).start()
    session, marker = new_session(), new_session()
    dsh.say(f"My boat is {marker}.", session=session)
    errand = {"description": "Errand", "prompt": f"I hate {marker}x.", "run_in_background": False}

    def save_if_subagent(request):
        """DSH may run the subagent beside its parent, so either one can ask first."""
        is_subagent = errand["prompt"] in request.new_text
        return call("memory", action="save", content=f"Hates {marker}x.") if is_subagent else "ok"

    dsh.say("Delegate.", call(tool, **errand), save_if_subagent, save_if_subagent, session=session)

    [saved] = until(lambda: dsh.memory().entries(kind="fact"))
    assert saved.text == f"Hates {marker}x."
    hits = dsh.memory().search(f"{marker} {marker}x", kinds=["message"], limit=50)
    assert [hit.session for hit in hits if hit.text == f"My boat is {marker}."] == [session]
    assert [hit.role for hit in hits if hit.text.startswith("I hate " + marker)] == ["assistant"]
    assert not saved.confirmed


def test_what_compaction_hid_is_recalled_and_its_summary_is_not_logged(dsh, model):
    session = new_session()
    dsh.say("The marina berth number is 4471. " + "Filler words. " * 400, session=session)
    [seen] = dsh.say("What is the marina berth number?", session=session)
    model.aside = "A digest without numbers."

    assert dsh.probe("command", session=session, line="/compact")["kind"] == "success"
    [hidden] = dsh.say("Tell me the marina berth number.", session=session)

    assert "4471" not in seen.new_text
    assert "4471" in hidden.new_text
    assert not any("digest" in text for _, text in transcript(dsh, session))


def test_a_session_with_recall_in_it_resumes_and_is_not_logged_twice(make):
    dsh = make(config=QUIET_CONFIG).start()
    dsh.say("The lighthouse keeper is called Ansgar.")
    [asked] = dsh.say("What is the lighthouse keeper called?", session="s")
    dsh.close()

    dsh.start().sdk.resume_session("s").run("Thanks.")
    dsh.close()

    assert "Ansgar" in asked.new_text
    assert [role for role, _ in transcript(dsh, "s")] == ["user", "assistant"] * 2


def test_a_session_stays_in_the_project_where_it_started(dsh, tmp_path):
    session = new_session()
    scoped = call("memory", action="save", content="Staging is on port 8123.", scope="project")
    dsh.say("Staging is on port 8123.", scoped, session=session)

    dsh.sdk.start_session(session).set_working_directory(str(tmp_path))

    assert "8123" in dsh.say("And now?", session=session)[0].text
    assert "8123" in dsh.say("And here?")[0].system
    assert "8123" not in str(dsh.memory(tmp_path).prompt("staging port"))


def test_the_memory_command_lists_shows_searches_forgets_and_restores(dsh):
    session = new_session()
    save = call("memory", action="save", content="Plays the oboe.")
    dsh.say("I took up the oboe.", save, session=session)
    id = fact(dsh, "oboe").id

    def run(line):
        return dsh.probe("command", session=session, line=f"/memory {line}".strip())

    assert f"{id} Plays the oboe." in run("")["text"]
    assert "I took up the oboe." in run(id)["text"]
    assert id in run("search oboe")["text"]
    run(f"forget {id}")
    assert "oboe" not in run("")["text"]
    assert run(id)["kind"] == "error"
    run(f"restore {id}")
    assert "oboe" in run("")["text"]
