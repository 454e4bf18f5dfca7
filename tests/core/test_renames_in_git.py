"""A rename, a merge or a new remote in one clone of a store reaches the others."""

import pytest

from citemem import Memory
from tests.core import test_projects
from tests.core.test_git import clone, flaws, pull
from tests.core.test_projects import ACME, RIVAL, known, remember, repository
from tests.core.test_scope import git
from tests.talk import texts, user

ACME_NAME, RIVAL_NAME = "github.com/acme/api", "github.com/rival/api"


@pytest.fixture
def machines(tmp_path):
    """Two, each with a clone of the store, and a checkout of each repository, with a session."""
    with Memory(tmp_path / "one") as one:
        for name, remote in (("acme", ACME), ("rival", RIVAL)):
            remember(one, repository(tmp_path / f"{name}-1", remote), f"Is {name}.")
        with Memory(clone(tmp_path / "one", tmp_path / "two")) as two:
            for name, remote in (("acme", ACME), ("rival", RIVAL)):
                own = test_projects.clone(tmp_path / f"{name}-1", tmp_path / f"{name}-2", remote)
                two.in_directory(own).log(name, [user(f"Said in {name}")])
            yield one, two


@pytest.mark.parametrize("new", ["shop", RIVAL_NAME])
def test_the_other_clone_follows_with_its_messages_and_new_entries(machines, tmp_path, new):
    one, two = machines
    one.merge_projects(ACME_NAME, new)
    remember(two, tmp_path / "acme-2", "Came meanwhile.")
    pull(tmp_path / "two", tmp_path / "one")
    assert two.browsing().in_directory(tmp_path / "acme-2").project == new
    view = two.in_directory(tmp_path / "acme-2")
    assert view.project == new and texts(view.messages("acme")) == ["Said in acme"]
    pull(tmp_path / "one", tmp_path / "two")
    for each in machines:
        assert {"Is acme.", "Came meanwhile."} <= set(known(each, tmp_path / "acme-1"))
        assert ACME_NAME not in each.projects() and flaws(each) == []


def test_projects_that_swap_names_stay_apart(machines, tmp_path):
    one, two = machines
    one.rename_project(ACME_NAME, "old")
    one.rename_project(RIVAL_NAME, ACME_NAME)
    pull(tmp_path / "two", tmp_path / "one")
    with Memory(clone(tmp_path / "one", tmp_path / "three")) as three:
        for name in ("acme", "rival"):
            for each in (two.browsing(), two, three):
                assert known(each, tmp_path / f"{name}-2") == [f"Is {name}."]
            seen = two.in_directory(tmp_path / f"{name}-2").search("said", kinds=["message"])
            assert texts(seen) == [f"Said in {name}"]


def test_a_new_remote_is_known_in_every_clone(machines, tmp_path):
    one, two = machines
    moved = "https://example.com/acme/shop.git"
    git(tmp_path / "acme-1", "remote", "set-url", "origin", moved)
    assert known(one, tmp_path / "acme-1") == ["Is acme."]
    fresh = test_projects.clone(tmp_path / "acme-1", tmp_path / "fresh", moved)
    remember(two, fresh, "Came before the pull.")
    pull(tmp_path / "two", tmp_path / "one")
    assert sorted(known(two, fresh)) == ["Came before the pull.", "Is acme."]
    with Memory(clone(tmp_path / "one", tmp_path / "three")) as three:
        assert known(three, fresh) == ["Is acme."]


def test_a_name_that_is_used_again_is_left_alone_in_a_new_clone(machines, tmp_path):
    one, _ = machines
    one.rename_project(ACME_NAME, "shop")
    one.scoped(project=ACME_NAME).save("Is new.", scope="project")
    with Memory(clone(tmp_path / "one", tmp_path / "three")) as three:
        assert known(three, tmp_path / "acme-2") == ["Is acme."]
