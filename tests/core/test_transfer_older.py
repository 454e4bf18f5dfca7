"""Importing the files of the three older DSH memory plugins."""

import json

import pytest

from citemem import Memory
from citemem.transfer import import_paths
from citemem_dsh import logs
from tests.core.transfer_samples import everything, write
from tests.dsh.old_logs import version_0, write_log

FACT = {
    "id": "9c01be77",
    "content": "Uses fish.",
    "tags": ["env"],
    "createdAt": "2026-11-02T09:00Z",
}


def lesson(title):
    return (
        f"# {title} {{memory-3}}\n\nKeywords: ci\nRecorded At: 2026-09-01T10:00:00.000Z\n"
        "Outcome: success\n\n## Lesson\nSet LC_ALL.\n"
    )


def note(path, type, *citations):
    header = {"name": path.stem, "description": f"About {path.stem}", "type": type}
    header |= {"citations": citations, "createdAt": 1_788_000_000_123, "rev": 2}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<!-- dsh-memory: {json.dumps(header)} -->\n\nOn Tuesdays only.\n")


@pytest.fixture
def dsh(tmp_path):
    home = tmp_path / "dsh"
    write(home / "memory" / "memory.jsonl", [FACT, {"content": "Has no id."}])
    (home / "memory.md").write_text(lesson("Pin the locale"))
    (home / "README.md").write_text("# Not a memory\n\nKeywords: none\n\nText.\n")
    note(home / "memory/_user/name.md", "user")
    cited = {"sessionId": "s-7", "start": 3, "end": 21}
    note(home / "memory/shop/deploy-day.md", "project", cited)
    write_log(home, "s-7", version_0(), cwd=str(tmp_path / "shop"))
    return home


def test_a_whole_dsh_home_comes_in_and_is_left_untouched(memory, dsh, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in dsh.rglob("*")}

    report = import_paths(memory, [dsh], dsh=logs)

    assert (report.entries, report.problems, report.remarks) == (5, [], [])
    assert before == {path: path.stat().st_mtime_ns for path in dsh.rglob("*")}
    assert (memory.get("9c01be77").tags, memory.get("9c01be77").created.day) == (["env"], 2)
    assert (memory.get("memory-3").title, memory.get("name").rev) == ("Pin the locale", 2)
    assert memory.record("Next", "Body", ["k"]).id == "memory-4"
    assert "deploy-day" not in {entry.id for entry in memory.entries()}
    cited = memory.in_directory(tmp_path / "shop").expand("deploy-day")
    assert (cited[0].text, cited[-1].text) == ("We only deploy on Tuesdays.", "Tuesdays it is.")


def test_without_its_log_a_note_keeps_its_citation_and_its_folders_name(memory, dsh):
    report = import_paths(memory, [dsh / "memory"])

    [passage] = memory.scoped(project="shop").expand("deploy-day").passages
    assert (passage.status, passage.citation.end) == ("log gone", 21)
    assert "No repository named shop" in report.remarks[0]


def test_a_repeat_undoes_no_edit_or_removal(folder, dsh):
    memory = Memory(folder)
    import_paths(memory, [dsh], dsh=logs)
    memory.update("name", text="Edited.")
    memory.erase("memory-3")
    memory.forget("9c01be77")
    (folder / "memory.jsonl").write_text("")
    before = everything(memory)

    report = import_paths(memory, [dsh], dsh=logs)

    assert (everything(memory), report.gone) == (before, 3)


def test_two_files_with_one_id_give_two_lessons_once(memory, tmp_path):
    for block in ("work", "home"):
        (tmp_path / f"{block}_memory.md").write_text(lesson(block))

    for _ in range(2):
        import_paths(memory, sorted(tmp_path.glob("*.md")))
        assert {e.id: e.title for e in memory.entries()} == {"memory-3": "home", "memory-4": "work"}


def test_an_unreadable_record_is_named_by_its_line(memory, tmp_path):
    path = tmp_path / "lessons.txt"
    path.write_text(lesson("Good") + "\n" + lesson("Bad").replace("success", "great"))

    [problem] = import_paths(memory, [path]).problems

    assert (problem.where, len(memory.entries())) == (f"{path}:10", 1)
