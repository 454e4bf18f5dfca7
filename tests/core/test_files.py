"""The files as other programs wrote them and as people edit them."""

import json
import os
import shutil
import stat
import subprocess
import time

import pytest

from citemem import InvalidInput, Memory, Message, StoreError
from citemem.clock import EPOCH
from tests.core import older
from tests.talk import holding, note, proposing, texts, user

FACT = (
    '{"id":"5e1f00d2","content":"Writes in Vim.","tags":["env","editor"],'
    '"createdAt":"2026-10-14T08:30:00.000Z","updatedAt":"2026-10-14T08:30:00.000Z"}\n'
)
LESSON = """# Warm the cache first {memory-3}

Keywords: cache, builds
Recorded At: 2026-10-14T08:30:00.000Z
Outcome: success

## Lesson
Run one build before timing.
"""
NOTE = (
    '<!-- dsh-memory: {"name":"review-day","description":"Reviews are on Mondays","type":"project",'
    '"citations":[{"sessionId":"s-1","start":2,"end":9}],"createdAt":1790000000000,'
    '"updatedAt":1790000000000,"rev":2} -->\n\nThe team reviews on Mondays.\n'
)
CLEAN = {"memory.jsonl": FACT, "memory.md": LESSON, "shop/review-day.md": NOTE}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def read(folder, **options):
    with Memory(folder, project="shop", **options) as memory:
        return sorted(memory.entries(), key=str), [
            str(p) for p in memory.problems() if "permission" not in p.what
        ]


def test_the_three_older_stores_open_in_place(tmp_path):
    block = LESSON.replace("Warm", "Drop")
    files = {**CLEAN, "memory.md": "", "../memory.md": LESSON, "ops_memory.md": block}
    folder = write(tmp_path / "memory", files)
    with Memory(folder, project="shop", lessons_file="../memory.md") as memory:
        assert memory.get("5e1f00d2").tags == ["env", "editor"]
        assert memory.get("memory-3").text == "## Lesson\nRun one build before timing."
        assert memory.get("ops:memory-3").title == "Drop the cache first"
        assert "review-day — Reviews are on Mondays" in memory.prompt().profile
        assert "gone" in str(memory.expand("review-day"))
        assert memory.record("Next", "Body.", ["k"]).id == "memory-4"
        memory.update("ops:memory-3", text="Changed.")
    assert list(older.lessons((tmp_path / "memory.md").read_text())) == ["memory-3", "memory-4"]
    assert list(older.lessons((folder / "ops_memory.md").read_text())) == ["memory-3"]
    assert "memory-4" in [entry.id for entry in read(folder)[0]]


def test_what_we_write_has_the_older_shapes(folder):
    with Memory(folder, project="shop") as memory:
        memory.log("s", [user("We deploy A --> B")])
        memory.save("Likes tea.", session="s")
        memory.distill(
            proposing(note("We deploy A --> B", "deploy A", type="project", name="deploy"))
        )
    fact = json.loads((folder / "memory.jsonl").read_text())
    assert list(fact)[:5] == ["id", "content", "tags", "createdAt", "updatedAt"]
    header, body = (folder / "shop/deploy.md").read_text().split("-->", 1)
    header = json.loads(header.removeprefix("<!-- dsh-memory: "))
    assert (header["description"], header["rev"]) == ("We deploy A --> B", 1)
    assert body == "\n\nWe deploy A --> B\n"
    assert isinstance(header["createdAt"], int) and header["citations"][0]["sessionId"] == "s"


def test_an_older_citation_expands_from_the_hosts_log_with_secrets_masked(folder):
    def host_log(citation):
        return [Message(citation.session, citation.start, "user", "password: 'swordfish'", EPOCH)]

    with Memory(write(folder, CLEAN), project="shop", host_log=host_log) as memory:
        assert texts(memory.expand("review-day")) == ["password: '[REDACTED]'"]


def test_an_older_folder_goes_to_the_first_project_of_its_name(folder):
    write(folder, {**CLEAN, "_user/review-day.md": NOTE.replace("Mondays", "Fridays")})
    with Memory(folder) as memory:
        first, second = (memory.scoped(project=f"example.com/{who}/shop") for who in ("ada", "bob"))
        assert "Mondays" in first.get("review-day").text
        assert "Fridays" not in first.prompt().profile
        second.save("Bob's shop.", scope="project")
    with Memory(folder, project="example.com/bob/shop") as memory:
        assert "Fridays" in memory.get("review-day").text
        assert "Bob's shop." not in texts(memory.scoped(project=first.project).entries())


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"\n\n{text}\n \n",
        lambda text: text.rstrip(),
        lambda text: text.replace("first {memory-3}", "{memory-3} first"),
        lambda text: text if text[0] == "{" else f"# What my agent knows\n\n{text}",
        lambda text: text.replace("Keywords:", "keywords：").replace(
            "cache, builds", "Cache，builds"
        ),
        lambda text: text.replace("Keywords: cache, builds\n", "").replace(
            "Outcome: success", "OUTCOME: Success\n\n**Keywords:** cache, builds"
        ),
        lambda text: text.replace("2026-10-14T08:30:00.000Z", "14 Oct 2026 08:30 UTC"),
        lambda text: text.replace("2026-10-14T08:30:00.000Z", "2026年10月14日 16:30 +08:00"),
        lambda text: text.replace('["env","editor"]', '"env, editor"'),
        lambda text: text.replace('","', '",\n  "') if text[0] == "<" else text + text,
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, save):
    clean = read(write(tmp_path / "clean", CLEAN))
    assert len(clean[0]) == 3
    assert (
        read(write(tmp_path / "saved", {name: save(text) for name, text in CLEAN.items()})) == clean
    )


def test_entries_typed_without_an_id_or_header_are_picked_up(folder):
    typed = {
        "memory.jsonl": '{"content": "Likes tea."}\n{"id": "unknown", "content": "Likes rain."}',
        "memory.md": "# Tag releases\nKeywords: git\n\n```\n# a comment\ngit tag v1\n```\n",
        "_user/Coffee order.md": "# Flat white\n\nNo sugar.\n",
    }
    with Memory(write(folder, typed)) as memory:
        found = {entry.heading: entry for entry in memory.entries()}
        assert found["Flat white"].id == "Coffee order"
        assert found["Tag releases"].text == "```\n# a comment\ngit tag v1\n```"
        memory.forget(found["Likes tea."].id)
        memory.update(found["Tag releases"].id, title="Tag every release")
        memory.reindex()
        assert memory.get(found["Likes rain."].id) == found["Likes rain."]
        assert memory.get(found["Tag releases"].id).title == "Tag every release"
        assert len(memory.entries()) == 3


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("memory.jsonl", FACT + "{oops\n", "memory.jsonl:2: not valid JSON"),
        ("memory.jsonl", FACT + '{"content": " "}\n', ':2: a fact needs "content"'),
        ("memory.jsonl", FACT + FACT.replace("Vim", "Emacs"), ":2: the id 5e1f00d2 is used twice"),
        (
            "memory.jsonl",
            FACT.replace('"tags"', '"rev":"n/a","tags"'),
            "rev must be a whole number",
        ),
        ("memory.jsonl", "<<<<<<< HEAD\n" + FACT, ":1: a git conflict marker"),
        ("memory.jsonl", FACT.replace("2026-10-14T08:30:00.000Z", "03/04/2026"), "ambiguous"),
        ("memory.md", LESSON + "\n# Typed\n\nSome advice.\n", "memory.md:10: a heading with no"),
        ("memory.md", LESSON + "\n## Typed\nKeywords: a\n", "another lesson needs a '# Title'"),
        ("memory.md", LESSON + LESSON.replace("3", "8").replace("success", "yay"), "outcome 'yay'"),
        ("memory.md", "Some advice.\n" + LESSON, "memory.md:1: text that is in no lesson"),
        ("memory.md", LESSON + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "git conflict marker"),
        ("shop/other.md", NOTE.replace('"rev":2', "oops"), "other.md:1: not valid JSON"),
        ("shop/other.md", "No header.", "no '<!-- dsh-memory"),
    ],
)
def test_what_cannot_be_read_is_named_and_kept_through_a_rewrite(folder, name, text, cause, caplog):
    entries, problems = read(write(folder, {**CLEAN, name: text}))
    assert {"5e1f00d2", "memory-3", "review-day"} <= {entry.id for entry in entries}
    assert cause in problems[0] and cause in caplog.text
    with Memory(folder) as memory:
        for entry in (memory.save("New."), memory.record("New", "Body.", ["k"])):
            memory.update(entry.id, text="Changed.")
    assert (folder / name).read_text().startswith(text)


def test_unknown_fields_survive_updates_and_restoring(folder):
    write(folder, {"memory.jsonl": FACT.replace('"tags"', '"colour":{"r":1},"tags"')})
    write(
        folder, {"shop/n.md": "# Title\n" + NOTE.replace('"end":9}]', '"end":9,"x":1}],"by":"me"')}
    )
    with Memory(folder, project="shop") as memory:
        memory.update("review-day", text="Changed.")
        memory.forget("5e1f00d2")
        memory.update(memory.restore("5e1f00d2").id, text="Changed.")
    assert '"colour":{"r":1}' in (folder / "memory.jsonl").read_text()
    text = (folder / "shop/n.md").read_text()
    assert text.startswith("# Title\n") and '"x":1' in text and '"by":"me"' in text


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_cannot_be_decoded_is_named_and_never_overwritten(folder, encoding):
    files = {name: text.replace("Vim", "café").replace("Run", "café").encode(encoding)
             for name, text in list(CLEAN.items())[:2]}  # fmt: skip
    entries, problems = read(write(folder, files))
    assert (
        entries == [] and all("not UTF-8" in problem for problem in problems) and len(problems) == 2
    )
    with Memory(folder) as memory:
        with pytest.raises(StoreError, match=r"memory\.jsonl"):
            memory.save("New.")
        with pytest.raises(StoreError, match=r"memory\.md"):
            memory.record("New", "Body.", ["k"])
    assert {name: (folder / name).read_bytes() for name in files} == files


def test_outside_edits_show_on_the_next_call(folder):
    with Memory(write(folder, CLEAN), project="shop") as memory:
        for old, new in [("tea", "ale"), ("ale", "gin"), ("gin", "rum")]:
            memory.save("Drinks tea.") if old == "tea" else None
            path = folder / "memory.jsonl"
            path.write_text(path.read_text().replace(f"Drinks {old}", f"Drinks {new}"))
            assert f"Drinks {new}." in memory.prompt().profile
        (folder / "shop/review-day.md").unlink()
        assert memory.search("Mondays") == []
        write(folder, {"blog/n.md": NOTE})
        assert len(memory.scoped(project="blog").search("Mondays")) == 1
        shutil.rmtree(folder / "blog")
        (folder / "memory.md").write_text("")
        assert memory.projects() == []
        assert memory.record("Next", "Body.", ["k"]).id == "memory-4"


def test_in_a_large_folder_only_finding_words_edited_in_place_may_take_a_second(folder):
    write(folder, {f"_user/{n}.md": f"Note {n}" for n in range(250)})
    with Memory(folder) as memory, Memory(folder) as other:
        assert len(memory.entries()) == len(memory.entries()) == 250
        (folder / "_user/0.md").unlink()
        assert len(memory.entries()) == 249
        other.update("1", text="By another process")
        assert memory.get("1").text == "By another process"
        (folder / "_user/2.md").write_text("# Title\nEdited")
        assert memory.update("2", description="Kept").text == "# Title\nEdited"
        memory.entries()
        (folder / "_user/3.md").write_text("Edited")
        assert memory.get("3").text == "Edited"
        (folder / "_user/4.md").write_text("Bees")
        time.sleep(1)
        assert texts(memory.search("bees")) == ["Bees"]


def test_an_edit_that_lands_during_our_rewrite_is_not_lost(folder, monkeypatch):
    with Memory(write(folder, CLEAN)) as memory:
        memory.save("Sets up the store.")
        fsync, edits = os.fsync, ['{"content": "Typed just then."}\n']

        def editor_saves_meanwhile(descriptor):
            if edits and (folder / "memory.jsonl.citemem-tmp").exists():
                with open(folder / "memory.jsonl", "a") as file:
                    file.write(edits.pop())
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", editor_saves_meanwhile)
        memory.update("5e1f00d2", text="Writes in Helix.")
        assert {"Typed just then.", "Writes in Helix."} <= set(texts(memory.entries()))
        assert len(memory.history("5e1f00d2")) == 2


def test_a_read_creates_nothing_and_sees_a_store_once_it_exists(folder):
    with Memory(folder, user="ada") as memory:
        assert memory.search("tea") == memory.users() == memory.problems() == memory.passes() == []
        assert not folder.exists()
        with Memory(folder, user="ada") as other:
            other.log("s", [user("tea")])
        assert holding(memory, "tea") == ["tea"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_files_are_owner_only_and_git_sees_only_the_owners_entries(folder):
    with Memory(folder, project="shop") as memory:
        for view in (memory, memory.scoped(user="ada")):
            view.log("s", [user("I always use pnpm")])
            view.update(view.save("Old.", session="s", scope="project").id, text="New.")
            view.record("Title", "Body.", ["k"])
            view.distill(proposing(note("I always use pnpm", "always use pnpm", name="pnpm")))
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}
        assert modes == {0o600, 0o700}
        (folder / "memory.md").chmod(0o644)
        assert ["permission" in problem.what for problem in memory.problems()] == [True]
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    seen = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=folder, text=True
    )
    assert seen.split() == [
        ".editorconfig",
        *(".gitattributes", ".gitignore", "_user/pnpm.md", "citemem.toml", "memory.md"),
        *("shop/.gitattributes", "shop/_project.json", "shop/memory.jsonl"),
    ]


def test_settings_come_from_the_store_unless_given(folder):
    write(
        folder, {"citemem.toml": '\ufeff# Mine\r\nformat = 1\r\nmax_bytes = 99\r\nkinds = ["fact"]'}
    )
    settings = Memory(folder, max_bytes=7).settings
    assert (settings.max_bytes, settings.kinds) == (7, ("fact",))
    with pytest.raises(InvalidInput, match="no setting 'max_byte'"):
        Memory(folder, max_byte=7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2\nnew = 1", "Upgrade"),
        ("max_bytes = ", "TOML"),
        ("max_bytes = -1", "at least 0"),
    ],
)
def test_a_later_format_or_bad_settings_are_refused_untouched(folder, text, cause):
    write(folder, {"citemem.toml": text})
    with pytest.raises((StoreError, InvalidInput), match=f"citemem.toml.*{cause}"):
        Memory(folder)
    assert [path.name for path in folder.iterdir()] == ["citemem.toml"]
