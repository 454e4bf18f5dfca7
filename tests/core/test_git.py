"""A store kept in git: cloned, changed in two places, and merged. All with real git."""

import json
import random
import subprocess
from dataclasses import replace

import pytest

from citemem import Entry, Memory, clock
from citemem.formats import lessons
from tests.core import older
from tests.core.test_files import NOTE, write
from tests.core.test_scope import git
from tests.talk import note, proposing, texts, user

ACME, RIVAL = "github.com/acme/api", "github.com/rival/api"
STEPS = "## Fix\n\n```sh\nset -eu\ncd build\n{0}\nmake clean\nmake all\nmake test\n```"


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Memories")


def clone(folder, to):
    git(folder, "init")
    commit(folder)
    git(folder, "clone", ".", str(to))
    return to


def pull(folder, other):
    """Fails on a conflict."""
    commit(other)
    commit(folder)
    git(folder, "pull", "--no-rebase", "--no-edit", str(other), "HEAD")


def flaws(memory):
    return [
        str(p)
        for p in memory.problems()
        if "permission" not in p.what and "citation" not in p.where
    ]


@pytest.fixture
def clones(tmp_path):
    with Memory(tmp_path / "one") as one:
        for drink in ("tea", "ale", "gin"):
            one.save(f"Likes {drink}.")
        one.record("Shared", "Both have this.", ["k"])
        with Memory(clone(tmp_path / "one", tmp_path / "two")) as two:
            yield one, two


def merged(clones, tmp_path):
    """What both clones hold after each has pulled from the other."""
    pull(tmp_path / "one", tmp_path / "two")
    pull(tmp_path / "two", tmp_path / "one")
    one, two = (sorted(each.all_projects().entries(), key=str) for each in clones)
    assert one == two
    assert flaws(clones[0]) == flaws(clones[1]) == []
    return one


@pytest.mark.parametrize("titles", [("Build", "Build"), ("Build acme", "Build rival")])
def test_lessons_added_in_both_clones_keep_their_own_text_and_project(clones, tmp_path, titles):
    for memory, project, title in zip(clones, (ACME, RIVAL), titles, strict=True):
        view = memory.scoped(project=project)
        view.record(title, STEPS.format(project), ["k"], scope="project")
        view.save(f"Is {project}.", scope="project")
        view.save(f"Works on {project[11:15]}.")
    entries = merged(clones, tmp_path)
    assert len({e.id for e in entries}) == len({e.identity for e in entries}) == 10
    for project, title in zip((ACME, RIVAL), titles, strict=True):
        own = {(e.title, e.text) for e in entries if e.project == project}
        assert own == {(title, STEPS.format(project)), ("", f"Is {project}.")}
    assert clones[0].record("Next", "Body.").id == "memory-3"
    ids = {entry.id for entry in entries if entry.kind == "lesson"}
    assert set(older.lessons((tmp_path / "one/memory.md").read_text())) == {*ids, "memory-3"}


def test_a_lesson_that_was_edited_by_hand_keeps_the_lines_it_shares(clones, tmp_path):
    for memory, project in zip(clones, (ACME, RIVAL), strict=True):
        memory.scoped(project=project).record(
            project, STEPS.format(f"cd {project}"), scope="project"
        )
    path = tmp_path / "one/memory.md"
    path.write_text(
        path.read_text().replace(f"cd {ACME}", "cd ..").replace(f"# {ACME}", "# Edited")
    )
    pull(tmp_path / "one", tmp_path / "two")
    entries = clones[0].all_projects().entries()
    assert {(e.title, e.project, e.text) for e in entries if e.project} == {
        ("Edited", ACME, STEPS.format("cd ..")),
        (RIVAL, RIVAL, STEPS.format(f"cd {RIVAL}")),
    }


def test_neighbouring_entries_edited_in_both_clones_keep_only_the_edits(clones, tmp_path):
    one, two = clones
    ids = {entry.text: entry.id for entry in one.entries()}
    one.update(ids["Likes ale."], text="Likes cider.")
    two.update(ids["Likes gin."], text="Likes rum.")
    one.save("Likes rain.")
    one.update("memory-1", text="Both had this.")
    two.record("Added", "Both have this.")
    assert sorted(texts(merged(clones, tmp_path))) == [
        *("Both had this.", "Both have this."),
        *("Likes cider.", "Likes rain.", "Likes rum.", "Likes tea."),
    ]
    one.forget(ids["Likes gin."])
    stored = (tmp_path / "one/memory.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["content"] for line in stored) == [
        *("Likes cider.", "Likes rain.", "Likes tea.")
    ]


def test_one_entry_edited_in_both_clones_keeps_both_edits_and_says_so(clones, tmp_path):
    fact = clones[0].entries("fact")[0]
    for memory, word in zip(clones, ("Left", "Right"), strict=True):
        memory.update(fact.id, text=f"{word} fact.")
        memory.update("memory-1", text=f"{word} lesson.")
    pull(tmp_path / "one", tmp_path / "two")
    entries = clones[0].entries()
    assert {"Left fact.", "Right fact.", "Left lesson.", "Right lesson."} <= set(texts(entries))
    assert len({entry.identity for entry in entries}) == len(entries) == 6
    assert ["is used twice" in flaw for flaw in flaws(clones[0])] == [True, True]


def test_notes_of_one_name_from_both_clones_are_both_kept(clones, tmp_path):
    for memory, tool in zip(clones, ("pnpm", "bun"), strict=True):
        memory.log(tool, [user(said := f"I always install with {tool}")])
        memory.distill(proposing(note(said, said, name="installs")))
        memory.update("installs", text=f"Use {tool}.\n\nNever npm.")
    notes = [entry for entry in merged(clones, tmp_path) if entry.kind == "note"]
    assert {(entry.description[22:], entry.text) for entry in notes} == {
        (tool, f"Use {tool}.\n\nNever npm.") for tool in ("pnpm", "bun")
    }
    [other] = [entry for entry in notes if entry.id != "installs"]
    clones[0].forget("installs")
    assert clones[0].entries("note") == [other]


def test_whatever_lines_lessons_share_a_merge_mixes_none_up(tmp_path):
    chance, now = random.Random(1), clock.parse("2026-10-14T08:30:00.001Z")
    words = ["", "```", "## Fix", "make", "cd x", "# note", "done"]

    def lesson(number, side):
        shared = ["set -e", "a", "b", "c", "d"] * chance.randint(0, 1)
        body = [
            "Start",
            *chance.choices(words, k=chance.randint(0, 4)),
            *shared,
            *chance.choices(words, k=2),
        ]
        at = now.replace(microsecond=(side * 10 + number) * 1000)
        entry = Entry(
            kind="lesson",
            id=f"memory-{number}",
            text="\n".join(body).strip(),
            created=at,
            updated=at,
        )
        title = chance.choice(["Same", f"Side {side}"])
        return replace(entry, title=title, keywords=["k"], outcome="mixed", project=f"p{side}")

    for _ in range(150):
        base = [lesson(1, 0)][: chance.randint(0, 1)]
        sides = [[lesson(n, side) for n in range(2, chance.randint(3, 5))] for side in (1, 2)]
        files = {"ours": base + sides[0], "base": base, "theirs": base + sides[1]}
        write(
            tmp_path, {name: "\n".join(map(lessons.render, held)) for name, held in files.items()}
        )
        text = subprocess.check_output(
            ["git", "merge-file", "-p", "--union", *files], cwd=tmp_path, text=True
        )
        read = [lessons.parse(chunk, pytest.fail) for chunk in lessons.split(text)[1]]
        assert sorted(filter(None, read), key=str) == sorted(
            [*base, *sides[0], *sides[1]], key=str
        ), text


@pytest.mark.parametrize("owner", [ACME, "api"])
@pytest.mark.parametrize("marker", ["kept", "lost", "damaged"])
def test_a_clone_gives_no_projects_memory_to_another(tmp_path, owner, marker):
    with Memory(tmp_path / "one", project=owner) as memory:
        memory.save("Deploys weekly.", scope="project")
    two = clone(tmp_path / "one", tmp_path / "two")
    [path] = two.glob("*/_project.json")
    if marker != "kept":
        path.unlink() if marker == "lost" else path.write_text('<<<<<<< HEAD\n{"project"')
    with Memory(two, project=RIVAL) as rival:
        assert rival.entries() == rival.scoped(project=None).entries() == []
        rival.save("Deploys daily.", scope="project")
        own = texts(rival.scoped(project=owner).entries())
        assert own == ([] if marker == "damaged" else ["Deploys weekly."])
        assert ["_project.json" in flaw for flaw in flaws(rival)] == [True] * (marker == "damaged")


@pytest.mark.parametrize("made_by", ["the older plugin", "version 0.1"])
def test_a_folder_from_before_markers_keeps_its_owner_in_a_clone(tmp_path, made_by):
    one = write(tmp_path / "one", {"api/review-day.md": NOTE})
    if made_by == "version 0.1":
        write(one, {"_state/folders.json": json.dumps({"api": ACME})})
    with Memory(one, project=ACME) as memory:
        assert len(memory.entries()) == 1
    with Memory(clone(one, tmp_path / "two"), project=RIVAL) as rival:
        assert rival.entries() == [] and len(rival.scoped(project=ACME).entries()) == 1
