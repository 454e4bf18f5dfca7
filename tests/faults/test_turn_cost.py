"""A call looks at a bounded number of transcripts, and still never shows removed text."""

import os
import shutil

import pytest

from citemem import Memory
from citemem.stores.files.sqlite import stale_files
from citemem.stores.files.sqlite.sync import IndexUpdate
from tests.talk import holding, texts, user

SESSIONS = 60


@pytest.fixture
def large(folder, monkeypatch):
    monkeypatch.setattr(stale_files, "LARGE_FOLDER", 10)
    monkeypatch.setattr(stale_files, "SAMPLE", 5)
    with Memory(folder) as memory:
        for n in range(SESSIONS):
            memory.log(f"s{n}", [user(f"The locker code is c{n}x, by the door")])
        memory.search("locker")
        yield memory


@pytest.fixture
def pause(monkeypatch):
    """Lets a second pass."""
    now = [stale_files.monotonic()]
    monkeypatch.setattr(stale_files, "monotonic", lambda: now[0])
    return lambda: now.__setitem__(0, now[0] + 1.5)


def edit(folder, session, old, new):
    path = folder / f"_sessions/{session}.jsonl"
    path.write_text(path.read_text().replace(old, new))


def test_a_turn_checks_few_transcripts_after_a_pause_or_in_a_new_process(
    large, folder, pause, monkeypatch
):
    checked, stat = [], os.stat

    def counting(path, **options):
        checked.append(os.path.basename(path))
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", counting)
    for n in range(4):
        with Memory(folder) as fresh:
            for memory in (large, fresh):
                pause()
                checked.clear()
                memory.log(f"new-{n}", [user("Where is c7x?")])
                assert "The locker code is c7x, by the door" in texts(memory.search("c7x"))
                assert len({name for name in checked if name.startswith("s")}) < SESSIONS / 4


@pytest.mark.parametrize(
    "show",
    [
        lambda memory: memory.search("locker c7x"),
        lambda memory: memory.messages("s7"),
        lambda memory: memory.expand("s7#1"),
        lambda memory: memory.prompt("What was the locker code c7x?"),
        lambda memory: memory.call("memory_search", {"keywords": ["locker", "c7x"]}),
    ],
)
def test_text_removed_from_a_transcript_is_never_shown(large, folder, pause, show):
    assert "is c7x" in str(show(large))
    edit(folder, "s7", "is c7x", "is gone")
    assert "is c7x" not in str(show(large))


def test_a_transcript_that_is_added_or_deleted_shows_at_once(large, folder, tmp_path):
    with Memory(tmp_path / "other") as other:
        other.log("copied", [user("I keep bees")])
    large.log("just-before", [user("Hello")])
    shutil.copy(tmp_path / "other/_sessions/copied.jsonl", folder / "_sessions")
    assert holding(large, "bees") == ["I keep bees"]
    (folder / "_sessions/s3.jsonl").unlink()
    assert len(large.sessions()) == SESSIONS + 1


def test_text_typed_into_a_transcript_is_found_once_the_sample_reaches_it(large, folder, pause):
    edit(folder, "s7", "locker", "beehive")
    for _ in range(SESSIONS // 5 + 1):
        pause()
        large.entries()
    assert len(holding(large, "beehive")) == 1


def test_an_append_that_the_index_missed_is_found_by_the_next_process(large, folder, monkeypatch):
    def killed(self):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(IndexUpdate, "finish", killed)
        large.log("s7", [user("I keep bees")])
    with Memory(folder) as memory:
        assert holding(memory, "bees") == ["I keep bees"]


def test_a_note_that_only_another_process_saw_is_gone_once_deleted(folder):
    with Memory(folder) as memory, Memory(folder) as other:
        memory.save("Likes tea.")
        assert len(memory.entries()) == 1
        (folder / "_user").mkdir()
        (folder / "_user/n.md").write_text("Typed")
        assert len(other.entries()) == 2
        (folder / "_user/n.md").unlink()
        assert len(memory.entries()) == 1
