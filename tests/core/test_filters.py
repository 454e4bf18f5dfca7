import json
import random
import zlib
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum, StrEnum

import pytest

from citemem import InvalidInput, Memory, limits

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
WORDS = ["parcel", "walrus", "refund", "courier", "warehouse", "password"]
VALUES = [True, False, 1, 1.0, 0, 2.5, "1", "true", "", None, "null", "it's 100% \0 {a}", 2**70]
KEYS = ["a", "b", "a.b", "$[0]", "'; DROP TABLE entries; --"]
TAGS = ["shipping", "Billing", "two words"]


def said(text, role="user", day=0, **metadata):
    return {"role": role, "content": text, "at": START + timedelta(day), "metadata": metadata}


def texts(hits):
    return sorted(hit.text for hit in hits)


def name(hit):
    return hit.ref if hit.kind == "message" else hit.id


def word(number):
    """Unlike a number, it keeps replies from counting as repeats of each other."""
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def embed(texts):
    vectors = [[0.01] * 64 for _ in texts]
    for vector, text in zip(vectors, texts, strict=True):
        for each in text.lower().replace("package", "parcel").split():
            vector[zlib.crc32(each.strip(".").encode()) % 64] += 1
    return vectors


def test_tags_choose_entries_and_roles_choose_messages(memory):
    fact = memory.save("Delivery goes to the back door.", tags=["Shipping"])
    memory.save("Delivery is paid by card.", tags=["billing"])
    lesson = memory.record("Delivery slots fill early", "Book by noon.", ["shipping"])
    asked, _ = memory.log("s", [said("My delivery is late."), said("Delivery: 5 pm.", "assistant")])

    def found(**filters):
        return {name(hit) for hit in memory.search("delivery", **filters)}

    assert found(tags=["shipping"]) == found(tags="SHIPPING") == {fact.id, lesson.id}
    assert found(roles=["user"]) == {asked.ref}
    assert found(tags=["shipping", "none"], roles="user") == {fact.id, lesson.id, asked.ref}
    assert found(tags=["shipping"], kinds=["message"]) == set()
    assert found(tags=[], where={}) == found()


def test_where_is_equality_on_json_scalars(memory):
    for value in (True, 1, "1", None, [1], {"n": 1}):
        memory.save(f"Parcel {json.dumps(value)} {type(value).__name__}", metadata={"n": value})
    memory.save("Parcel without it")

    def found(value):
        listed = memory.entries(where={"n": value})
        assert texts(memory.search("parcel", where={"n": value})) == texts(listed)
        assert memory.count(where={"n": value}) == len(listed)
        return sorted(entry.text.split()[-1] for entry in listed)

    assert found(1) == found(1.0) == found(IntEnum("N", "one").one) == ["int"]
    assert found(True) == ["bool"]
    assert found("1") == found(StrEnum("N", {"one": "1"}).one) == ["str"]
    assert found(None) == ["NoneType"]
    assert found([True, "1"]) == found({True, "1"}) == ["bool", "str"]
    assert found([]) == found(0) == found("True") == []


def test_days_count_whole_and_in_the_users_zone(home):
    with Memory(home, timezone="Pacific/Auckland") as memory:
        times = ["2026-03-01T23:59+13:00", "2026-03-02T00:00+13:00", "2026-03-02T23:59+13:00"]
        times += ["2026-03-03T00:00+13:00"]
        memory.log("s", [{"role": "user", "content": f"Parcel {word(n)}", "at": at}
                         for n, at in enumerate(times)])  # fmt: skip

        def found(since=None, until=None):
            return sorted(hit.seq for hit in memory.search("parcel", since=since, until=until))

        for day in (date(2026, 3, 2), "2026-03-02", "2 March 2026", "20260302"):
            assert found(day, day) == [2, 3]
        assert found(until=datetime(2026, 3, 2)) == found(until="2026-03-02T00:00") == [1, 2]
        assert found(since="2026-03-02T10:59Z") == [3, 4]


def test_what_was_just_saved_is_since_the_moment_before(memory):
    before = datetime.now(UTC)
    fact = memory.save("Likes tea.")
    assert memory.entries(since=before, until=datetime.now(UTC)) == [fact]
    assert memory.entries(until=before - timedelta(seconds=1)) == []


def test_a_listing_is_filtered_before_it_is_paged(memory):
    saved = [memory.save(f"Fact {n}", metadata={"odd": n % 2 == 1}) for n in range(8)]
    memory.call("memory", {"action": "save", "content": "A rumour."})
    assert memory.entries(where={"odd": True}, limit=2, offset=1) == [saved[5], saved[3]]
    assert memory.count(where={"odd": True}, containing="fact 3") == 1
    assert (memory.count(confirmed=True), memory.count(confirmed=False)) == (8, 1)
    assert memory.entries(where={"odd": True}, confirmed=False) == []


def test_an_id_a_ref_and_a_pasted_error_do_not_get_past_a_filter(memory):
    error = "ValueError: the parcel manifest cannot be parsed"
    fact = memory.save("Parcel lockers are full.", metadata={"team": "a"})
    theirs, ours = memory.log("s", [said(error, team="a"), said("The parcel manifest", team="b")])
    for query in (f"{fact.id} parcel", f"{theirs.ref} parcel", error):
        assert memory.search(query, 1)[0] != ours
        assert memory.search(query, 1, where={"team": "b"}) == [ours]


def test_of_messages_that_repeat_each_other_one_that_passes_is_shown(memory):
    for day in range(30):
        memory.log(f"s{day}", [said("The backup ran.", day=day, host=f"h{day}")])
    [hit] = memory.search("backup", where={"host": "h7"})
    assert hit.session == "s7"
    [hit] = memory.search("backup", until=START + timedelta(20))
    assert hit.session == "s20"


def test_an_answer_is_found_by_a_question_that_does_not_pass(memory):
    memory.log("s", [said("Which city do you live in?", "assistant"), said("Tromsø, for now.")])
    assert texts(memory.search("which city do I live in", roles=["user"])) == ["Tromsø, for now."]


def test_forgetting_and_editing_are_seen_by_filters(memory):
    fact = memory.save("Parcel goes next door.", metadata={"n": 1})
    memory.update(fact.id, metadata={"n": True})
    assert (memory.count(where={"n": 1}), memory.count(where={"n": True})) == (0, 1)
    memory.forget(fact.id)
    assert memory.search("parcel", where={"n": True}) == []


class OwnIndex:
    """A retriever that keeps its own list, and knows nothing of filters."""

    def __init__(self, hits):
        self.hits = hits

    def search(self, query, reader):
        return self.hits[: query.limit]


class Scanning:
    def search(self, query, reader):
        return [m for m in reader.every_message() if query.text in m.text][: query.limit]


def test_every_retriever_finds_the_one_in_thousands_that_passes(memory):
    for n in range(30):
        crowd = [said(f"Parcel parcel {word(100 * n + i)}", n=n) for i in range(100)]
        memory.log(f"s{n}", crowd)
    faint = "Among many other things that we spoke of on that long day, there was a parcel."
    [needle] = memory.log("t", [said(faint, "assistant", day=-9, n="needle")])
    everything = [m for n in range(30) for m in memory.messages(f"s{n}")] + [needle]
    filters = [{"where": {"n": "needle"}}, {"roles": ["assistant"]}, {"until": "2026-02-28"}]
    for retriever in ("ranked", OwnIndex(everything), Scanning()):
        view = memory.with_settings(retriever=retriever)
        assert needle not in view.search("parcel", 1)
        assert [view.search("parcel", 1, **each) for each in filters] == [[needle]] * 3
    pytest.importorskip("numpy")
    view = memory.with_settings(embedder=embed)
    assert [view.search("package", 1, **each) for each in filters] == [[needle]] * 3
    for numbers in ([3, 4, 5], list(range(15))):
        found = view.search("package", where={"n": numbers})
        assert [hit.metadata["n"] in numbers for hit in found] == [True] * 10


def test_a_wide_filter_finds_what_has_only_a_common_word(memory):
    memory.log("best", [said(f"Parcel courier {word(n)}", team="a") for n in range(100)])
    memory.log("many", [said(f"Parcel {word(n)} again", team="a") for n in range(5000)])
    memory.log("idle", [said(f"Nothing {word(n)}", team="b") for n in range(2000)])
    [needle] = memory.log("ours", [said("We spoke of one parcel, briefly.", team="b")])
    assert memory.search("courier parcel", where={"team": "b"}) == [needle]


def test_keywords_and_a_reranker_are_filtered_first(memory):
    for n in range(40):
        memory.record(f"Lesson {n}", "Body.", ["ci", "docker"], metadata={"team": "a"})
    ours = memory.record("Ours", "Body.", ["ci"], metadata={"team": "b"})
    for settings in ({"retriever": "keywords"}, {"reranker": lambda query, hits: hits[::-1]}):
        assert memory.with_settings(**settings).search("ci docker", 1, where={"team": "b"}) == [
            ours
        ]


@pytest.mark.parametrize(
    ("filters", "complaint"),
    [
        ({"where": "channel=email"}, "where must be a dict"),
        ({"where": {1: "a"}}, "keys of where must be text"),
        ({"where": {"n": {"$gt": 1}}}, r"where\['n'\] must be text, a number"),
        ({"where": {"n": float("nan")}}, "out of range"),
        ({"where": {"n": list(range(limits.FILTER_VALUES + 1))}}, "more than 10,000 values"),
        ({"roles": ["system"]}, "one of user, assistant, tool"),
        ({"tags": 3}, "tags must be a list"),
        ({"since": "a while ago"}, "cannot read the time"),
        ({"since": "2026-03-02", "until": "2026-03-01"}, "later than until"),
    ],
)
def test_a_bad_filter_is_refused(folder, filters, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        Memory(folder).search("parcel", **filters)


def passes(hit, tags=(), roles=(), where=None, since=None, until=None):
    """The filters' meaning, in plain Python."""

    def same(one, other):
        return one == other and isinstance(one, bool) == isinstance(other, bool)

    if hit.kind == "message":
        time, chosen = hit.at, hit.role in roles
    else:
        own = {label.lower() for label in hit.tags + hit.keywords}
        time, chosen = hit.as_of, any(tag.lower() in own for tag in tags)
    return (
        (chosen or not (tags or roles))
        and (since or time) <= time <= (until or time)
        and all(
            key in hit.metadata and any(same(hit.metadata[key], value) for value in values)
            for key, values in (where or {}).items()
        )
    )


@pytest.mark.parametrize("size", [40, 500])
def test_random_filters_agree_with_plain_python(memory, size):
    chance, stored = random.Random(size), []

    def metadata():
        return {key: chance.choice(VALUES) for key in chance.sample(KEYS, chance.randint(0, 5))}

    for n in range(size):
        view = memory.scoped(project=chance.choice([None, None, "shop", "elsewhere"]))
        text, labels = f"{chance.choice(WORDS)} {word(n)}", chance.sample(TAGS, 1)
        if n % 10 == 0:
            stored.append(view.save(text, tags=labels, session=f"s{n - 1}", metadata=metadata()))
        elif n % 10 == 5:
            stored.append(view.record(text, text, labels, metadata=metadata()))
        else:
            role = chance.choice(["user", "user", "assistant", "tool"])
            message = said(text, role, chance.randint(0, 20)) | {"metadata": metadata()}
            stored += view.log(f"s{n}", [message])
    view = memory.scoped(project="shop")
    visible = [hit for hit in stored if hit.project != "elsewhere"]
    for _ in range(60):
        keys, first = chance.sample(KEYS, chance.randint(1, 2)), chance.randint(0, 20)
        choices = {
            "tags": chance.sample(TAGS, chance.randint(1, 2)),
            "roles": chance.sample(["user", "assistant", "tool"], chance.randint(1, 2)),
            "where": {key: chance.sample(VALUES, chance.randint(1, 12)) for key in keys},
            "since": START + timedelta(first),
            "until": START + timedelta(chance.randint(first, 22)),
        }
        filters = dict(chance.sample(sorted(choices.items()), chance.randint(1, 3)))
        query, limit = chance.choice(WORDS), chance.choice([1, 5, 1000])
        wanted = {name(hit) for hit in visible if query in hit.text and passes(hit, **filters)}
        found = [name(hit) for hit in view.search(query, limit, **filters)]
        assert set(found) <= wanted
        assert len(set(found)) == len(found) == min(limit, len(wanted)), filters
        filters.pop("roles", None)
        listed = [entry for entry in view.entries() if passes(entry, **filters)]
        assert view.entries(**filters) == listed
        assert view.count(**filters) == len(listed)


def test_a_filter_that_nothing_passes_finds_nothing_though_a_speaker_is_named(memory):
    memory.log("s", [said(f"Parcel {word(n)}") | {"name": "Ada"} for n in range(400)])
    assert memory.search("What did Ada say of the parcel in March?", where={"n": 1}) == []
