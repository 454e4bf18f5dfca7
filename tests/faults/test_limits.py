import pytest

from citemem import InvalidInput, limits
from tests.talk import holding, user

LESSON = {"title": "Title", "keywords": ["k"], "body": "Body."}


@pytest.mark.parametrize(
    ("limit", "write"),
    [
        (limits.FACT_CHARS, lambda memory, n: memory.save("x" * n)),
        (limits.HEADING_CHARS, lambda memory, n: memory.record("x" * n, "Body.", ["k"])),
        (limits.BODY_CHARS, lambda memory, n: memory.record("Title", "x" * n, ["k"])),
        (limits.LABELS, lambda memory, n: memory.save("Fact.", tags=list(map(str, range(n))))),
        (limits.LABEL_CHARS, lambda memory, n: memory.save("Fact.", tags=["x" * n])),
        (limits.NAME_CHARS, lambda memory, n: memory.log("x" * n, [user("Hi")])),
        (limits.NAME_CHARS, lambda memory, n: memory.scoped(user="x" * n).save("Fact.")),
    ],
)
def test_a_write_at_its_limit_works_and_one_past_it_names_the_limit(memory, limit, write):
    with pytest.raises(ValueError, match=f"{limit:,}"):
        write(memory, limit + 1)
    assert memory.entries() == memory.sessions() == memory.users() == []
    assert write(memory, limit)


def test_too_large_a_batch_of_lessons_is_refused(memory):
    batch = [dict(LESSON) for _ in range(limits.LESSONS_PER_BATCH + 1)]
    assert "1,000" in memory.call("memory_record", {"entries": batch})
    assert memory.entries() == []


def test_an_oversized_message_or_query_is_cut_with_a_mark(memory):
    text = "firstword " + "长文 " * 1_000_000 + "lastword"
    [message] = memory.log("s", [user(text)])
    assert len(message.text.encode()) <= limits.MESSAGE_BYTES and "was cut" in message.text
    assert holding(memory, "lastword") and memory.search(text) == [message]


@pytest.mark.parametrize("arguments", [(None,), ("x", 0), ("x", "3")])
def test_a_bad_search_is_refused(memory, arguments):
    with pytest.raises(InvalidInput):
        memory.search(*arguments)
