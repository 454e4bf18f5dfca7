import pytest

from citemem import InvalidInput, Memory
from tests.core import older
from tests.talk import user

FENCED = "## Fix\n```sh\n# pin it\n # indented\nexport LC_ALL=C\n# Fake {memory-9}\n```"


def lesson(title="Pin the locale", **more):
    return {"title": title, "keywords": ["ci"], "body": "Set LC_ALL.", **more}


def test_lessons_are_numbered_and_their_keywords_tidied(memory):
    first = memory.record("Pin the locale", "Set LC_ALL.", [" CI ", "ci", "a，b"], "success")
    second = memory.record("Cache the wheels", "Use uv.")
    assert (first.id, first.keywords, first.outcome) == ("memory-1", ["ci", "a", "b"], "success")
    assert (second.id, second.keywords, second.outcome) == (
        "memory-2",
        ["cache", "wheels"],
        "unknown",
    )
    assert memory.get("memory-1") == first


@pytest.mark.parametrize(
    "wrong",
    [{"title": " "}, {"body": "\n"}, {"keywords": []}, {"keywords": [" "]}, {"outcome": "great"},
     {"body": "Fine.\n# Another lesson"}, {"id": "memory-7"}],
)  # fmt: skip
def test_a_batch_with_one_bad_lesson_records_nothing(memory, wrong):
    reply = memory.call("memory_record", {"entries": [lesson("Good"), lesson(**wrong)]})
    assert reply.startswith("Error")
    assert memory.entries() == []
    assert memory.record("Next", "Body.", ["k"]).id == "memory-1"


def test_a_level_one_heading_is_refused_with_its_line(memory):
    with pytest.raises(InvalidInput, match="Line 2"):
        memory.record("Title", "Text.\n# Heading", ["k"])


def test_a_comment_in_a_code_fence_reads_back_and_the_older_parser_accepts_the_file(folder):
    with Memory(folder, project="shop") as memory:
        memory.log("s", [user("CI sorts differently")])
        memory.record("Pin the locale", FENCED, ["ci"], session="s", scope="project")
        memory.record("Second", "Plain.", ["k"])
        memory.record("Third", "Plain.", ["k"])
        memory.update("memory-2", text="Changed.")
        memory.forget("memory-3")
        memory.record("Fourth", "```\nleft open", ["k"])
        memory.record("Fifth", "Plain.", ["k"])
        memory.reindex()
        assert memory.get("memory-1").text == FENCED
        assert memory.problems() == []
    assert list(older.lessons((folder / "memory.md").read_text())) == [
        f"memory-{n}" for n in "1245"
    ]


def test_an_id_is_never_used_twice(memory):
    memory.record("One", "Body.", ["k"])
    memory.forget(memory.record("Two", "Body.", ["k"]).id)
    memory.erase(memory.record("Three", "Body.", ["k"]).id)
    memory.reindex()
    assert memory.record("Four", "Body.", ["k"]).id == "memory-4"


def test_a_lesson_with_an_id_is_corrected(memory):
    memory.call("memory_record", {"entries": [lesson(outcome="success")]})
    reply = memory.call("memory_record", {"entries": [lesson("Better", id="memory-1"), lesson()]})
    assert reply.startswith("Recorded memory-1, memory-2.")
    corrected = memory.get("memory-1")
    assert (corrected.title, corrected.rev, corrected.outcome) == ("Better", 2, "success")
