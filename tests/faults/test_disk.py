import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from citemem import Memory
from tests.faults.test_processes import posix, python
from tests.talk import files_holding, holding, texts, user


def fill(home):
    with Memory(home) as memory:
        memory.log("s", [user(f"Chatter number {n} about bees") for n in range(200)])
        memory.forget(memory.save("Is forgotten.", session="s").id)
        memory.log("s", [user("I drink tea")])
        memory.save("Likes tea.", session="s")
        memory.record("Steep tea briefly", "Three minutes.", ["tea"])
        return observed(memory)


def observed(memory):
    return (
        memory.entries(),
        memory.search("tea bees 199", 20),
        memory.prompt("drink tea"),
        memory.sessions(),
    )


@pytest.mark.parametrize(
    "name", ["memory.jsonl", "_sessions/s.jsonl", "_history.jsonl", "_state/ties.jsonl"]
)
def test_a_torn_last_line_does_not_swallow_the_next(folder, name):
    fill(folder)
    torn = '{"content": "长'.encode()[:-1]
    with open(folder / name, "ab") as file:
        file.write(torn)
    with Memory(folder) as memory:
        memory.log("s", [user("I also like rain")])
        fact = memory.save("Likes rain.", session="s")
        memory.forget(memory.update(fact.id, text="Loves rain.").id)
        memory.reindex()
        assert holding(memory, "rain") == [] and "Likes tea." in texts(memory.entries())
        assert texts(memory.expand(memory.restore(fact.id).id)) == ["I also like rain"]
        assert [name in problem.where.replace(os.sep, "/") for problem in memory.problems()] == [
            True
        ]
    assert torn in (folder / name).read_bytes()


def scribble(path):
    data, chance = bytearray(path.read_bytes()), random.Random(1)
    data[4096:] = chance.randbytes(len(data) - 4096)
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: shutil.rmtree(index.parent),
        lambda index: index.unlink(),
        lambda index: index.write_bytes(b""),
        lambda index: index.write_bytes(b"not a database" * 999),
        lambda index: index.write_bytes(index.read_bytes()[:9000]),
        scribble,
    ],
)
@pytest.mark.parametrize("first", ["read", "write"])
def test_a_deleted_or_corrupt_index_changes_no_behaviour(folder, damage, first):
    before = fill(folder)
    damage(next((folder / "_index").glob("*.sqlite3")))
    with Memory(folder) as memory:
        if first == "write":
            memory.erase(memory.save("Passes through.").id)
        assert observed(memory) == before


@posix
def test_the_index_can_be_deleted_under_an_open_store(folder):
    before = fill(folder)
    with Memory(folder) as memory, Memory(folder) as other:
        assert observed(memory) == observed(other) == before
        shutil.rmtree(folder / "_index")
        other.save("Likes rain.")
        assert holding(memory, "rain") == ["Likes rain."]


def test_a_copy_of_a_store_is_a_store_of_its_own(folder, tmp_path):
    before = fill(folder)
    with Memory(shutil.copytree(folder, tmp_path / "else where")) as copy:
        assert observed(copy) == before
        copy.erase_user()
    with Memory(folder) as memory:
        assert observed(memory) == before


@posix
def test_links_to_the_store_and_to_its_files_are_followed_and_kept(folder, tmp_path):
    before = fill(folder)
    (tmp_path / "link").symlink_to(folder)
    (folder / "memory.md").rename(tmp_path / "dotfile.md")
    (folder / "memory.md").symlink_to(tmp_path / "dotfile.md")
    with Memory(tmp_path / "link") as memory:
        assert observed(memory) == before
        memory.update("memory-1", text="Four minutes.")
        assert (folder / "memory.md").is_symlink() and "Four" in (
            tmp_path / "dotfile.md"
        ).read_text()
        memory.erase_user()
        assert files_holding(tmp_path, "minutes") == []


@posix
@pytest.mark.parametrize("index", ["kept", "deleted"])
def test_a_read_only_store_is_still_read(index):
    program = """if True:
        import os, sys
        from citemem import Memory, StoreError
        from tests.faults.test_disk import fill, observed
        fill(sys.argv[1] + "-imports")
        Memory(sys.argv[1] + "-imports")
        if os.geteuid() == 0:  # root may write anywhere
            os.seteuid(65534)
        memory = Memory(sys.argv[1])
        print(repr(observed(memory)))
        try:
            memory.save("Likes rain.")
        except StoreError as error:
            print(len(memory.entries()), "denied" in str(error))
    """
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch) / "store"
        before = fill(home)
        if index == "deleted":
            shutil.rmtree(home / "_index")
        subprocess.run(["chmod", "-R", "a=rX", scratch], check=True)
        subprocess.run(["chmod", "u+w", scratch], check=True)
        assert python("-c", program, home) == f"{before!r}\n2 True\n"


@posix
def test_a_full_disk_refuses_the_write_and_loses_nothing(folder):
    """A limit on file size fails a write partway, as a full disk does."""
    program = """if True:
        import resource, signal, sys
        from citemem import Memory, StoreError
        from tests.faults.test_disk import fill, observed
        before = fill(sys.argv[1])
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        memory, limit = Memory(sys.argv[1]), resource.RLIMIT_FSIZE
        observed(memory)
        resource.setrlimit(limit, (600, -1))
        memory.save("Fits the file, but not the index.")
        for write in (
            lambda: memory.save("x" * 1000),
            lambda: memory.record("Long", "x" * 1000, ["k"]),
            lambda: memory.log("new", [{"role": "user", "content": "x" * 1000}]),
        ):
            try:
                write()
            except StoreError as error:
                print("failed" in str(error), memory.entries()[1:] == before[0])
        print(len(memory.search("fits")), len(Memory(sys.argv[1]).entries()))
        resource.setrlimit(limit, (-1, -1))
        memory.save("Room again.")
        print(len(memory.entries()), memory.problems())
    """
    assert python("-c", program, folder) == "True True\n" * 3 + "1 3\n4 []\n"
