"""`import`, `export`, `distill` and `doctor`."""

import json
import os
import sys

import pytest

from citemem import Memory
from tests.core.test_git import clone
from tests.core.transfer_samples import claude_code, exchange, lived_in, write

NOTE = {"action": "add", "type": "user", "name": "pm", "summary": "Prefers pnpm", "message": 1}


@pytest.fixture
def model(monkeypatch):
    """Makes LangChain's `init_chat_model` give a model with these replies."""
    from langchain_core.language_models import FakeListChatModel

    def use(*replies):
        chat = FakeListChatModel(responses=list(replies))
        monkeypatch.setattr("langchain.chat_models.init_chat_model", {"fake:one": chat}.__getitem__)

    return use


def test_a_bare_chat_is_user_wide_wherever_you_import_it(citemem, memory, shop, tmp_path):
    write(tmp_path / "bees.json", exchange("I keep bees."))
    write(tmp_path / "goats.json", exchange("I keep goats."))

    first = citemem("import", tmp_path / "bees.json")
    citemem("import", tmp_path / "goats.json", "--project", ".")

    assert first[:2] == (0, "")
    assert first.err.startswith("Imported 0 entries and 1 message in 1 session.\n")
    assert "distill --dry-run" in first.err
    hits = memory.scoped(project=shop).search("keep")
    assert {hit.text: hit.project for hit in hits} == {"I keep bees.": None, "I keep goats.": shop}


def test_import_says_what_it_skipped_and_fails_on_what_it_could_not_read(citemem, tmp_path):
    session = write(tmp_path / "s.jsonl", claude_code(tmp_path))

    result = citemem("import", session, tmp_path / "missing.json")

    assert result.status == 1
    assert "Imported 0 entries and 6 messages" in result.err
    assert "Skipped 1: records of agents that ran on the side" in result.err
    assert f"{tmp_path / 'missing.json'}: No such file" in result.err
    again = citemem("import", session, "--json")
    assert (again.status, again.json["messages"], again.json["present"]) == (0, 0, 6)


def test_export_is_private_and_asks_before_it_replaces_a_file(citemem, memory, tmp_path):
    lived_in(memory)
    (file := tmp_path / "export.jsonl").write_text("precious")

    assert citemem("export", file).status == 1
    assert file.read_text() == "precious"
    assert citemem("export", file, "--yes").status == 0

    assert file.read_text("utf-8") == citemem("export").out
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    citemem("import", file, "--home", tmp_path / "copy")
    assert (
        Memory(tmp_path / "copy", project="farm").expand("memory-1")[0].text == "Sort fails in CI."
    )


def test_distill_keeps_what_is_quoted_and_logs_what_is_not(citemem, memory, model):
    memory.log("chat", exchange("I always use pnpm."))
    quotes = ("I always use pnpm", "I love yarn")
    model(json.dumps({"entries": [NOTE | {"quote": quote} for quote in quotes]}))

    result = citemem("distill", "--model", "fake:one")

    assert (result.status, memory.get("pm").description) == (0, "Prefers pnpm")
    for out in (result.out, citemem("distill-log").out):
        assert "add note pm" in out and "refused Prefers pnpm" in out
    assert "no new messages" in citemem("distill", "--model", "fake:one").err


def test_distill_stops_when_the_model_keeps_failing(citemem, memory, model):
    for number in range(5):
        memory.log(f"chat-{number}", exchange("I always use pnpm."))
    model('{"entries": [{"act')

    result = citemem("distill", "--model", "fake:one")

    assert (result.status, result.out.count("failed"), len(memory.passes())) == (1, 3, 3)
    assert citemem("doctor").out.count("distillation passes failed") == 3


def test_distill_says_what_is_missing(citemem, monkeypatch):
    assert "could not be set up" in citemem("distill", "--model", "nobody:none").err

    monkeypatch.setitem(sys.modules, "langchain.chat_models", None)
    assert "'langchain' extra" in citemem("distill", "--model", "openai:any").err


def test_doctor_names_each_problem_once_and_rebuilds_the_index(citemem, memory, folder):
    memory.scoped(project="farm").log("chat", exchange("I keep bees."))
    id = memory.scoped(project="farm").save("Keeps bees.", session="chat").id
    assert citemem("doctor") == (0, "", "Checked 1 entry and 1 message: no problems.\n")
    memory.close()
    with (folder / "memory.jsonl").open("a") as file:
        file.write("{oops\n")
    (folder / "_sessions" / "chat.jsonl").unlink()
    (folder / "memory.jsonl").chmod(0o644)
    for path in (folder / "_index").iterdir():
        path.write_bytes(b"damaged" * 999)

    result = citemem("doctor")

    assert result.status == 1
    assert (result.out + result.err).count("memory.jsonl:2") == 1
    assert f"fact {id}, citation 0: the cited session is not in this store" in result.err
    assert os.name == "nt" or "chmod" in result.err
    assert id in citemem("search", "bees").out


def test_doctor_passes_a_fresh_clone_with_a_line_for_what_git_does(citemem, memory, folder):
    for pet in ("bees", "goats", "hens", "ducks", "geese"):
        memory.log(pet, exchange(f"I keep {pet}."))
        memory.save(f"Keeps {pet}.", session=pet)
    copy = clone(folder, folder.parent / "copy")
    for path in (copy, *copy.glob("*.*")):
        path.chmod(0o755)

    result = citemem("doctor", "--home", copy)

    assert (result.status, result.out) == (0, "") and "no problems" in result.err
    assert result.err.count("and 4 more: the cited session") == 1
    assert os.name == "nt" or result.err.count("chmod") == result.err.count(f"{copy}: other") == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_doctor_fails_once_for_transcripts_that_others_can_read(citemem, memory, folder):
    memory.log("chat", exchange("I keep bees."))
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)

    result = citemem("doctor")

    assert (result.status, result.out.count("chmod")) == (1, 1) and "1 problem." in result.err


def test_a_missing_session_points_to_other_projects_only_if_they_were_left_out(citemem, memory):
    memory.scoped(project="farm").log("chat", exchange("I keep bees."))

    assert "leaves out" not in citemem("erase", "--session", "talk", "-y").err
    assert "leaves out 1 other project" in citemem("distill", "chat", "--dry-run").err
