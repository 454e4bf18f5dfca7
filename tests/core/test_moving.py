"""Merging and renaming projects."""

import os
import shutil
from contextlib import suppress
from itertools import count
from unittest import mock

import pytest

from citemem import InvalidInput, Memory, Moved, NotFound
from tests.core.test_projects import ACME, known, remember, repository
from tests.talk import holding, note, proposing, texts, user


def fill(memory, project, tool):
    view = memory.scoped(project=project)
    view.log(tool, [user(said := f"We always install with {tool} here")])
    view.distill(proposing(note(said, said, name="installs", type="project")))
    view.record(f"Cache {tool}", "Body.", session=tool, scope="project")
    view.log("both", [user(f"The {tool} team meets on Fridays")])
    fact = view.save(f"The {tool} team meets.", session="both", scope="project")
    view.update(fact.id, tags=["team"])
    return view, fact


def test_a_merge_moves_entries_messages_history_and_passes(memory):
    (old, fact), (new, _) = fill(memory, "old", "pnpm"), fill(memory, "new", "bun")
    before = {entry.identity: entry.text for entry in memory.all_projects().entries()}
    assert memory.merge_projects("old", "new") == Moved(3, 2)
    for _ in range(2):
        assert memory.projects() == ["new"]
        assert old.search("pnpm") == old.entries() == old.passes() == memory.search("pnpm") == []
        assert {entry.identity: entry.text for entry in new.entries()} == before
        assert "bun" in new.get("installs").text and "pnpm" in new.get("installs-2").text
        assert texts(new.expand("installs-2")) == ["We always install with pnpm here"]
        assert len(new.history(fact.id)) == len(new.messages("both")) == len(new.passes()) == 2
        assert memory.problems() == []
        memory.reindex()
    assert [each.session for each in new.distill(proposing())] == ["both"]


def test_what_was_forgotten_stays_so_and_is_restored_to_the_new_project(memory):
    old, _ = fill(memory, "old", "pnpm")
    old.forget("installs")
    memory.rename_project("old", "new")
    new = memory.scoped(project="new")
    new.log("later", [{"role": "assistant", "content": "We always install with pnpm here."}])
    assert holding(new, "install") == old.forgotten() == []
    assert new.restore("installs").project == "new"
    assert len(holding(new, "install")) == 3
    new.erase("installs")
    assert holding(new, "install") == []


def test_repositories_and_gone_folders_follow(memory, tmp_path):
    api = repository(tmp_path / "api", ACME)
    remember(memory, api)
    remember(memory, "/gone/api", "Was imported.")
    memory.merge_projects("/gone/api", "github.com/acme/api")
    memory.rename_project("github.com/acme/api", "api")
    clone = repository(tmp_path / "clone", ACME)
    assert {memory.in_directory(each).project for each in (api, clone, "/gone/api")} == {"api"}
    assert sorted(known(memory, clone)) == ["Deploys weekly.", "Was imported."]


def test_a_fact_that_both_projects_have_is_one_with_the_evidence_of_both(memory):
    for name in ("old", "new"):
        view = memory.scoped(project=name)
        view.log(name, [user(f"We deploy weekly, says {name}")])
        view.save("Deploys weekly.", tags=[name], session=name, scope="project")
    memory.merge_projects("old", "new")
    [fact] = memory.all_projects().entries()
    assert (fact.project, fact.tags, len(view.expand(fact.id))) == ("new", ["new", "old"], 2)
    assert memory.all_projects().forgotten() == memory.problems() == []
    view.erase(fact.id)
    assert holding(memory.all_projects(), "weekly") == []


def test_a_project_that_has_moved_leaves_no_folder(folder):
    with Memory(folder) as memory:
        fill(memory, "old", "pnpm")
        memory.rename_project("old", "new")
        assert [path.parent.name for path in folder.glob("*/_project.json")] == ["new"]
        assert not (folder / "old").exists() and memory.problems() == []


def test_a_wrong_name_moves_nothing(memory):
    for name in ("a", "b"):
        memory.scoped(project=name).save(f"Is {name}.", scope="project")
    with pytest.raises(InvalidInput, match="Merge the two"):
        memory.rename_project("a", "b")
    with pytest.raises(InvalidInput, match="nothing to move"):
        memory.merge_projects("a", "a")
    with pytest.raises(NotFound):
        memory.scoped(user="bob").merge_projects("a", "b")
    assert memory.projects() == ["a", "b"]


def test_a_merge_that_is_cut_short_at_any_point_is_finished_by_running_it_again(folder, tmp_path):
    with Memory(folder) as memory:
        fill(memory, "old", "pnpm")
        fill(memory, "new", "bun")
        before = sorted(texts(memory.all_projects().search("pnpm bun team cache", 99)))
    for steps in count():
        left, rename = iter(range(steps)), os.replace

        def dying(source, target, left=left, rename=rename):
            if next(left, None) is None:
                raise KeyboardInterrupt
            rename(source, target)

        with Memory(shutil.copytree(folder, tmp_path / str(steps))) as memory:
            memory.reindex()
            with mock.patch("os.replace", dying), suppress(KeyboardInterrupt):
                memory.merge_projects("old", "new")
                break
            with suppress(NotFound):
                memory.merge_projects("old", "new")
            new = memory.scoped(project="new")
            assert sorted(texts(new.search("pnpm bun team cache", 99))) == before, steps
            assert memory.projects() == ["new"] and len(new.passes()) == 2
            assert [each.session for each in new.distill(proposing())] == ["both"], steps
    assert steps > 5
