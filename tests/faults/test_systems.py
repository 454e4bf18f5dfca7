"""Windows, macOS and `fork`, with their behaviour injected where the tests run."""

import errno
import os
import sqlite3
from collections import Counter

import pytest

from citemem import Memory, StoreError, limits
from citemem.stores.files.disk import system
from tests.faults.test_processes import posix, python
from tests.talk import files_holding, holding, texts, user


@pytest.fixture
def windows(monkeypatch):
    """No index file can be deleted, and any other file is in use the first two times."""
    tries = Counter()

    def refusing(call):
        def attempt(*paths, **options):
            path = os.fspath(paths[-1])
            tries[call, path] += 1
            is_index = os.path.basename(path) in opened
            if is_index or tries[call, path] % 3:
                raise PermissionError(errno.EACCES, "[WinError 32] The file is in use", path)
            return call(*paths, **options)

        return attempt

    def start(folder):
        opened.update(path.name for path in folder.rglob("*.sqlite3*"))
        for name in ("remove", "unlink", "replace"):
            monkeypatch.setattr(os, name, refusing(getattr(os, name)))
        monkeypatch.setattr(system, "WINDOWS", True)
        monkeypatch.setattr(system, "IN_USE_SECONDS", 0.2)

    opened = set()
    return start


@pytest.mark.parametrize("name", [None, "ada"])
def test_everything_works_beside_a_process_that_keeps_files_open(folder, windows, name):
    with Memory(folder, user=name) as memory, Memory(folder, user=name) as other:
        for number, word in enumerate(["zebras", "yaks", "newts"]):
            memory.log(f"s{number}", [user(f"I keep {word}")])
            fact = memory.save(f"Keeps {word}.", session=f"s{number}")
        assert len(other.search("keep")) == 6
        windows(folder)
        memory.forget(memory.update(fact.id, text="Keeps two newts.").id)
        memory.erase(fact.id)
        assert files_holding(folder, "newts") == holding(other, "newts") == []
        memory.reindex()
        assert memory.problems() == [] and len(holding(other, "yaks")) == 2
        memory.erase_user()
        assert files_holding(folder, "zebra") == memory.users() == other.search("keep") == []
        other.save("Keeps bees.")
        assert texts(memory.search("keep")) == ["Keeps bees."]


def test_a_damaged_index_is_rebuilt_though_it_cannot_be_deleted(folder, windows):
    with Memory(folder) as memory:
        memory.save("Likes tea.")
        with sqlite3.connect(next(folder.glob("_index/*.sqlite3"))) as db:
            db.execute("DROP TABLE entries")
        db.close()
        windows(folder)
        assert texts(memory.search("tea")) == ["Likes tea."]


def test_a_file_that_stays_in_use_is_named_and_nothing_is_lost(folder, monkeypatch):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", target)

    with Memory(folder) as memory:
        fact = memory.save("Likes tea.")
        monkeypatch.setattr(system, "IN_USE_SECONDS", 0.05)
        monkeypatch.setattr(os, "replace", refuse)
        with pytest.raises(StoreError, match=r"memory\.jsonl"):
            memory.update(fact.id, text="Likes rain.")
        assert texts(memory.entries()) == ["Likes tea."]


def test_a_file_that_was_locked_for_long_is_read_once_it_is_free(folder, monkeypatch):
    def locked(path, *rest, real=os.open):
        if path.endswith("memory.jsonl"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, *rest)

    with Memory(folder) as memory:
        memory.save("Likes tea.")
        (folder / "memory.jsonl").write_text('{"content": "Likes rain."}')
        monkeypatch.setattr(system, "WINDOWS", True)
        monkeypatch.setattr(system, "IN_USE_SECONDS", 0.02)
        with monkeypatch.context() as patch:
            patch.setattr(os, "open", locked)
            assert any("cannot be read" in problem.what for problem in memory.problems())
        assert texts(memory.entries()) == ["Likes rain."]


@posix
@pytest.mark.parametrize("supported", [True, False])
def test_on_macos_a_write_is_flushed_to_the_drive(folder, monkeypatch, supported):
    import fcntl

    flushed = {"fully": set(), "plainly": set()}

    def full_sync(descriptor, command):
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        flushed["fully"].add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda fd: flushed["plainly"].add(os.fstat(fd).st_ino))
    with Memory(folder) as memory:
        memory.log("s", [user("Hello")])
        memory.record("Title", "Body.")
    written = {(folder / name).stat().st_ino for name in ("_sessions/s.jsonl", "memory.md", ".")}
    assert written <= flushed.pop("fully" if supported else "plainly")
    assert list(flushed.values()) == [set()]


@posix
def test_a_child_works_whatever_other_threads_were_doing_at_the_fork(folder, tmp_path):
    (tmp_path / "slow_to_import.py").write_text("import time; time.sleep(0.3)")
    program = """if True:
        import faulthandler, itertools, os, sys, threading, time
        from citemem import Memory
        sys.path.append(sys.argv[2])
        sys.setswitchinterval(1e-5)
        memory, numbers = Memory(sys.argv[1]), itertools.count()

        def work():
            while True:
                view = memory.scoped(user=f"u{next(numbers) % 40}")
                view.save("Likes tea.")
                view.prompt("tea")

        threading.Thread(target=__import__, args=["slow_to_import"]).start()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.02)
        for n in range(15):
            if not os.fork():
                faulthandler.dump_traceback_later(20, exit=True)
                import slow_to_import
                view = memory.scoped(user="child")
                view.save(f"Is child {n}.")
                os._exit(0 if view.prompt("child").profile else 1)
            assert os.wait()[1] == 0
        print(len(memory.scoped(user="child").entries()), flush=True)
        os._exit(0)
    """
    assert python("-c", program, folder, tmp_path) == "15\n"


@posix
def test_a_child_distils_though_its_parent_was_in_a_pass(folder):
    program = """if True:
        import faulthandler, os, sys, threading
        from citemem import Host, Memory
        parent, asked = os.getpid(), threading.Event()

        def model(request):
            asked.set()
            if os.getpid() == parent:
                threading.Event().wait()
            return '{"entries": []}'

        memory = Memory(sys.argv[1], single_user=True)
        memory.log("parent", [{"role": "user", "content": "I keep bees"}])
        host = Host(memory, model)
        assert asked.wait(20)
        if not os.fork():
            faulthandler.dump_traceback_later(20, exit=True)
            memory.log("child", [{"role": "user", "content": "I keep yaks"}])
            host.flush()
            print([each["session"] for each in memory.passes()], flush=True)
            os._exit(0)
        os._exit(os.wait()[1] != 0)
    """
    assert python("-c", program, folder) == "['child']\n"


def test_no_file_grows_past_what_can_be_read(folder, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 5000)
    with Memory(folder) as memory:
        lesson = memory.record("Title", "Short.")
        with pytest.raises(StoreError, match=r"memory\.md would grow past"):
            memory.update(lesson.id, text="Long. " * 800)
        assert texts(memory.entries()) == ["Short."]
