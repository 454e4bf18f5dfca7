"""One repository stays one project, and two never become one. All with real git."""

import shutil
from contextlib import contextmanager
from itertools import count
from unittest import mock

import pytest

from citemem import Host, Memory, StoreError
from tests.core.test_scope import git
from tests.talk import texts, user

ACME, RIVAL = "https://github.com/acme/api.git", "git@github.com:rival/api.git"
_numbers = count()


def repository(folder, remote=None):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {next(_numbers)}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def clone(source, folder, remote):
    git(folder.parent, "clone", str(source), str(folder))
    git(folder, "remote", "set-url", "origin", remote)
    return folder


def remember(memory, directory, text="Deploys weekly."):
    memory.in_directory(directory).save(text, scope="project")


def known(memory, directory, **hints):
    return texts(memory.in_directory(directory, **hints).entries())


def test_a_new_remote_keeps_the_project_for_later_clones_too(memory, tmp_path):
    api = repository(tmp_path / "api", ACME)
    remember(memory, api)
    git(api, "remote", "set-url", "origin", "https://gitlab.com/acme/service")
    assert known(memory, api) == ["Deploys weekly."]
    later = clone(api, tmp_path / "later", "git@gitlab.com:acme/service.git")
    assert known(memory, later) == ["Deploys weekly."]
    git(api, "remote", "remove", "origin")
    assert known(memory, api) == ["Deploys weekly."]


def to_another_disk(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize("move", [shutil.move, to_another_disk])
def test_a_moved_repository_keeps_its_project_and_its_old_folder_does_not(memory, tmp_path, move):
    old, new = repository(tmp_path / "old"), tmp_path / "new"
    remember(memory, old)
    move(old, new)
    remember(memory, repository(old), "Is another.")
    assert known(memory, new) == ["Deploys weekly."]
    assert known(memory, old) == ["Is another."]


def test_a_repository_that_is_cloned_again_in_place_keeps_its_project(memory, tmp_path):
    api = repository(tmp_path / "api")
    remember(memory, api)
    shutil.move(api, tmp_path / "server")
    assert known(memory, clone(tmp_path / "server", api, ACME)) == ["Deploys weekly."]


def test_worktrees_and_submodules_are_part_of_the_project(memory, tmp_path):
    api, library = repository(tmp_path / "api", ACME), repository(tmp_path / "lib")
    remember(memory, api)
    git(api, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "vendor/lib")
    git(api, "commit", "-m", "Add lib")
    git(api, "worktree", "add", str(tree := tmp_path / "tree"))
    git(tree, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    git(api / "vendor/lib", "worktree", "add", str(tmp_path / "lib-tree"))
    for place in (api / "vendor/lib", tree, tree / "vendor/lib", tmp_path / "lib-tree"):
        assert known(memory, place) == ["Deploys weekly."]
    assert known(memory, library) == known(memory, repository(api / "unrelated")) == []
    shutil.rmtree(tree)
    assert known(memory, tree / "src") == ["Deploys weekly."]


def test_a_fork_and_a_copy_are_projects_of_their_own(memory, tmp_path):
    api, local = repository(tmp_path / "api", ACME), repository(tmp_path / "local")
    remember(memory, api)
    remember(memory, local)
    fork = clone(api, tmp_path / "fork", RIVAL)
    git(fork, "remote", "add", "upstream", ACME)
    assert known(memory, fork) == known(memory, shutil.copytree(local, tmp_path / "copy")) == []
    git(api, "remote", "rename", "origin", "upstream")
    git(api, "remote", "add", "origin", RIVAL)
    assert known(memory, api) == ["Deploys weekly."] and known(memory, fork) == []


@pytest.mark.parametrize("remotes", [(ACME, RIVAL), (None, None), (None, RIVAL)])
@pytest.mark.parametrize("by_path", [False, True])
def test_two_repositories_in_one_folder_are_two_projects(memory, tmp_path, remotes, by_path):
    (work := tmp_path / "work").mkdir()
    first = memory.scoped(project=str(work)) if by_path else memory.in_directory(work)
    first.log("s", [user("Hello")])
    for number, remote in enumerate(remotes):
        shutil.rmtree(work)
        assert known(memory, repository(work, remote)) == []
        remember(memory, work, f"Is number {number}.")
        assert known(memory, work) == [f"Is number {number}."]
    shutil.rmtree(work / ".git")
    assert known(memory, work) == []


def test_a_checkout_that_is_reset_to_another_repository_is_another_project(memory, tmp_path):
    api, other = repository(tmp_path / "api", ACME), repository(tmp_path / "other")
    remember(memory, api)
    git(api, "remote", "set-url", "origin", RIVAL)
    git(api, "fetch", str(other), "HEAD")
    git(api, "reset", "--hard", "FETCH_HEAD")
    assert memory.in_directory(api).project == "github.com/rival/api"


def test_a_folder_that_becomes_a_repository_keeps_its_project(memory, tmp_path):
    (idea := tmp_path / "idea").mkdir()
    remember(memory, idea)
    assert known(memory, repository(idea, ACME)) == ["Deploys weekly."]
    assert known(memory, clone(idea, tmp_path / "clone", ACME)) == ["Deploys weekly."]


def test_a_folder_that_is_gone_is_known_by_its_remote(memory, tmp_path):
    remember(memory, repository(tmp_path / "api", ACME))
    assert known(memory, "/gone/api", remote="git@github.com:acme/api") == ["Deploys weekly."]
    assert known(memory, tmp_path / "api", remote=RIVAL) == []
    assert memory.in_directory(r"C:\work\api").project == r"C:\work\api"


def test_looking_writes_neither_a_store_nor_to_the_repository(folder, tmp_path):
    api = repository(tmp_path / "api", ACME)
    before = {path: path.stat().st_mtime_ns for path in api.rglob("*")}
    with Memory(folder) as memory:
        project = memory.in_directory(api).project
        assert not folder.exists()
        memory.scoped(project=project).save("Deploys weekly.", scope="project")
    assert before == {path: path.stat().st_mtime_ns for path in api.rglob("*")}
    git(api, "remote", "set-url", "origin", "https://example.com/new")
    with Memory(folder) as memory:
        assert known(memory, api) == ["Deploys weekly."]


@contextmanager
def outage(memory):
    store, failing = type(memory._store.backend), mock.Mock(side_effect=StoreError("down"))
    with mock.patch.multiple(store, read=failing, write=failing):
        yield


@pytest.mark.parametrize("change", ["renamed", "reused", "reused in the outage"])
def test_messages_that_wait_for_the_store_reach_the_right_project(memory, tmp_path, change):
    api, host = repository(tmp_path / "api"), Host(memory)
    remember(memory, api)
    if change == "reused":
        shutil.rmtree(api)
        remember(memory, repository(api), "Is another.")
    else:
        memory.rename_project(str(api), "shop")
    own = memory.in_directory(api)
    assert own.project != str(api)
    with outage(memory):
        talk = host.conversation("s", directory=api)
        talk.log([user("Waits for the store")])
        pinned = talk.pinned()
    if change == "reused in the outage":
        shutil.rmtree(api)
        repository(api)
    else:
        assert host.resume(pinned).memory.project == own.project
    assert own.entries()[0].text in talk.prompt().system
    assert not talk.call("memory", {"action": "list"}).failed
    host.flush()
    assert [(m.text, m.project) for m in memory.all_projects().messages("s")] == [
        ("Waits for the store", own.project)
    ]
