"""A store kept in git: cloned, changed in two places, and merged. All with real git."""

import json
import re
import subprocess
from contextlib import suppress

import pytest

from citemem import Memory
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


def pull(folder, other, rebase=False):
    """Fails on a conflict."""
    commit(other)
    commit(folder)
    git(folder, "pull", "--rebase" if rebase else "--no-rebase", "--no-edit", str(other), "HEAD")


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


@pytest.mark.parametrize("how", ["forget", "erase", "by hand"])
@pytest.mark.parametrize("kind", ["lesson", "note"])
@pytest.mark.parametrize("rebase", [False, True])
@pytest.mark.parametrize("puller", [0, 1])
def test_what_is_typed_into_a_deleted_entry_stays_out_of_its_lookalike(
    tmp_path, puller, rebase, kind, how
):
    def add(memory, body):
        if kind == "lesson":
            return memory.record("Build", body, ["k"], scope="project").id
        memory.log("s", [user(said := "I always build with make")])
        memory.distill(proposing(note(said, said, name="build", type="project")))
        return memory.update("build", text=body).id

    def file(folder):
        return next(path for path in folder.glob("**/*.md") if "make all" in path.read_text())

    body = STEPS.format("\n".join(f"step {n} " + "of a long line " * 9 for n in range(20)))
    folders = tmp_path / "one", tmp_path / "two"
    with Memory(folders[0], project=ACME) as one:
        id = add(one, body)
        with Memory(clone(*folders), project=ACME) as two:
            path = file(folders[0])
            path.write_text(path.read_text().replace("make all", "make all SECRET"))
            if how == "by hand":
                file(folders[1]).unlink()
            else:
                getattr(two, how)(id)
            add(two.scoped(project=RIVAL), body)
            with suppress(subprocess.CalledProcessError):  # git may ask about a note
                pull(folders[puller], folders[1 - puller], rebase=rebase)
            memory = (one, two)[puller]
            seen = texts(memory.scoped(project=RIVAL).entries())
            assert seen == [body] or (kind == "note" and not seen and flaws(memory))
            assert any("SECRET" in path.read_text() for path in folders[puller].glob("**/*.md"))
            assert flaws(memory) or "SECRET" in memory.entries()[0].text


def test_what_is_typed_at_the_very_end_of_a_line_reads_as_it_looks(clones, tmp_path):
    lesson, path = clones[0].record("Build", "make all\nmake test"), tmp_path / "one/memory.md"
    path.write_text(re.sub("make all.*", r"\g<0> -j4", path.read_text()))
    assert clones[0].get(lesson.id).text == "make all -j4\nmake test"


def test_a_note_from_before_git_that_both_clones_change_keeps_both_forms(tmp_path):
    with Memory(write(tmp_path / "one", {"_user/review-day.md": NOTE})) as one:
        [old] = one.entries()
        one.save("Likes tea.")
        with Memory(clone(tmp_path / "one", tmp_path / "two")) as two:
            two.update(old.id, text="By a call.")
        write(tmp_path / "one", {"_user/review-day.md": NOTE.replace(old.text, "By hand.")})
        pull(tmp_path / "one", tmp_path / "two")
        assert sorted(texts(one.entries("note"))) == ["By a call.", "By hand."]


@pytest.mark.parametrize("kind", ["fact", "lesson"])
@pytest.mark.parametrize("removal", ["forget", "erase", "update and forget", "erase_user"])
def test_what_one_clone_removes_goes_though_the_other_adds_beside_it(
    clones, tmp_path, kind, removal
):
    one, two = clones
    last = two.search("gin" if kind == "fact" else "Shared")[0]
    if removal == "update and forget":
        two.update(last.id, text="Changed.")
    two.erase_user() if removal == "erase_user" else getattr(two, removal.split()[-1])(last.id)
    added = one.save("Likes rum.") if kind == "fact" else one.record("Own", "Only one's.", ["k"])
    if removal == "erase_user":  # git asks about a file that one clone deleted
        with suppress(subprocess.CalledProcessError):
            pull(tmp_path / "one", tmp_path / "two")
    held = texts(merged(clones, tmp_path))
    assert added.text in held and last.text not in held


def test_a_restored_fact_returns_to_both_clones(clones, tmp_path):
    one, two = clones
    one.log("s", [user("I like gin.")])
    gin = two.forget(two.search("gin")[0].id)
    one.save("Likes rum.")
    merged(clones, tmp_path)
    assert one.search("gin") == []
    two.restore(gin.id)
    assert gin.text in texts(merged(clones, tmp_path))
    assert len(one.search("gin")) == 2


def test_a_change_outlives_the_other_clones_removal(clones, tmp_path):
    one, two = clones
    one.update(two.forget(two.search("gin")[0].id).id, text="Likes sloe gin.")
    pull(tmp_path / "one", tmp_path / "two")
    assert texts(one.search("gin")) == ["Likes sloe gin."]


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


@pytest.mark.parametrize("kind", ["fact", "lesson"])
@pytest.mark.parametrize("edited", [False, True])
def test_an_update_replaces_an_entry_of_0_1_unless_the_other_clone_edited_it(
    tmp_path, kind, edited
):
    when = "2026-10-14T08:30:00.000Z"
    fact = '{{"id":"0000000{0}","content":"Likes {1}.","createdAt":"{2}"}}\n'
    lesson = "# Likes {1}. {{memory-{0}}}\n\nKeywords: k\nRecorded At: {2}\n\nBody.\n\n"
    name, form = ("memory.jsonl", fact) if kind == "fact" else ("memory.md", lesson)
    first, second = form.format(1, "tea", when), form.format(2, "ale", when)
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / name).write_text(first + second)
    with Memory(tmp_path / "one") as one:
        one.log("s", [user("Hello.")])
        other = clone(tmp_path / "one", tmp_path / "two") / name
        [tea] = one.entries(containing="tea")
        for drink in ("cola", "coffee"):
            field = {"text" if kind == "fact" else "title": f"Likes {drink}."}
            tea = one.update(tea.id, version=tea.version, **field)
        typed = first.replace("tea", "green tea") if edited else first
        other.write_text(typed + second.replace("ale", "stout"))
        pull(tmp_path / "one", tmp_path / "two")
        one.save("Keeps bees.")
        headings = {entry.heading for entry in one.entries()}
        assert flaws(one) or not edited
    assert "Likes coffee." in headings and "Likes tea." not in headings
    assert ("Likes green tea." in (tmp_path / "one" / name).read_text()) == edited
