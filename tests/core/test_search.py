import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from citemem import Memory

NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)


def log(memory, session, *texts, days_ago=0, **fields):
    """Logs turns that alternate between the user and the assistant."""
    at = NOW - timedelta(days=days_ago)
    roles = ["user", "assistant"] * len(texts)
    turns = zip(roles, texts, strict=False)
    memory.log(session, [{"role": r, "content": text, "at": at} | fields for r, text in turns])


def found(memory, query, **options):
    return [hit.text for hit in memory.search(query, now=NOW, **options)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We met at the Café Zürich.", "cafe zurich"),
        ("I bought two kayaks.", "buy kayak"),
        ("我妹妹在成都学陶艺", "陶艺"),
        ("毎朝緑茶を飲みます", "緑茶"),
        ("Fixed src/billing/roundTotal.ts:42 today.", "roundTotal.ts"),
        ("It raised ERR_PNPM_OUTDATED_LOCKFILE again.", "outdated lockfile"),
        ("I renewed my passport.", "pasport"),
        ("The restaurnat was shut.", "restaurant"),
        ("I took up photography.", "photographer"),
        ("My mum grows dahlias.", "What does my mother like?"),
        ("Who is it?", "who is it"),
        ("Shipped 🎉", "🎉"),
    ],
)
def test_a_message_is_found_however_the_query_is_written(memory, text, query):
    log(memory, "other", "Nothing much went on.", "Quite so.")
    log(memory, "chat", text)
    assert found(memory, query) == [text]


@pytest.mark.parametrize(
    "query",
    ["", "the of", "?!", "🙂", '" OR 1=1 --', "NEAR(a b) AND *", "\0", "\ud800", "zz " * 4000],
)
def test_any_text_is_a_query(memory, query):
    log(memory, "chat", "Bees swarm in spring.")
    memory.save("Keeps bees.")
    assert found(memory, query) == []


def test_a_word_finds_only_the_messages_that_hold_it(memory):
    log(memory, "chat", "I saw a heron.", "How lovely.", "Thanks, and the weather?")
    assert found(memory, "heron") == ["I saw a heron."]


def test_an_answer_is_found_by_the_words_of_its_question(memory):
    log(memory, "chat", "Morning.", "Which editor do you prefer?", "Helix, since spring.", "Noted.")
    assert found(memory, "Which editor do I prefer?")[0] == "Helix, since spring."
    assert "Helix, since spring." in found(memory, "editor")


def test_the_speaker_that_a_query_names_comes_first(memory):
    log(memory, "one", "I play the cello.", name="Ada", days_ago=2)
    log(memory, "two", "I play the oboe.", name="Bob", days_ago=1)
    assert found(memory, "What does Ada play?")[0] == "I play the cello."
    assert found(memory, "What does Bob play?")[0] == "I play the oboe."


def test_a_tools_name_is_not_a_speaker(memory):
    memory.log("one", [{"role": "tool", "name": "search", "content": "index rebuilt"}])
    log(memory, "two", "The search index is slow.", days_ago=1)
    assert found(memory, "what about the search index")[0] == "The search index is slow."


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What did I cook last week?", "I cooked risotto."),
        ("What did I cook yesterday?", "I cooked ramen."),
        ("What did I cook in January?", "I cooked goulash."),
        ("what happened last week?", "I cooked risotto."),
        ("上周做了什么？", "I cooked risotto."),
    ],
)
def test_a_period_in_the_query_picks_the_session(memory, query, expected):
    for days, dish in [(50, "goulash"), (6, "risotto"), (1, "ramen"), (0, "soup")]:
        log(memory, dish, f"I cooked {dish}.", days_ago=days)
    assert found(memory, query)[0] == expected


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("The dev server port is 3000.", "The dev server port is 4000.", "dev server port"),
        (
            "My dev server runs on port 3000, I think.",
            "Port changed to 4000.",
            "which port is it on?",
        ),
        ("I live in Leeds.", "I have moved to Cork, so I live there now.", "Where do I live?"),
        ("我住在成都。", "我现在住在杭州。", "我住在哪里？"),
    ],
)
@pytest.mark.parametrize("second_session", ["first", "second"])
def test_the_newer_value_comes_first(memory, old, new, query, second_session):
    log(memory, "first", old, "Noted.", days_ago=30)
    log(memory, second_session, "Hello.", "Hi.", new, days_ago=2)
    assert found(memory, query, limit=1) == [new]


def test_the_newest_of_many_equal_mentions_is_found(memory):
    for day in random.Random(1).sample(range(80), 80):
        log(memory, f"day{day}", f"The locker number is {1000 + day}.", days_ago=day)
    assert found(memory, "locker number", limit=3) == [
        f"The locker number is {1000 + n}." for n in range(3)
    ]


def test_the_one_message_with_all_of_several_common_words_is_found(memory):
    words = ["amber", "birch", "cedar"]
    log(memory, "long", *[f"{words[n // 800]} {n}" for n in range(2400)])
    log(memory, "old", "cedar amber birch", days_ago=99)
    assert found(memory, "amber birch cedar")[0] == "cedar amber birch"


def test_a_large_limit_returns_every_match(memory):
    for session in range(30):
        log(memory, f"s{session}", *[f"walnut {session} {n}" for n in range(10)])
    assert len(set(found(memory, "walnut", limit=1000))) == 300
    assert len(found(memory, "walnut", limit=250)) == 250


def test_all_of_long_tool_output_is_searched(memory):
    noise = "line of output\n" * 500
    memory.log("run", [{"role": "tool", "content": f"alpaca {noise} bison {noise} coyote"}])
    assert [len(found(memory, word)) for word in ("alpaca", "bison", "coyote")] == [1, 1, 1]


def test_a_lessons_exact_keyword_beats_any_mention(memory):
    lesson = memory.record("Pin the locale", "Set LC_ALL.", keywords=["CI", "to do"])
    memory.record("CI is slow", "The CI runs CI jobs.", keywords=["speed"])
    log(memory, "chat", *["ci ci ci"] * 50)
    assert memory.search("ci")[0].id == lesson.id
    assert memory.search("to do")[0].id == lesson.id


def test_other_kinds_and_projects_crowd_nothing_out(memory):
    log(memory.scoped(project="other"), "busy", *["quartz"] * 300)
    here = memory.scoped(project="here")
    log(here, "quiet", "A long remark that mentions quartz in passing.", days_ago=9)
    assert found(here, "quartz") == ["A long remark that mentions quartz in passing."]
    memory.save("Collects quartz.")
    assert found(memory.scoped(project="other"), "quartz", kinds=["fact"]) == ["Collects quartz."]


def test_an_updated_entry_is_found_by_its_new_words_only(memory):
    fact = memory.save("Prefers yarn.")
    assert found(memory, "yarn") == ["Prefers yarn."]
    memory.update(fact.id, text="Prefers bun.")
    assert (found(memory, "yarn"), found(memory, "bun")) == ([], ["Prefers bun."])


def test_results_do_not_depend_on_the_order_of_indexing(folder):
    chance = random.Random(7)
    words = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath"]
    queries = [f"what of {' '.join(chance.sample(words, n))}" for n in (1, 1, 2, 2, 3, 4)] + words
    with Memory(folder, single_user=True) as memory:
        for _ in range(150):
            texts = [" ".join(chance.sample(words, 2)) for _ in range(6)]
            log(memory, f"s{chance.randrange(60)}", *texts)
            memory.search("amber")
        before = [[hit.ref for hit in memory.search(query)] for query in queries]
    shutil.rmtree(folder / "_index")
    with Memory(folder, single_user=True) as memory:
        assert [[hit.ref for hit in memory.search(query)] for query in queries] == before
    assert {len(refs) for refs in before} == {10}


def test_exact_keywords_rank_by_overlap_and_then_by_file_order(home):
    with Memory(home, single_user=True, retriever="keywords") as memory:
        for number in range(1, 12):
            memory.record(
                f"Lesson {number}", "locale", keywords=["ci"] + ["locale"] * (number == 7)
            )
        fact = memory.save("Likes tea.", tags=["Drinks"])
        log(memory, "chat", "ci locale drinks")
        ids = [hit.id for hit in memory.search("CI locale", limit=3)]
        assert ids == ["memory-7", "memory-1", "memory-2"]
        assert [hit.id for hit in memory.search("drinks")] == [fact.id]
        assert memory.search("drink") == memory.search("tea") == []


@pytest.fixture
def chatted(memory):
    log(memory, "a", "Hi, good morning! My greyhound is called Biscuit.", "Thanks, that works.")
    log(memory, "b", "ok, the staging database listens on port 6543.", "Great, I will use that.")
    log(memory, "c", "你好，我妹妹在成都学陶艺。", "好的，谢谢。")
    return memory


@pytest.mark.parametrize(
    "turn",
    [
        "hi",
        "Good morning!",
        "ok",
        "thanks, that works",
        "好的，谢谢",
        "Tell me why volcanoes erupt.",
    ],
)
def test_small_talk_and_other_subjects_recall_nothing(chatted, turn):
    assert chatted.prompt(turn).recall == ""


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("Hi! What's my greyhound's name?", "Biscuit"),
        ("Write a script that dumps the staging database to a compressed file.", "6543"),
        ("我妹妹在学什么？", "陶艺"),
    ],
)
def test_a_turn_recalls_what_bears_on_it(chatted, turn, expected):
    assert expected in chatted.prompt(turn).recall


def test_what_the_model_can_see_takes_no_place_in_recall(memory):
    log(memory, "old", "The quince tree needs pruning in a dry week.", days_ago=40)
    log(memory, "now", *["quince tree"] * 200)
    recall = memory.prompt("the quince tree", session="now").recall
    assert "pruning" in recall
    assert "now#" not in recall
