"""Shared spaces from the command line, and a team's space in a repository."""

import shutil
import subprocess
from pathlib import Path

import pytest

from citemem import Memory
from citemem_agents.setup import Setup
from citemem_dsh import open_memory

TITLE = "Pin the locale in CI"


def configure(home, line):
    Path(home).mkdir(parents=True, exist_ok=True)
    Path(home, "citemem.toml").write_text(line + "\n")


def test_a_lesson_is_published_found_and_erased(citemem, home):
    configure(home, 'shared = ["support"]')
    citemem("record", TITLE, "Set LC_ALL=C.", "-k", "locale", "--user", "ada")
    words = "--text", "Set it.", "--title", "A locale"
    copy = citemem("publish", "memory-1", "--to", "support", *words, "--user", "ada")
    assert copy.out.startswith("support/memory-1 lesson") and copy.err == ""
    assert citemem("spaces").out == "support\n" and citemem("users").out == "ada\n"

    [hit] = citemem("search", "locale", "--user", "bob", "--json").json
    assert (hit["id"], hit["space"], hit["text"]) == ("support/memory-1", "support", "Set it.")
    assert "Set it." in citemem("show", hit["id"], "--user", "bob").out
    assert "can only be read" in citemem("delete", hit["id"], "--user", "bob").err

    erased = citemem("erase", "--everything", "--user", "ada", "--yes")
    assert "erase --space NAME ID`: support/memory-1" in erased.err
    assert hit["id"] in citemem("list", "--space", "support").out
    assert citemem("erase", hit["id"], "--space", "support", "--yes").status == 0
    assert citemem("search", "locale", "--user", "bob", "--json").json == []


def test_publishing_says_if_no_agent_reads_the_space(citemem):
    id = citemem("save", "Refunds take five days.").out.strip()
    assert 'shared = ["support"]' in citemem("publish", id, "--to", "support").err


def test_every_command_works_on_a_space(citemem, home, tmp_path):
    id = citemem("--space", "support", "save", "Refunds take five days.").out.strip()
    assert id.startswith("support/") and citemem("list", "--json").json == []
    for command in (["history", id], ["delete", id], ["restore", id], ["expand", id], ["doctor"]):
        assert citemem(*command, "--space", "support").status == 0
    citemem("export", tmp_path / "space.jsonl", "--space", "support")
    citemem("import", tmp_path / "space.jsonl", "--space", "archive")
    assert "Refunds" in citemem("search", "refunds", "--space", "archive").out
    assert citemem("list", "--space", "support", "--user", "ada").status == 2
    assert "the space archive" in citemem("erase", "--everything", "--space", "archive").err


def test_a_folder_in_the_settings_file_is_read_by_every_host(citemem, home, tmp_path):
    Memory(tmp_path / "team").record(TITLE, "Set LC_ALL=C.")
    assert citemem("search", "locale", "--json").json == []
    relative = Path("..", (tmp_path / "team").relative_to(Path(home).parent)).as_posix()
    configure(home, f'shared = ["support", {{ours = "{relative}"}}]')
    assert [hit["id"] for hit in citemem("search", "locale", "--json").json] == ["ours/memory-1"]
    for memory in (Setup(home).open(), open_memory(tmp_path / "dsh", {"home": home})):
        assert "ours/memory-1" in memory.prompt("Which locale should CI pin?").recall


def test_a_path_in_place_of_a_name_is_explained(citemem, home):
    configure(home, 'shared = ["~/code/shop/memory"]')
    assert '{team = "path"}' in (failed := citemem("list")).err and "citemem.toml" in failed.err


def test_a_repositorys_own_settings_are_not_followed(home, tmp_path):
    Memory(tmp_path / "private").record("My salary", "It is low.")
    team = tmp_path / "team"
    configure(team, 'lessons_file = "../private/memory.md"\nshared = {x = "../private"}')
    assert Memory(home, shared=[team]).search("salary") == []


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_teams_space_merges_under_git(tmp_path):
    def git(folder, *arguments):
        who = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        return subprocess.check_output(["git", *who, "-C", folder, *arguments], text=True)

    def publish(name, title):
        memory = Memory(tmp_path / f"{name}-home", shared={"team": tmp_path / name / "memory"})
        memory.log("chat", [{"role": "user", "content": "My zebra build is broken again."}])
        memory.publish(memory.record(title, f"{title}, always.", session="chat").id, to="team")
        git(tmp_path / name, "add", "-A")
        git(tmp_path / name, "commit", "-qm", title)
        return memory

    git(tmp_path, "init", "-q", "ada")
    publish("ada", TITLE)
    git(tmp_path, "clone", "-q", "ada", "bob")
    ada, bob = publish("ada", "Cache the wheels"), publish("bob", "Retry the upload")
    git(tmp_path / "ada", "pull", "-q", "--no-rebase", "--no-edit", "../bob")
    git(tmp_path / "bob", "pull", "-q", "--no-rebase", "--no-edit", "../ada")

    ids = {entry.title: entry.id for entry in bob.space("team").entries()}
    assert len(set(ids.values())) == 3
    assert ada.search("upload")[0].id == ids["Retry the upload"]
    assert bob.erase_user().published == [ids["Retry the upload"]]
    assert sorted(ada.erase_user().published) == sorted([ids[TITLE], ids["Cache the wheels"]])
    tracked = git(tmp_path / "ada", "ls-files").split()
    assert not any("/_" in path for path in tracked) and "memory/memory.md" in tracked
    assert git(tmp_path / "ada", "status", "--porcelain", "--untracked-files=all").count("??") == 0
    assert "zebra" not in git(tmp_path / "ada", "log", "-p")
