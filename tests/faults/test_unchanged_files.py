"""A call remembers which files matched the index, and still sees every change."""

import pytest

from citemem import Memory
from tests.talk import holding, user


@pytest.mark.parametrize("in_another_process", [False, True])
def test_a_transcript_that_came_and_went_between_two_reads_is_gone(folder, in_another_process):
    with Memory(folder) as memory, Memory(folder) as other:
        memory.log("first", [user("I keep newts")])
        for _ in range(2):
            assert holding(memory, "bees") == []
        (other if in_another_process else memory).log("second", [user("I keep bees")])
        (folder / "_sessions/second.jsonl").unlink()
        assert holding(memory, "bees") == []


def test_a_file_of_facts_that_came_and_went_between_two_reads_is_gone(folder):
    with Memory(folder) as memory, Memory(folder) as other:
        memory.log("first", [user("I keep newts")])
        for _ in range(2):
            assert memory.entries() == []
        other.save("Keeps bees.")
        (folder / "memory.jsonl").unlink()
        assert memory.entries() == []


def test_unchanged_files_are_indexed_again_after_another_process_cleared_the_index(folder):
    with Memory(folder) as memory, Memory(folder) as other:
        shop = memory.scoped(project="shop")
        shop.save("Deploys on Fridays.", scope="project")
        for _ in range(2):
            assert len(shop.entries()) == 1
        other.reindex()
        assert len(shop.entries()) == 1
