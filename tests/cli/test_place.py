"""The options that choose a store, a user and a project."""

import pytest

from citemem import Memory


def texts(result):
    return sorted(entry["text"] for entry in result.json)


@pytest.fixture
def projects(memory, shop):
    memory.save("everywhere")
    for project in (shop, "example.com/ada/farm", "/code/blog", "example.com/bob/blog"):
        memory.scoped(project=project).save(project, scope="project")


def test_shared_options_work_before_or_after_the_command(citemem, tmp_path):
    options = ["--home", tmp_path / "other", "--user", "ada", "--project", "farm"]

    for cut in (0, 2, 4, 6):
        citemem(*options[:cut], "save", f"fact {cut}", *options[cut:])

    saved = Memory(tmp_path / "other", user="ada", project="farm").entries()
    assert [fact.project for fact in saved] == ["farm"] * 4


def test_the_project_is_the_repository_you_are_in(citemem, projects, shop, tmp_path, monkeypatch):
    (tmp_path / "shop" / "src").mkdir()
    monkeypatch.chdir("src")

    assert texts(citemem("list", "--json")) == ["everywhere", shop]
    assert [p["name"] for p in citemem("projects", "--json").json if p["current"]] == [shop]
    monkeypatch.chdir(tmp_path)
    assert texts(citemem("list", "--json", "--project", "./shop")) == ["everywhere", shop]


def test_a_project_is_found_by_the_end_of_its_name_if_that_is_unique(citemem, projects):
    assert "example.com/ada/farm" in texts(citemem("list", "--json", "--project", "farm"))
    assert "example.com/bob/blog" in texts(citemem("list", "--json", "--project", "bob/blog"))
    assert texts(citemem("list", "--json", "--project", "arm")) == ["everywhere"]

    unclear = citemem("list", "--project", "blog")
    assert unclear.status == 1 and "/code/blog, example.com/bob/blog" in unclear.err


def test_other_projects_are_hinted_at_and_can_all_be_seen(citemem, projects):
    assert "3 other projects" in citemem("search", "farm").err
    id = citemem("search", "farm", "--all-projects", "--json").json[0]["id"]

    assert "3 other projects" in citemem("show", id).err
    assert len(citemem("-A", "list").out.splitlines()) == 5


def test_a_name_that_two_projects_use_must_be_narrowed(citemem, folder):
    for project in ("farm", "blog"):
        (folder / project).mkdir(parents=True)
        (folder / project / "pm.md").write_text('<!-- dsh-memory: {"name": "pm"} -->\nUses pnpm')

    for command in (("show",), ("delete",), ("erase", "--yes")):
        result = citemem(*command, "pm", "-A")
        assert result.status == 1 and "blog, farm" in result.err
    assert len(citemem("list", "-A", "--json").json) == 2


def test_dsh_means_its_store_and_its_lessons_file(citemem, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))

    citemem("--dsh", "record", "Pin the locale", "Set LC_ALL.", "-k", "ci")
    citemem("save", "Keeps bees.", "--dsh", "--home", tmp_path / "second")

    assert "Pin the locale" in (tmp_path / "dsh" / "memory.md").read_text()
    assert "Keeps bees." in (tmp_path / "second" / "memory" / "memory.jsonl").read_text()


def test_named_users_are_hinted_at_when_nothing_is_found(citemem, memory):
    fact = memory.scoped(user="ada").save("Prefers pnpm.")

    assert "1 named user" in citemem("search", "pnpm").err
    assert "Forgot" in citemem("forget", fact.id, "--user", "ada").err
