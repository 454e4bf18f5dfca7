"""What the three older plugins stored is there on first start."""

import json

import pytest

from citemem import InvalidInput, Memory
from citemem.testing import call
from citemem_dsh import install, open_memory
from citemem_dsh.install.profile import Profile
from tests.dsh.harness import QUIET_CONFIG
from tests.dsh.old_logs import version_0, write_log
from tests.dsh.older_plugins import FACTS, add_older_plugin

LESSON = """# Pin the locale in CI {memory-3}

Keywords: ci, locale
Recorded At: 2026-09-01T10:00:00.000Z
Outcome: success

## Lesson
Set LC_ALL before sorting.
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_fact(folder, content):
    write(folder / "memory.jsonl", json.dumps({"id": "9c01be77", "content": content}) + "\n")


def write_note(folder, name, description, type):
    citation = {"sessionId": "session-7", "start": 3, "end": 21}
    times = {"createdAt": 1788000000000, "updatedAt": 1788000000000, "rev": 1}
    header = {"name": name, "description": description, "type": type, "citations": [citation]}
    write(folder / f"{name}.md", f"<!-- dsh-memory: {json.dumps(header | times)} -->\n\nBody.\n")


def test_every_older_memory_is_found_and_a_note_expands_from_dshs_log(make):
    dsh = make(config=QUIET_CONFIG)
    write(dsh.home / "memory.md", LESSON)
    write_fact(dsh.home / "memory", "Uses fish as the shell.")
    write_note(dsh.home / "memory/shop", "deploy-day", "Deploys happen on Tuesdays", "project")
    write_note(dsh.home / "memory/_user", "tone", "Likes short answers", "user")
    write_note(dsh.home / "memory/blog", "drafts", "Drafts live in Notion", "project")
    token = "ghp_" + "aB3dE6gH9" * 4
    log = write_log(dsh.home, "session-7", version_0(f"We deploy on Tuesdays with {token}"))
    expand = call("memory_expand", name="deploy-day")

    first, searched, expanded = dsh.start().say(
        "Hello.", call("memory_search", keywords=["locale"]), expand
    )
    log.unlink()
    _, gone = dsh.say("Hello.", expand)

    assert "Uses fish as the shell." in first.system
    assert "deploy-day — Deploys happen on Tuesdays" in first.system
    assert "tone — Likes short answers" in first.system
    assert "Notion" not in first.text
    assert "memory-3" in searched.result
    assert "We deploy on Tuesdays with" in expanded.result
    assert token not in expanded.result
    assert "The date is Monday." not in expanded.result
    assert "gone" in gone.result


def test_after_the_installer_citemem_serves_the_older_plugins_folder(make, tmp_path):
    dsh = make(install=False)
    profile = Profile(dsh.home, "sdk")
    profile.rows()
    add_older_plugin(profile, FACTS, {"dir": str(tmp_path / "elsewhere"), "maxEntries": 1})
    write_fact(tmp_path / "elsewhere", "Uses fish as the shell.")
    install("sdk", home=dsh.home, confirm=lambda question: True)

    first, _ = dsh.start().say("I use vim.", call("memory", action="save", content="Uses vim."))

    assert "Uses fish as the shell." in first.system
    [kept] = (tmp_path / "elsewhere/memory.jsonl").read_text().splitlines()
    assert json.loads(kept)["content"] == "Uses vim."


def test_enabled_false_loads_nothing(make):
    dsh = make(config={"enabled": False}).start()

    assert "memory" not in dsh.say("Hello.")[0].tools
    assert not (dsh.home / "memory").exists()


def test_lessons_go_where_the_older_plugin_kept_them_and_other_hosts_find_them(tmp_path):
    with open_memory(tmp_path) as memory:
        memory.record("Pin the locale", "Set LC_ALL.", keywords=["ci"])

    assert "Pin the locale" in (tmp_path / "memory.md").read_text()
    with Memory(tmp_path / "memory") as memory:
        assert memory.get("memory-1").title == "Pin the locale"


def test_a_lessons_file_set_in_a_profile_is_found_without_that_profile(tmp_path):
    write(tmp_path / "notes/lessons.md", LESSON)
    with open_memory(tmp_path, {"memoryFile": str(tmp_path / "notes/lessons.md")}) as memory:
        memory.save("Uses vim.")

    with open_memory(tmp_path) as memory:
        assert memory.get("memory-3").outcome == "success"


@pytest.mark.parametrize("file", ["memory/global_memory.md", "memory/memory.md", "memory.md"])
def test_lessons_are_found_in_each_usual_place(tmp_path, file):
    write(tmp_path / file, LESSON)

    with open_memory(tmp_path) as memory:
        assert memory.get("memory-3").keywords == ["ci", "locale"]


def test_lessons_from_before_and_after_the_older_plugin_moved_them_are_all_found(tmp_path):
    write(tmp_path / "memory.md", LESSON)
    write(tmp_path / "memory/global_memory.md", LESSON.replace("memory-3", "memory-4"))
    write(tmp_path / "memory/build_memory.md", LESSON)

    with open_memory(tmp_path) as memory:
        assert {each.id for each in memory.entries()} == {"memory-3", "memory-4", "build:memory-3"}


def test_recall_disabled_takes_notes_and_recall_out_of_the_prompt(tmp_path):
    write_note(tmp_path / "memory/_user", "tone", "Likes short answers", "user")
    with open_memory(tmp_path) as memory:
        assert "short answers" in str(memory.prompt("short answers"))

    with open_memory(tmp_path, {"recall": {"enabled": False, "cacheMs": 5000}}) as memory:
        assert "short answers" not in str(memory.prompt("short answers"))


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"distill": {"enabled": "no"}}, "distill.enabled must be true or false"),
        ({"distill": False}, "distill.enabled"),
        ({"home": "a", "dir": "b"}, "one store"),
        ({"maxBytes": "4k"}, "max_bytes"),
    ],
)
def test_a_wrong_config_is_refused_with_the_cause(tmp_path, config, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        open_memory(tmp_path, config)
