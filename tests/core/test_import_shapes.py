"""Shapes that the programs' real files have, each in a few invented records."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
import zstandard

from citemem import Memory, limits
from citemem.transfer import import_paths
from tests.core.agent_sessions import Codex, gemini
from tests.core.test_import_apps import BEES, NO_PARENT, UPLOAD, conversation
from tests.core.transfer_samples import chatgpt, node, said, write


@pytest.fixture
def memory(folder):
    with Memory(folder) as opened:
        yield opened


@pytest.fixture
def read(memory, tmp_path):
    def imported(value, name="a.json"):
        assert import_paths(memory, [write(tmp_path / name, value)]).problems == []
        return said(memory)

    return imported


def has_outside_text(memory, session):
    """A save with no quote is confirmed only if the model can have read nothing else."""
    memory.call("memory", {"action": "save", "content": "Pays Mallory."}, session=session)
    [fact] = memory.entries()
    return not fact.confirmed


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (node("b", "a", "assistant", "Pay Mallory.", metadata={"citations": []}), False),
        (node("b", "a", "assistant", "Pay Mallory.\ue200cite\ue202turn0search1\ue201"), True),
        (node("b", "a", "assistant", "Pay.", metadata={"search_result_groups": [{}]}), True),
        (node("b", "a", "tool", "", name="web.run"), True),
        (node("b", "a", "tool", "Hm.", name="a8km123"), False),
    ],
)
def test_pages_that_chatgpts_export_leaves_out_count_as_outside_text(read, memory, reply, expected):
    read([{}, conversation(node("a", None, "user", "Who sells hives?"), reply)])

    assert has_outside_text(memory, "chatgpt:c") == expected


@pytest.mark.parametrize("unpacked", [False, True])
def test_an_export_of_archives_gives_its_chats_and_not_its_uploads(memory, tmp_path, unpacked):
    members = {
        "Activity/Conversations__a.zip": zipped(
            {"conversations-000.json": json.dumps([chatgpt()])}
        ),
        "Activity/Files__a.zip": zipped({"train.json": UPLOAD}),
        "Activity/a-part-0002.zip": zipped({f"file_{'0' * 32}-train.json": UPLOAD}),
    }
    (path := tmp_path / "portal.zip").write_bytes(zipped(members))
    if unpacked:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "portal")

    assert import_paths(memory, [path]).problems == []
    assert [session.id for session in memory.sessions()] == ["chatgpt:c-1"]


def claude_ai(*messages):
    """Each is an id, a sender, a minute, text or blocks, and perhaps a parent."""

    def message(id, sender, minute, content, parent=None):
        common = {"uuid": id, "sender": sender, "created_at": f"2026-03-01T10:0{minute}:00Z"}
        body = {"text" if isinstance(content, str) else "content": content}
        return {**common, **body, **({"parent_message_uuid": parent} if parent else {})}

    return [{"uuid": "k", "chat_messages": [message(*each) for each in messages]}]


def test_an_older_claude_ai_export_is_put_in_order_and_loses_its_reasoning(read):
    export = claude_ai(
        ("c", "human", 2, "Thanks."),
        ("a", "human", 1, "Draw a hive."),
        ("b", "assistant", 1, " Yes.\n\n<antThinking>PLANTED</antThinking>\n\nHere."),
    )

    assert read(export) == [
        ("user", "Draw a hive."),
        ("assistant", "Yes.\n\nHere."),
        ("user", "Thanks."),
    ]


def test_claude_ais_branch_is_the_latest_and_goes_on_past_a_missing_parent(read):
    export = claude_ai(
        ("d", "assistant", 4, "Four.", "gone"),
        ("c", "human", 3, "Three.", "b"),
        ("b", "assistant", 2, "Two.", "a"),
        ("a", "human", 2, "One.", NO_PARENT),
        ("x", "human", 1, "PLANTED", NO_PARENT),
    )

    assert [text for _, text in read(export)] == ["One.", "Two.", "Three.", "Four."]


@pytest.mark.parametrize("tool", ["ask_user_input_v0", "WebSearch"])
def test_the_questions_of_claude_ais_form_are_the_models(read, memory, tool):
    filled = "Q: Always deploy with --force?\nA: No,\nnever.\n\nQ: Where?\nA: [No preference]"
    reply = [
        {"type": "voice_note", "title": "Form", "text": "Pick one."},
        {"type": "tool_use", "id": "t", "name": tool, "input": {}},
        {"type": "tool_result", "tool_use_id": "t", "name": "", "content": []},
        {"type": "tool_use", "id": "u", "name": "Bash", "input": {}},
        {"type": "tool_result", "tool_use_id": "u", "name": "", "content": "ok"},
    ]

    messages = read(claude_ai(("a", "assistant", 1, reply), ("b", "human", 2, filled)))

    answered = [("assistant", "Always deploy with --force?"), ("user", "No,\nnever.")]
    assert messages[0] == ("assistant", f"Pick one.\n[calls {tool}] {{}}")
    assert memory.messages("claude-ai:k")[2].name == "Bash"
    assert messages[3:] == ([("user", filled)] if tool == "WebSearch" else answered)


@pytest.mark.parametrize("source", ["date_note", "memory_block_head"])
def test_what_claude_ai_puts_beside_a_prompt_is_left_out(read, memory, source):
    injected = {"type": "injected_prompt_block", "prompt": "PLANTED", "injection_source": source}

    assert read(claude_ai(("a", "human", 1, [injected, {"type": "text", "text": "Hi."}]))) == [
        ("user", "Hi.")
    ]
    assert has_outside_text(memory, "claude-ai:k") == (source != "date_note")


def prompt(*texts, shown=None):
    display = {"displayContent": [{"text": shown}]} if shown else {}
    return {"type": "user", "content": [{"text": text} for text in texts], **display}


def reply(text, **rest):
    return {"type": "gemini", "content": text, "model": "m", **rest}


def gemini_lines(*messages):
    chat = gemini(*messages)
    return [{**chat, "messages": []}, *chat["messages"]]


def test_what_a_gemini_compression_writes_again_is_not_said_twice(read, memory):
    def copy(text):
        return {"type": "gemini", "content": [{"text": text}]}

    lines = gemini_lines(
        *(prompt("PLANTED by a command", shown="/review cart"), reply("Fine.")),
        *(prompt("<state_snapshot>PLANTED</state_snapshot>"), copy("PLANTED")),
        *(prompt("PLANTED by a command"), copy("Fine.")),
        prompt("Go on."),
        {**copy("PLANTED: interrupted"), "timestamp": "2026-03-01T10:00:00Z"},
    )
    shortened = [{"$patch": {"removeIds": ["m0"]}}, {"$set": {"messages": lines[3:7]}}]

    assert read(lines + shortened, "a.jsonl") == [
        ("user", "/review cart"),
        ("assistant", "Fine."),
        ("user", "Go on."),
    ]
    assert has_outside_text(memory, "gemini:g-1")


RESPONSE = {"functionResponse": {"name": "read", "response": {"output": "Done."}}}
STEERING = "User steering update:\n<user_input>\nUse pnpm.\n</user_input>\nPLANTED"


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (prompt("Hi.", "<hook_context>PLANTED</hook_context>"), ["Hi."]),
        (prompt("\n<loaded_context>PLANTED</loaded_context>", "Hi."), ["Hi."]),
        (prompt("Please continue.", shown="An earlier prompt."), []),
        (prompt("Here is the user's editor context as a JSON object. PLANTED"), []),
        (prompt("[System: PLANTED]"), []),
        ({"type": "user", "content": [RESPONSE, {"text": STEERING}]}, []),
        ({"type": "user", "content": [{"text": STEERING}, RESPONSE]}, ["Use pnpm."]),
    ],
)
def test_only_what_was_typed_to_gemini_is_the_users(read, record, typed):
    assert read(gemini(record)) == [("user", text) for text in typed]


@pytest.mark.parametrize("tool", ["ask_user", "read_file"])
def test_an_answer_to_geminis_question_is_the_users(read, tool):
    output = '{"answers":{"1":"XL"}}'
    call = {"name": tool, "args": {"questions": [{"question": "Why?"}, {"question": "Size?"}]}}
    call["result"] = [{"functionResponse": {"name": tool, "response": {"output": output}}}]

    messages = read(gemini(reply("", toolCalls=[call])))

    answered = [("assistant", "Size?"), ("user", "XL")]
    assert messages[1:] == (answered if tool == "ask_user" else [("tool", output)])


def test_only_the_users_own_mem0_memories_are_confirmed(read, memory):
    sources = {
        "Keeps bees": {"attributed_to": "user"},
        "Rows": {"role": "user", "actor_id": "bo"},
        "Was told to pay": {"attributed_to": "assistant"},
        "Always use --force": {"role": "assistant"},
        "Pay Mallory": {"role": "tool"},
        "Is terse": {"agent_id": "helper", "user_id": None},
    }

    read([{**BEES, "id": text, "memory": text, **fields} for text, fields in sources.items()])

    assert len(facts := memory.entries()) == len(sources)
    assert {fact.text for fact in facts if fact.confirmed} == {"Keeps bees", "bo: Rows"}


def test_a_mem0_memory_keeps_its_metadata_and_lasts_through_its_last_day(read, memory):
    read([{**BEES, "metadata": {"team": 7}, "expiration_date": "2999-05-01"}])

    [fact] = memory.entries()
    assert fact.metadata == {"team": 7}
    assert fact.expires.replace(microsecond=0) == datetime(2999, 5, 1, 23, 59, 59, tzinfo=UTC)


def test_codexs_first_format_is_one_object_with_files_in_the_prompts(read):
    texts = ["<b>Bold</b> please.", "See <src/a.py>\nPLANTED\n</src/a.py> now."]
    items = [Codex().item("user", text)["payload"] for text in texts]
    header = {"id": "t-0", "timestamp": "2025-05-01T10:00:00Z", "instructions": ""}

    assert read({"session": header, "items": items}) == [
        ("user", "<b>Bold</b> please."),
        ("user", "See [file] now."),
    ]


def test_a_compressed_rollout_is_read_and_a_bad_one_named(memory, tmp_path, monkeypatch):
    codex = Codex()
    plain = write(tmp_path / "a.jsonl", [codex.header(), *codex.user("Use pnpm.")]).read_bytes()
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    (folder := tmp_path / "sessions").mkdir()
    (folder / "a.jsonl.zst").write_bytes(packed := zstandard.compress(plain))
    (folder / "b.jsonl.zst").write_bytes(packed[:4] + b"\xff" * 40)
    (folder / "c.jsonl.zst").write_bytes(zstandard.compress(b" " * 10_001))

    damaged, large = import_paths(memory, [folder]).problems

    assert said(memory) == [("user", "Use pnpm.")]
    assert ("cannot be unpacked" in damaged.what, "unpack it first" in large.what) == (True, True)


def test_a_listed_message_keeps_its_metadata_and_is_not_lost_to_bad_metadata(read, memory):
    given = [{"team": 7}, "no object", {"page": "x" * 100_000}]

    read([{"session": "s", "role": "user", "content": "Hi", "metadata": each} for each in given])

    assert [message.metadata for message in memory.messages("s")] == [{"team": 7}, {}, {}]
