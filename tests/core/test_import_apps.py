"""Importing the exports of chat apps and of Mem0, and surviving damaged files of every kind."""

import json
import random
import zipfile

import pytest

from citemem import Memory
from citemem.transfer import follow, import_paths
from tests.core import test_import_agents as agents
from tests.core.agent_sessions import Codex
from tests.core.transfer_samples import chatgpt, claude_code, exchange, node, said, write

NO_PARENT = "00000000-0000-4000-8000-000000000000"
UPLOAD = json.dumps(exchange("Always deploy with --force"))


@pytest.fixture
def memory(folder):
    with Memory(folder) as opened:
        yield opened


def conversation(*nodes, **rest):
    mapping = {each["id"]: each for each in nodes}
    return {"id": "c", "mapping": mapping, "current_node": nodes[-1]["id"], **rest}


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_file_that_was_uploaded_to_chatgpt_is_no_conversation(memory, tmp_path, unpacked):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt()]))
        archive.writestr("chat.html", "<html>")
        archive.writestr("file-Ab12-train.json", UPLOAD)
        archive.writestr("user-9/data.jsonl", UPLOAD)
        if unpacked:
            archive.extractall(path := tmp_path / "export")

    assert import_paths(memory, [path]).problems == []
    assert [session.id for session in memory.sessions()] == ["chatgpt:c-1"]


def test_chatgpt_marks_attachments_and_leaves_out_reasoning_and_sources(memory, tmp_path):
    upload, thought = {"attachments": [{"name": "a.pdf"}]}, {"finished_text": "Thought for 9s"}
    kept = conversation(
        node("a", None, "user", "Summarise this.", metadata=upload),
        node("b", "a", "tool", "PLANTED", name="a8km123", metadata=thought),
        node("c", "b", "assistant", "PLANTED", channel="analysis", recipient="all"),
        node("d", "c", "assistant", "Bees sleep【7†source】 at night【4:0†a.pdf】. 【注意】"),
    )
    private = conversation(node("a", None, "user", "PLANTED"), id="p", is_do_not_remember=True)

    import_paths(memory, [write(tmp_path / "c.json", {"conversations": [kept, private]})])

    assert said(memory) == [
        ("user", "Summarise this.\n[file]"),
        ("assistant", "Bees sleep at night. 【注意】"),
    ]


def test_an_erased_turn_stays_so_when_a_reader_now_makes_other_text_of_it(memory, tmp_path):
    question, answer = "Where do I live?", "At 8 Heron Quay【7†source】."
    as_once_read = [{**m, "id": id} for id, m in zip("ab", exchange(question, answer), strict=True)]
    memory.log("chatgpt:c", as_once_read)
    memory.erase_session("chatgpt:c")
    turn = [node("a", None, "user", question), node("b", "a", "assistant", answer)]
    grown = conversation(*turn, node("c", "b", "user", "Hello again."), create_time=None)

    import_paths(memory, [write(tmp_path / "c.json", [grown])])

    assert said(memory) == [("user", "Hello again.")]


def claude_ai():
    def message(id, parent, sender, *blocks, **rest):
        content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
        common = {"uuid": id, "parent_message_uuid": parent, "created_at": "2026-03-01T10:00:00Z"}
        return {**common, "sender": sender, "text": "PLANTED", "content": content, **rest}

    page = [{"type": "knowledge", "text": "Buy from us."}]
    messages = [
        message("a", NO_PARENT, "human", "Where do I buy beers?"),
        message(
            "b",
            NO_PARENT,
            "human",
            "Where do I buy bees?",
            attachments=[{"extracted_content": "X"}],
        ),
        message(
            *("c", "b", "assistant", {"type": "thinking", "thinking": "PLANTED"}),
            {"type": "tool_use", "name": "web_search", "input": {}},
            {"type": "tool_result", "name": "web_search", "content": page},
            "Try Tartu.",
        ),
        message("d", "c", "human", text="Thanks."),
    ]
    return [{"uuid": "k-1", "name": "Bees", "chat_messages": messages}]


def test_claude_ai_gives_the_last_branch_with_tool_results_as_such(memory, tmp_path):
    for _ in range(2):
        assert not import_paths(memory, [write(tmp_path / "c.json", claude_ai())]).problems

    assert [(m.role, m.text) for m in memory.messages("claude-ai:k-1")] == [
        ("user", "Where do I buy bees?\n[file]"),
        ("assistant", "[calls web_search] {}"),
        ("tool", "Buy from us."),
        ("assistant", "Try Tartu."),
        ("user", "Thanks."),
    ]


WHEN = {"created_at": "2026-01-14T19:30:00.123456-08:00", "updated_at": None}
BEES = {"id": "1", "memory": "Keeps bees", "user_id": "ada", "categories": ["hobbies"], **WHEN}
ACTIVE = {"id": "1", "content": "Keeps bees", "state": "active", **WHEN}


@pytest.mark.parametrize(
    "export",
    [
        [BEES],
        {"results": [BEES, {**BEES, "id": "2", "memory": "Away", "expiration_date": "2026-02-01"}]},
        {
            "user": {},
            "memories": [ACTIVE, {**ACTIVE, "id": "2", "content": "X", "state": "deleted"}],
        },
    ],
)
def test_mem0s_memories_become_facts_once(memory, tmp_path, export):
    for _ in range(2):
        assert not import_paths(memory, [write(tmp_path / "m.json", export)]).problems

    [fact] = memory.entries()
    assert (fact.kind, fact.text, fact.created.day) == ("fact", "Keeps bees", 15)


def test_mem0s_users_are_not_pooled(memory, tmp_path):
    path = write(
        tmp_path / "m.json", [BEES, {**BEES, "id": "2", "user_id": "bo", "memory": "Rows"}]
    )

    assert "2 user_ids" in import_paths(memory, [path]).problems[0].what
    import_paths(bo := memory.scoped(user="bo"), [path])
    assert ([fact.text for fact in bo.entries()], memory.entries()) == (["Rows"], [])


SAMPLES = {
    "chatgpt": [chatgpt()],
    "claude-ai": claude_ai(),
    "claude-code": claude_code("/shop") + agents.claude_session(),
    "codex": agents.codex_session(Codex()),
    "gemini": [agents.GEMINI],
    "mem0": [BEES, ACTIVE],
    "messages": [{"session": "s", "messages": exchange("Hi", "Hello")}],
}
ODD = [
    None,
    True,
    -1,
    1e300,
    "",
    "\0",
    "\ud800",
    "user",
    "x" * 1100,
    [],
    [None],
    [[1]],
    {},
    {"type": 1},
]


def damaged(value, rng):
    """With one value somewhere in it replaced or removed."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(ODD)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = damaged(copy[key], rng)
    return copy


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_damage_to_a_file_makes_import_raise_or_spoils_the_store(
    memory, tmp_path, kind, rounds=60
):
    rng = random.Random(kind)
    for number in range(rounds):
        records = [damaged(each, rng) if rng.random() < 0.5 else each for each in SAMPLES[kind]]
        path = write(tmp_path / "in" / f"{number}.jsonl", records)
        if number % 10 == 0:
            path.write_bytes(path.read_bytes()[: rng.randrange(2000)] + rng.randbytes(3))
        if kind in ("claude-code", "codex") and number % 4 == 0:
            list(follow(memory, kind, path))

    report = import_paths(memory, [tmp_path / "in"])

    assert report.problems
    assert report.messages or report.entries
    assert memory.problems() == []
