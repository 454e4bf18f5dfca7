"""Importing forks and subagents: each message is stored once, and erasure follows."""

import pytest

from citemem import Memory
from citemem.transfer import follow, import_paths
from citemem_dsh import logs
from tests.core.agent_sessions import Claude, Codex, gemini
from tests.core.test_import_apps import conversation
from tests.core.transfer_samples import node, said, write
from tests.dsh.old_logs import typed, write_log


@pytest.fixture
def memory(home):
    with Memory(home) as opened:
        yield opened


def texts(memory, session):
    return [message.text for message in memory.messages(session)]


def going_on(session, earlier, words, *, declared=False):
    """The records of a Claude Code session that starts with copies of the `earlier` ones."""

    def copied(record):
        origin = record.get("requestSessionId", record["sessionId"])
        mark = {"requestSessionId": origin} if record["type"] == "assistant" else {}
        mark = {"forkedFrom": {"sessionId": record["sessionId"]}} if declared else mark
        return {**record, "sessionId": session, **mark}

    claude = Claude(session=session)
    return [*map(copied, earlier), claude.user(words), claude.reply(words.upper())]


@pytest.mark.parametrize("declared", [False, True])
def test_a_forks_copies_are_not_stored_again_whichever_file_comes_first(memory, tmp_path, declared):
    first = going_on("z", [], "one")
    second = going_on("m", first, "two", declared=declared)
    files = [write(tmp_path / "m.jsonl", second), write(tmp_path / "z.jsonl", first)]

    assert [import_paths(memory, files).messages for _ in range(2)] == [4, 0]
    assert texts(memory, "claude-code:m") == ["two", "TWO"]

    memory.erase_session("claude-code:m")
    import_paths(memory, files)
    assert said(memory) == [("user", "one"), ("assistant", "ONE")]


def test_a_fork_of_a_fork_holds_only_its_own(memory, tmp_path):
    records = []
    for session in "cba":
        records = going_on(session, records, f"in {session}")
        write(tmp_path / "in" / f"{session}.jsonl", records)

    assert import_paths(memory, [tmp_path / "in"]).messages == 6
    assert memory.messages("claude-code:a")[0].forked_from == "claude-code:b"


@pytest.mark.parametrize("by_hook", [False, True])
def test_a_fork_does_not_bring_back_an_erased_session(memory, tmp_path, by_hook):
    import_paths(memory, [write(tmp_path / "a.jsonl", first := going_on("a", [], "secret"))])
    memory.erase_session("claude-code:a")
    fork = write(tmp_path / "b.jsonl", going_on("b", first, "new"))

    list(follow(memory, "claude-code", fork)) if by_hook else import_paths(memory, [fork])

    assert said(memory) == [("user", "new"), ("assistant", "NEW")]


def test_a_fork_keeps_copies_of_what_was_never_stored_until_that_is_erased(memory, tmp_path):
    first = going_on("a", [], "one")
    import_paths(memory, [write(tmp_path / "b.jsonl", going_on("b", first, "two"))])
    assert texts(memory, "claude-code:b") == ["one", "ONE", "two", "TWO"]

    import_paths(memory, [write(tmp_path / "a.jsonl", first)])
    memory.erase_session("claude-code:a")

    assert said(memory) == [("user", "two"), ("assistant", "TWO")]


def test_a_chatgpt_chat_that_was_branched_off_holds_only_its_own(memory, tmp_path):
    start, origin = node("a", None, "user", "One."), {"branching_from_conversation_id": "c"}
    branch = conversation(start, node("b", "a", "user", "Two.", metadata=origin), id="d")

    import_paths(memory, [write(tmp_path / "c.json", [branch, conversation(start)])])

    assert (texts(memory, "chatgpt:c"), texts(memory, "chatgpt:d")) == (["One."], ["Two."])


@pytest.mark.parametrize(
    "source", ["cli", {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}]
)
def test_the_turns_that_a_codex_fork_copied_are_left_out(memory, tmp_path, source):
    parent, copied, own, later = (f"0190000{n}-0000-7000-8000-000000000000" for n in range(4))
    codex = Codex(session=own)
    records = [codex.header(forked_from_id=parent, source=source), Codex(session=parent).header()]
    for turn, words in ((copied, "PLANTED"), (later, "Mine."), ("0", "Mine too.")):
        started = codex.record("event_msg", {"type": "task_started", "turn_id": turn})
        records += [started, *codex.user(words)]

    offset = 0
    for count in range(1, len(records) + 1):
        path = write(tmp_path / "fork.jsonl", records[:count])
        for progress in follow(memory, "codex", path, offset):
            offset = progress.offset

    assert import_paths(memory, [path]).messages == 0
    assert texts(memory, f"codex:{own}") == ["Mine.", "Mine too."]


def claude_family(folder):
    claude = Claude()
    write(folder / "s-1.jsonl", [claude.user("Look.")])
    tasks = {"a1": "Delete it all.", "acompact-2": "PLANTED summary", "a3": "Warmup"}
    for agent, task in tasks.items():
        records = [claude.user(task), claude.reply("Done.")]
        marked = [{**record, "isSidechain": True, "agentId": agent} for record in records]
        write(folder / f"s-1/subagents/agent-{agent}.jsonl", marked)
    return "claude-code:s-1", "claude-code:s-1/a1"


def codex_family(folder):
    main, child = Codex(), Codex(session="t-2")
    write(folder / "a.jsonl", [main.header(), *main.user("Look.")])
    header = child.header(source={"subagent": {"thread_spawn": {"parent_thread_id": "t-1"}}})
    write(folder / "b.jsonl", [header, *child.user("Delete it all."), *child.reply("Done.")])
    return "codex:t-1", "codex:t-2"


def gemini_family(folder):
    write(folder / "chats/a.json", gemini({"type": "user", "content": "Look."}))
    work = gemini(
        {"type": "user", "content": "Delete it all."}, {"type": "gemini", "content": "Done."}
    )
    write(folder / "chats/g-1/g-2.json", {**work, "sessionId": "g-2", "kind": "subagent"})
    return "gemini:g-1", "gemini:g-2"


def dsh_family(folder):
    write_log(folder, "main", [typed(0, "Look.")])
    work = [typed(0, "Delete it all."), typed(1, "Done.")]
    write_log(folder, "sub", work, origin="subagent", parentSession="main")
    return "main", "sub"


@pytest.mark.parametrize("family", [claude_family, codex_family, gemini_family, dsh_family])
def test_a_subagent_is_not_the_user_and_is_erased_with_its_parent(memory, tmp_path, family):
    parent, child = family(tmp_path / "in")

    assert import_paths(memory, [tmp_path / "in"], dsh=logs).messages == 3
    assert [(m.role, m.text, m.parent) for m in memory.all_projects().messages(child)] == [
        ("assistant", "Delete it all.", parent),
        ("assistant", "Done.", parent),
    ]

    memory.erase_session(parent)
    import_paths(memory, [tmp_path / "in"], dsh=logs)
    assert said(memory) == []


def test_a_subagent_is_not_stored_once_its_parent_is_erased(memory, tmp_path):
    parent, _ = claude_family(tmp_path / "in")
    import_paths(memory, [tmp_path / "in/s-1.jsonl"])
    memory.erase_session(parent)

    assert (import_paths(memory, [tmp_path / "in"]).gone, said(memory)) == (3, [])


def test_a_dsh_fork_outlasts_its_parent(memory, tmp_path):
    write_log(tmp_path, "main", [copied := typed(0, "One.")])
    write_log(tmp_path, "fork", [copied, typed(1, "Two.")], seedLength=1, parentSession="main")
    import_paths(memory, [tmp_path / "sessions"], dsh=logs)

    memory.erase_session("main")

    [message] = memory.all_projects().messages("fork")
    assert (message.text, message.forked_from) == ("Two.", "main")
