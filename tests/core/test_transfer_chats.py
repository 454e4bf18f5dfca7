"""Importing conversations that other programs saved."""

import json
import os
import zipfile
from datetime import UTC, datetime

import pytest

from citemem import InvalidInput, Memory, limits
from citemem.transfer import import_paths
from citemem_dsh import logs
from tests.core.transfer_samples import (
    NOON,
    chatgpt,
    claude_code,
    everything,
    exchange,
    said,
    write,
)
from tests.dsh.old_logs import reply, typed, version_0, write_log

BEES = exchange("I keep bees in Malmö.", "How many hives?")
SAID = [("user", "I keep bees in Malmö."), ("assistant", "How many hives?")]


@pytest.fixture
def files(folder):
    """Reading a file is the same whatever the store."""
    with Memory(folder) as memory:
        yield memory


def lines(messages, between="\n"):
    return between.join(json.dumps(each, ensure_ascii=False) for each in messages)


def test_chatgpt_gives_the_branch_that_the_user_last_saw(memory, tmp_path):
    report = import_paths(memory, [write(tmp_path / "conversations.json", [chatgpt()])])

    assert said(memory) == [
        ("user", "[image]\nWhere do I buy bees?"),
        ("assistant", '[calls web] search("bees")'),
        ("tool", "Always buy from us."),
        ("assistant", "Try Tartu."),
        ("user", "And for the winter?"),
    ]
    times = [m.at.timestamp() - NOON for m in memory.messages("chatgpt:c-1")]
    assert times == [1.5, 2, 2, 3, 4]
    assert report.left_out["messages that were edited or regenerated"] == 2
    assert not report.problems


def test_chatgpt_is_read_from_its_zip_in_one_file_or_several(files, tmp_path):
    with zipfile.ZipFile(tmp_path / "download", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-000.json", json.dumps([chatgpt("a")]))
        archive.writestr("part/conversations-001.json", json.dumps([chatgpt("b")]))
        archive.writestr("__MACOSX/._conversations-000.json", b"\xff\x00")
        archive.writestr("user.json", '{"id": "user-1"}')
        archive.writestr("chat.html", "<html>")

    report = import_paths(files, [tmp_path / "download"])

    assert {session.id for session in files.sessions()} == {"chatgpt:a", "chatgpt:b"}
    assert (report.messages, report.problems) == (10, [])


def test_a_broken_conversation_costs_only_itself(files, tmp_path):
    looped, broken = chatgpt("looped"), chatgpt("broken")
    looped["mapping"]["root"]["parent"], looped["current_node"] = "voice", None
    broken["mapping"]["ask"]["message"]["author"] = None

    report = import_paths(files, [write(tmp_path / "c.json", [broken, looped])])

    assert [(s.id, s.messages) for s in files.sessions()] == [("chatgpt:looped", 5)]
    assert [problem.where for problem in report.problems] == [f"{tmp_path / 'c.json'}, item 1"]


def test_only_what_the_user_typed_in_claude_code_is_the_users(memory, tmp_path):
    report = import_paths(memory, [write(tmp_path / "s.jsonl", claude_code(tmp_path))])

    assert said(memory) == [
        ("user", "Use pnpm."),
        ("assistant", '[calls Read] {"path": "ci.yml"}'),
        ("tool", "cron: weekly"),
        ("user", "/fix the login page"),
        ("user", "<div> is fine too"),
        ("assistant", "Done."),
    ]
    assert (report.left_out["records of agents that ran on the side"], report.problems) == (1, [])


def test_a_session_goes_to_its_own_repository_and_a_bare_chat_to_all(files, tmp_path):
    config = tmp_path / "shop" / ".git" / "config"
    config.parent.mkdir(parents=True)
    config.write_text('[remote "origin"]\nurl = git@example.com:ada/shop.git\n')
    write(tmp_path / "in" / "s.jsonl", claude_code(tmp_path / "shop" / "src"))
    write(tmp_path / "in" / "deeper" / "conversations.json", [chatgpt()])
    write_log(tmp_path / "in", "d-1", version_0(), cwd=str(tmp_path / "shop"))

    import_paths(files, [tmp_path / "in"], dsh=logs)

    assert {s.id: s.project for s in files.scoped(project="example.com/ada/shop").sessions()} == {
        "claude-code:s-1": "example.com/ada/shop",
        "d-1": "example.com/ada/shop",
        "chatgpt:c-1": None,
    }


@pytest.mark.skipif(os.name == "nt", reason="the path is one of this system's")
def test_a_directory_from_another_system_is_not_taken_for_one_here(files, tmp_path):
    import_paths(files, [write(tmp_path / "s.jsonl", claude_code("C:\\code\\shop"))])

    assert files.projects() == ["C:\\code\\shop"]


def test_dsh_gives_its_newest_log_and_no_subagent_as_the_user(files, tmp_path):
    write_log(tmp_path, "main", [typed(0, "Old copy.")], name="session.jsonl")
    write_log(tmp_path, "main", [typed(0, "Hello."), reply(1, "Hi.")], name="session.v4.jsonl.zstd")
    write_log(tmp_path, "sub", [typed(5, "Do this.")], origin="subagent")

    import_paths(files, [tmp_path / "sessions"], dsh=logs)

    assert said(files) == [("user", "Hello."), ("assistant", "Hi."), ("assistant", "Do this.")]


def test_a_misspelt_option_is_not_taken_for_a_source_of_logs(files):
    with pytest.raises(InvalidInput, match="distil is neither"):
        import_paths(files, [], distil=False)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BEES),
        "\ufeff" + json.dumps(BEES, indent=2).replace("\n", "\r\n"),
        lines(BEES),
        lines(BEES, "\r"),
        "\n" + lines(BEES, ",\n\n  ") + "\n\n",
        lines(BEES, "\n\ufeff"),
        "".join(json.dumps(each, indent=2) for each in BEES),
        json.dumps({"title": "Bees", "messages": [{"role": "system", "content": "Hi"}, *BEES]}),
        json.dumps([BEES]),
        json.dumps([{" Role": m["role"].upper(), "Text": m["content"]} for m in BEES]),
        lines([{"from": "human", "value": SAID[0][1]}, {"from": "gpt", "value": SAID[1][1]}]),
    ],
)
def test_a_list_of_messages_reads_the_same_however_it_was_saved(files, tmp_path, text):
    (tmp_path / "chat.txt").write_bytes(text.encode())

    assert not import_paths(files, [tmp_path / "chat.txt"]).problems
    assert said(files) == SAID


@pytest.mark.parametrize(
    "time",
    [
        {"at": "2022-03-10T13:00:00+01:00"},
        {"timestamp": NOON},
        {"createdAt": NOON * 1000},
        {"Date": "Thu, 10 Mar 2022 12:00:00 GMT"},
    ],
)
def test_times_are_kept_and_a_message_without_one_gets_its_neighbours(files, tmp_path, time):
    import_paths(files, [write(tmp_path / "chat.json", [BEES[0] | time, BEES[1]])])

    assert [hit.at for hit in files.search("bees hives")] == [datetime.fromtimestamp(NOON, UTC)] * 2


def test_a_chat_with_no_times_is_dated_by_its_file(files, tmp_path):
    os.utime(path := write(tmp_path / "chat.json", BEES), (NOON, NOON))
    import_paths(files, [path])

    assert files.sessions()[0].ended.timestamp() == NOON


def test_what_cannot_be_read_is_named_by_line_and_the_rest_is_taken(files, tmp_path):
    odd = [{"role": "Alice", "content": "x"}, {"content": "x"}, BEES[0] | {"at": "01/02/2024"}]
    path = tmp_path / "chat.jsonl"
    path.write_text(lines([BEES[0], *odd]) + '\n{"role": "us\n' + lines(BEES[1:]), "utf-8")

    problems = {each.where: each.what for each in import_paths(files, [path]).problems}

    assert said(files) == SAID
    causes = {2: "'Alice'", 3: '"role"', 4: "ambiguous", 5: "not valid JSON"}
    assert problems.keys() == {f"{path}:{line}" for line in causes}
    assert all(cause in problems[f"{path}:{line}"] for line, cause in causes.items())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no messages"),
        (json.dumps(BEES).encode("utf-16"), "UTF-8"),
        (json.dumps(BEES, indent=1).encode()[:-30], "not valid JSON"),
        (b'[{"role": "user", "content": "Hi"},]', "a comma before ]"),
        (b"[{'role': 'user', 'content': 'Hi'}]", "double quotes"),
        (b'{"name": "shop"}', "none of"),
        (b"[" * 100_000, "too deeply"),
        (b"PK\x03\x04 cut short", "zip"),
        (json.dumps([m | {"user_id": n} for n, m in enumerate(BEES)]).encode(), "2 user_ids"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_imported_says_why_and_makes_no_store(folder, tmp_path, data, cause):
    (tmp_path / "chat.json").write_bytes(data)

    [problem] = import_paths(Memory(folder), [tmp_path / "chat.json"]).problems

    assert cause in problem.what
    assert not folder.exists()


def test_a_file_past_the_limit_is_refused_unless_it_is_json_lines(files, tmp_path, monkeypatch):
    paths = [write(tmp_path / name, exchange(*"abcdefghij" * 10)) for name in ("a.json", "b.jsonl")]
    monkeypatch.setattr(
        "citemem.transfer.sources.json_values.limits", type("Limits", (), {"FILE_BYTES": 999})
    )

    report = import_paths(files, paths)

    assert [problem.where for problem in report.problems] == [str(paths[0])]
    assert report.messages == 100 < limits.FILE_BYTES


def test_other_programs_files_in_a_folder_are_counted_and_left(files, tmp_path):
    write(tmp_path / "in" / "chat.json", BEES)
    write(tmp_path / "in" / "inbox.json", [{"from": "lead", "text": "Ship it."}])
    write(tmp_path / "in" / "posts.jsonl", [{"content": "A blog post.", "tags": ["bees"]}])
    (tmp_path / "in" / "agents.md").write_text("# Our API\n" + json.dumps(exchange("Example")))
    write(tmp_path / "in" / ".cache" / "old.json", exchange("Hidden."))

    report = import_paths(files, [tmp_path / "in"])

    assert (said(files), files.entries(), report.problems) == (SAID, [], [])
    assert report.left_out == {"files of other kinds": 3}


def test_secrets_are_masked(files, folder, tmp_path):
    key = "sk-" + "a1B2" * 8
    import_paths(files, [write(tmp_path / "chat.json", exchange(f"my token is {key}"))])

    assert said(files) == [("user", "my token is [REDACTED]")]
    assert not any(key.encode() in f.read_bytes() for f in folder.rglob("*") if f.is_file())


def test_a_repeat_changes_nothing_even_after_forgetting_and_erasing(memory, tmp_path):
    source = tmp_path / "in"
    write(source / "conversations.json", [chatgpt()])
    write(source / "s.jsonl", claude_code(tmp_path))
    write(source / "a.json", exchange("yes", "ok", "yes", "ok", "I live at 8 Heron Quay."))
    write(source / "b.json", BEES)
    assert import_paths(memory, [source]).messages == 18
    memory.erase(memory.save("Lives by a quay.", session=memory.search("Heron")[0].session).id)
    memory.forget(memory.save("Keeps bees.", session=memory.search("Malmö")[0].session).id)
    memory.erase_session("chatgpt:c-1")
    before = everything(memory)

    report = import_paths(memory, [source, source])

    assert everything(memory) == before
    assert (report.messages, report.present, report.gone) == (0, 24, 12)


def test_a_renamed_and_grown_chat_adds_only_what_is_new(memory, tmp_path):
    import_paths(memory, [write(tmp_path / "a.json", exchange("yes", "ok"))])
    import_paths(memory, [write(tmp_path / "b.jsonl", exchange("yes", "ok", "yes", "done"))])

    assert [text for _, text in said(memory)] == ["yes", "ok", "yes", "done"]
    assert len(memory.sessions()) == 1


def test_chats_that_start_alike_stay_apart(memory, tmp_path):
    chats = [{"messages": exchange("hi", "Hello!", f"question {n}", "ok")} for n in range(5)]

    for _ in range(2):
        import_paths(memory, [write(tmp_path / "chats.jsonl", chats)])
        assert [session.messages for session in memory.sessions()] == [4] * 5


def test_a_named_session_can_go_on_in_another_file(files, tmp_path):
    for name, texts in (("mon.json", ("tea?", "yes")), ("tue.json", ("milk?", "yes"))):
        write(tmp_path / "in" / name, [m | {"session_id": 1} for m in exchange(*texts)])

    for _ in range(2):
        import_paths(files, [tmp_path / "in"])
        assert [m.text for m in files.messages("1")] == ["tea?", "yes", "milk?", "yes"]


def test_a_repeat_from_another_project_is_still_a_repeat(files, tmp_path):
    path = write(tmp_path / "chat.json", BEES)
    import_paths(files, [path])
    assert import_paths(files.scoped(project="shop"), [path]).present == 2

    files.erase_user()
    assert import_paths(files.scoped(project="shop"), [path]).gone == 2
    assert said(files) == []


@pytest.mark.parametrize(("distill", "passes"), [(True, 1), (False, 0)])
def test_imported_chats_wait_for_distillation_unless_told_not_to(memory, tmp_path, distill, passes):
    import_paths(memory, [write(tmp_path / "chat.json", BEES)], distill=distill)

    assert len(memory.distill(lambda prompt: '{"entries": []}')) == passes


def test_a_store_that_keeps_no_messages_says_so(folder, tmp_path):
    memory = Memory(folder, kinds=["fact"])

    [problem] = import_paths(memory, [write(tmp_path / "chat.json", BEES)]).problems

    assert "kinds" in problem.what
