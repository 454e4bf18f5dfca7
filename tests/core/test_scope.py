import subprocess

import pytest

from citemem import Host, InvalidInput, Memory, NotFound, ScopeError
from tests.talk import note, proposing, texts, user

AWKWARD = ["../x", "_users", "_user", "CON", "nul.txt", "Ada", "ada", "ada.", "é", "e\u0301", "%",
           "a/b", "a\\b", "b", "..", "memory.md", "x" * 900, " a", "\0", "中文"]  # fmt: skip


def test_users_share_nothing(memory):
    ines = memory.scoped(user="ines-k")
    ines.log("s", [user("I keep bees")])
    fact = ines.save("Keeps bees", session="s")
    ines.record("Smoke the bees", "Gently.", ["bees"])
    for other in (
        memory,
        *(memory.scoped(user=name) for name in ("ines_k", "ines", "%", "Ines-K")),
    ):
        assert other.search("bees") == other.entries() == other.sessions() == []
        assert other.prompt("bees").profile == ""
        for read in (other.get, other.expand, other.history, other.forget, other.erase):
            with pytest.raises(NotFound):
                read(fact.id)
    assert memory.users() == ["ines-k"]
    assert memory.record("Own", "Body.", ["k"]).id == "memory-1"


def test_a_project_sees_its_own_and_what_is_user_wide(memory):
    shop, blog = memory.scoped(project="shop"), memory.scoped(project="blog")
    shop.log("s", [user("deploy the shop")])
    blog.log("s", [user("deploy the blog")])
    shop.save("Shop deploys weekly.", scope="project")
    lesson = shop.record("Shop deploy", "Body.", ["deploy"], scope="project")
    shop.save("Deploys at dawn.")
    assert sorted(texts(blog.search("deploy"))) == ["Deploys at dawn.", "deploy the blog"]
    assert texts(memory.search("deploy")) == ["Deploys at dawn."]
    assert len(shop.search("deploy")) == 4
    assert texts(blog.messages("s")) == ["deploy the blog"]
    assert "weekly" in shop.prompt().profile and "weekly" not in blog.prompt().profile
    assert memory.projects() == ["blog", "shop"]
    for read in (blog.get, blog.history, blog.erase):
        with pytest.raises(NotFound):
            read(lesson.id)
    with pytest.raises(InvalidInput, match="no current project"):
        memory.save("Lost.", scope="project")


def test_any_name_stays_distinct(memory):
    for number, name in enumerate(AWKWARD):
        memory.scoped(user=name).save(f"User {number}")
        memory.scoped(project=name).save(f"Project {number}", scope="project")
        memory.log(name, [user(f"Session {number}")])
    memory.reindex()
    for number, name in enumerate(AWKWARD):
        assert texts(memory.scoped(user=name).entries()) == [f"User {number}"]
        assert texts(memory.scoped(project=name).entries()) == [f"Project {number}"]
        assert texts(memory.messages(name)) == [f"Session {number}"]
    assert memory.users() == sorted(AWKWARD)


def test_any_name_stays_inside_the_store_even_where_case_is_ignored(folder):
    with Memory(folder) as memory:
        for name in AWKWARD:
            view = memory.scoped(user=name, project=name)
            view.log(name, [user("I always use pnpm")])
            memory.scoped(project=name).save("Here.", scope="project")
            view.distill(proposing(note("Prefers pnpm", "I always use pnpm", name=name)))
    assert [path.name for path in folder.parent.iterdir()] == ["store"]
    paths = [path.relative_to(folder) for path in folder.rglob("*")]
    assert len({str(path).casefold() for path in paths}) == len(paths)
    assert not any(path.name.split(".")[0].lower() in ("con", "nul") for path in paths)


@pytest.mark.parametrize("name", [None, "", "  ", True])
def test_a_missing_user_is_an_error_and_never_the_owner(memory, name):
    with pytest.raises(ScopeError):
        memory.scoped(user=name)


def test_a_run_must_say_whose_memory_it_is(folder):
    with pytest.raises(ScopeError, match="user_id"):
        Host(Memory(folder)).conversation("s")
    with pytest.raises(ScopeError, match="bob"):
        Host(Memory(folder, user="ada")).conversation("s", user="bob")
    assert Host(Memory(folder)).conversation("s", user=42).memory.user == "42"
    assert Host(Memory(folder, user="ada")).conversation("s").memory.user == "ada"
    assert Host(Memory(folder, single_user=True)).conversation("s").memory.user is None


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def test_subfolders_worktrees_and_clones_are_one_project(tmp_path, folder):
    main = repository(tmp_path / "a/shop", "git@Example.com:ada/shop.git")
    clone = repository(tmp_path / "b/copy", "https://ada:secret@example.com/ada/shop")
    namesake = repository(tmp_path / "c/shop", "https://example.com/bob/shop.git")
    git(main, "worktree", "add", str(tmp_path / "tree"))
    (main / "web").mkdir()
    with Memory(folder) as memory:
        places = (main, main / "web", tmp_path / "tree", clone)
        assert {memory.in_directory(place).project for place in places} == {"example.com/ada/shop"}
        assert memory.in_directory(namesake).project == "example.com/bob/shop"


def test_a_repository_keeps_its_memories_when_it_gains_a_remote(tmp_path, folder):
    shop = repository(tmp_path / "shop")
    with Memory(folder) as memory:
        memory.in_directory(shop).save("Deploys weekly.", scope="project")
    git(shop, "remote", "add", "origin", "https://example.com/ada/shop")
    with Memory(folder) as memory:
        assert texts(memory.in_directory(shop).entries()) == ["Deploys weekly."]
