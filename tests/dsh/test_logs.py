import json

import pytest
import zstandard

from citemem import Memory
from citemem.errors import InvalidInput
from citemem.model.citation import Citation
from citemem.testing import call
from citemem.transfer import import_paths
from citemem_dsh import find_logs, logs, read_log
from citemem_dsh.logs import cited
from tests.dsh.harness import until
from tests.dsh.old_logs import event, reply, typed, version_0, write_log

HEADER = b'{"type": "session", "id": "a"}\n'


def spoken(log):
    return [(message["role"], message["content"]) for message in log.messages]


@pytest.mark.parametrize("profile", ["sdk", "sdk-minimal"])
def test_a_log_that_dsh_wrote_reads_as_what_was_said(make, profile):
    dsh = make(profile, install=False).start()
    command = {"command": "echo seven"} | ({"description": "Count"} if profile == "sdk" else {})
    dsh.say("How many herons?", call("bash", **command), "Seven.", session="bird count/é")
    dsh.close()

    [path] = find_logs(dsh.home / "sessions")
    log = read_log(path)

    assert (log.id, log.cwd) == ("bird count/é", str(dsh.cwd))
    assert [message["role"] for message in log.messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert log.messages[1]["tool_calls"] == [{"name": "bash", "args": command}]
    assert log.messages[2]["name"] == "bash"
    assert log.route["provider"] == "deepseek-official"
    found = cited(dsh.home, Citation("bird count/é", 0, 12))
    assert found[0].text == "How many herons?"


@pytest.mark.parametrize("tool", ["subagent", "subagent_fork"])
def test_the_log_of_a_subagent_that_dsh_ran_is_erased_with_its_parents(make, folder, tool):
    dsh = make("sdk", install=False).start()
    errand = call(tool, description="Errand", prompt="Count herons.", run_in_background=False)
    dsh.say("Delegate.", errand, "Done.", "Done.", session="main")
    until(lambda: sum(bool(read_log(log).messages) for log in find_logs(dsh.home)) == 2)
    dsh.close()

    with Memory(folder) as memory:
        import_paths(memory, [dsh.home / "sessions"], dsh=logs)
        every = memory.all_projects()
        [child] = [session.id for session in every.sessions() if session.id != "main"]
        assert {(m.role, m.parent) for m in every.messages(child)} == {("assistant", "main")}

        memory.erase_session("main")
        assert every.sessions() == []


@pytest.mark.parametrize("name", ["session.jsonl", "session.jsonl.zstd"])
def test_version_0_reads_despite_packed_rows_and_wrapped_results(tmp_path, name):
    log = read_log(write_log(tmp_path, "session-7", version_0(), name=name))

    assert spoken(log) == [
        ("user", "We only deploy on Tuesdays."),
        ("assistant", ""),
        ("tool", "cron: 0 9 * * 2"),
        ("assistant", "Tuesdays it is."),
    ]
    assert log.messages[2]["name"] == "read"


def test_a_fork_leaves_out_what_it_copied(tmp_path):
    copied, own = typed(0, "From the parent."), typed(3, "In the fork.")
    cuts = [event(1, "session/end-seed", inherited=True), event(4, "session/end-seed")]
    new = write_log(tmp_path, "new", [copied, cuts[0], own, cuts[1]])
    old = write_log(tmp_path, "old", [copied, own], seedLength=2)

    assert spoken(read_log(new)) == spoken(read_log(old)) == [("user", "In the fork.")]


def test_only_a_person_is_the_user(tmp_path):
    rows = [typed(0, "Look around."), typed(1, "Summary.", kind="compact-checkpoint")]

    assert spoken(read_log(write_log(tmp_path, "a", rows))) == [("user", "Look around.")]
    delegated = write_log(tmp_path, "b", rows, origin="subagent")
    assert spoken(read_log(delegated)) == [("assistant", "Look around.")]


def test_a_shortened_copy_of_a_message_is_not_a_second_message(tmp_path):
    copy = reply(1, "Long…") | {"surfaceOp": {"op": "replace", "startSeq": 0, "endSeq": 0}}
    path = write_log(tmp_path, "a", [reply(0, "Long answer."), copy])

    assert spoken(read_log(path)) == [("assistant", "Long answer.")]


@pytest.mark.parametrize("name", ["session.jsonl", "session.jsonl.zstd"])
def test_a_log_that_is_being_written_reads_up_to_its_last_whole_event(tmp_path, name):
    path = write_log(tmp_path, "a", [typed(0, "Whole.")], name=name)
    more = json.dumps(typed(1, "Half.")).encode() + b"\n"
    with path.open("ab") as file:
        file.write((zstandard.compress(more) if name.endswith("zstd") else more)[:-20])

    assert spoken(read_log(path)) == [("user", "Whole.")]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.jsonl", b'{"role": "user"}\n', "no session header"),
        ("a.jsonl", b"", "no session header"),
        ("a.jsonl", HEADER + b"{oops\n", "line 2"),
        ("a.jsonl", HEADER + b'{"type": "user/message", "seq": 0, "time": 0}', "shape"),
        ("a.jsonl", HEADER + b'{"type": "user/message", "seq": "0", "time": 0}', "not a number"),
        ("a.jsonl.zstd", b"plain text", "Could not read"),
    ],
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InvalidInput, match=complaint):
        read_log(tmp_path / name)


def test_a_citation_counts_events_in_the_log_from_before_migration(tmp_path):
    write_log(tmp_path, "session-7", version_0())
    renumbered = [typed(seq, "Another message.") for seq in range(50)]
    migrated = write_log(tmp_path, "session-7", renumbered, name="session.v4.jsonl.zstd")

    assert [each.text for each in cited(tmp_path, Citation("session-7", 3, 21))] == [
        "We only deploy on Tuesdays.",
        '[calls read] {"file_path": "ci.yml"}',
        "cron: 0 9 * * 2",
        "Tuesdays it is.",
    ]
    assert find_logs(tmp_path) == [migrated]


@pytest.mark.parametrize("session", ["session-8", "*", "..", "../--shop--/session-7", ""])
def test_a_citation_of_no_stored_session_finds_nothing(tmp_path, session):
    write_log(tmp_path, "session-7", version_0())

    assert cited(tmp_path, Citation(session, 3, 21)) is None


def test_a_log_too_short_for_a_citation_is_not_the_one_it_cites(tmp_path):
    write_log(tmp_path, "session-7", [typed(3, "Renumbered.")], name="session.v4.jsonl")

    assert cited(tmp_path, Citation("session-7", 3, 21)) is None
