"""Erasure takes what is the entry's own, all of it, and says what it could not take."""

import json
import shutil
import time
from contextlib import suppress
from functools import partial
from itertools import count

import pytest

from citemem import Erased, Host, Memory, NotFound, StoreError, limits
from citemem.stores.files.disk import atomic
from citemem.transfer import export, import_paths
from tests.core import trust
from tests.postgres.server import stored_bytes
from tests.talk import assistant, files_holding, holding, note, proposing, texts, tool, user

SAID = "I see a therapist on Tuesdays."


def stored(home, word):
    return word.encode() in stored_bytes(home) if "://" in home else files_holding(home, word)


def tell(memory, session="s"):
    memory.log(session, [user(SAID)])
    return memory.save("Sees a therapist on Tuesdays.", session=session)


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_clear_restatements_are_cut_for_good_and_are_not_logged_again(
    memory, home, forgotten_first
):
    fact = tell(memory)
    said = [user("Plan my week."), assistant("Monday is free. Tuesday you see your therapist.")]
    memory.log("t", said)
    monday = memory.save("Mondays are free.", session="t")
    long_output = "ok\n" * 5000 + "Calendar: sees a therapist on Tuesdays\n" + "ok\n" * 5000
    memory.log("u", [tool(long_output)])
    Host(memory).conversation("running").prepare([user("When is my therapist, on Tuesdays?")])
    memory.erase_session("running")
    Host(memory).conversation("other").prepare([user("Hello")])
    if forgotten_first:
        memory.forget(fact.id)

    assert memory.erase(fact.id) == Erased(1, 1, [], [], shortened=2)

    assert not stored(home, "therap")
    assert texts(memory.expand(monday.id)) == ["Plan my week.", "Monday is free."]
    assert memory.log("t", said, history=True) == [] and memory.problems() == []
    assert memory.erase(fact.id) == Erased(0, 0, [], [])


def test_weaker_matches_are_listed_and_left(memory):
    fact = tell(memory)
    weaker = ["How did it go with your therapist?", "A massage therapist could help that knot."]
    memory.log("t", [assistant(text) for text in [*weaker, "The bins go out on Tuesdays."]])
    lesson = memory.record("Scheduling", "Keep it free: the user sees a therapist on Tuesdays.")

    assert memory.erase(fact.id).remaining == [lesson.id, "t#1", "t#2"]

    assert texts(memory.messages("t"))[:2] == weaker
    assert weaker[0] not in memory.prompt("How did it go with my therapist?").recall


@pytest.mark.parametrize(
    ("fact", "elsewhere", "unrelated", "restated"),
    [
        ("Wants tests first, then the fix.", "Fix {} passed.", "## The Fix", None),
        ("Uses Go.", "Opened main{}.go again.", "+ a.go", "You use Go."),
        ("Has a son, Scott.", "Scott read page {}.", '**You:** "Scott, come in."', None),
        (
            "Lives in Leeds.",
            "Leeds won match {}.",
            "## Leeds",
            "Since you live in Leeds, take a coat.",
        ),
    ],
)
def test_commonplace_words_are_erased_only_where_they_restate_the_fact(
    memory, fact, elsewhere, unrelated, restated
):
    memory.log("a", [assistant(elsewhere.format(n)) for n in range(100, 160)])
    memory.log("b", [assistant(text) for text in (unrelated, restated) if text])

    memory.erase(memory.save(fact).id)

    assert [message.whole.text for message in memory.messages("b")] == [unrelated]
    assert len(memory.messages("a")) == 60


def test_a_commonplace_word_lists_nothing_and_the_closest_match_comes_first(memory):
    memory.log("a", [assistant(f"The session took {n} seconds.") for n in range(60)])
    memory.log("b", [assistant(f"Made branch number {n}.") for n in range(60)])
    memory.log("c", [assistant(f"Pushed commit number {n}.") for n in range(60)])
    memory.log(
        "d",
        [assistant("She squashed a commit."), assistant("She squashed a commit of that session.")],
    )
    memory.log("e", [assistant("They gave the branch a new commit.")])

    assert memory.erase(memory.save("Commits each session to a branch.").id).remaining == [
        "d#2",
        "e#1",
    ]


def test_an_old_export_does_not_bring_back_a_sentence_that_was_cut(memory, home, tmp_path):
    fact = tell(memory)
    memory.log("t", [assistant("Monday is free. Tuesday you see your therapist.")])
    with open(tmp_path / "old.jsonl", "w", encoding="utf-8") as file:
        export(memory, file)
    memory.erase(fact.id)

    import_paths(memory, [tmp_path / "old.jsonl"])

    assert not stored(home, "therap") and [each.id for each in memory.sessions()] == ["t"]


def test_a_forgotten_twin_goes_too(memory, home):
    memory.forget(tell(memory, "s").id)
    assert memory.erase(tell(memory, "t").id).entries == 2
    assert not stored(home, "therap")


@pytest.mark.parametrize(
    ("name", "copy", "encoding"),
    [
        ("memory.jsonl", "memory.jsonl.orig", "utf-8"),
        ("memory.jsonl", "memory (Ada's conflicted copy 2026-10-14).jsonl", "utf-8"),
        ("memory.jsonl", "backup/memory.txt", "utf-16"),
        ("_sessions/s.jsonl", "_sessions/s (conflicted copy).jsonl", "utf-8"),
        ("_sessions/s.jsonl", "_sessions/.s.jsonl.swp", "utf-8"),
    ],
)
def test_a_copy_is_named_and_nothing_is_erased_until_it_is_gone(folder, name, copy, encoding):
    with Memory(folder) as memory:
        fact = tell(memory)
        (folder / copy).parent.mkdir(exist_ok=True)
        (folder / copy).write_text((folder / name).read_text(), encoding)
        (folder / "README.txt").write_text("My memory, which has nothing to do with Tuesdays.")
        erasures = [lambda: memory.erase(fact.id)]
        erasures += [
            lambda: memory.erase_session("s") if "_sessions" in name else memory.erase_user()
        ]
        for erase in erasures:
            with pytest.raises(StoreError) as refusal:
                erase()
            assert str(folder / copy) in str(refusal.value) and memory.get(fact.id)
        (folder / copy).unlink()
        memory.erase(fact.id)
        assert files_holding(folder, "therap") == []


def test_a_conflicted_copy_of_a_note_is_named_or_erased(folder):
    with Memory(folder) as memory:
        memory.log("s", [user(SAID)])
        memory.distill(proposing(note("Sees a therapist on Tuesdays", SAID, name="therapist")))
        [path] = (folder / "_user").glob("*.md")
        shutil.copy(path, folder / "_user/copy (conflicted).md")
        with pytest.raises(StoreError, match="conflicted"):
            memory.erase(memory.entries()[0].id)


@pytest.mark.parametrize("name", ["memory.jsonl", "_sessions/t.jsonl", "_history.jsonl"])
def test_a_torn_line_is_erased_or_named(folder, name):
    with Memory(folder) as memory:
        fact = tell(memory)
        memory.log("t", [user("Hello")])
        with open(folder / name, "a") as file:
            file.write('{"id":"1","content":"Sees a therapist on Tu')
        if name == "_history.jsonl":
            memory.erase(fact.id)
            assert files_holding(folder, "therap") == []
        else:
            with pytest.raises(StoreError, match=f"{name[-7:]}:2"):
                memory.erase(fact.id)


def test_erasing_a_utf16_transcript_names_the_encoding(folder):
    with Memory(folder) as memory:
        tell(memory)
        path = folder / "_sessions/s.jsonl"
        path.write_text(path.read_text(), "utf-16")
        with pytest.raises(StoreError, match=r"s\.jsonl.*UTF-8"):
            memory.erase_session("s")


def test_a_session_cannot_outgrow_what_can_be_read(folder, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 3000)
    with Memory(folder) as memory:
        with pytest.raises(StoreError, match="3,000"):
            for _ in range(20):
                memory.log("s", [user("word " * 100)])
        memory.reindex()
        assert len(memory.messages("s")) == memory.erase_session("s").messages == 5


def test_erasing_a_session_takes_its_subagents_and_the_copies_in_its_forks(memory, home):
    memory.log("main", [user(SAID), assistant("Noted.")])
    talk = Host(memory).conversation
    talk("sub", delegated=True, parent="main").log([user("Find a therapist."), assistant("9-5")])
    talk("subsub", delegated=True, parent="sub").log([user("Ask the therapist.")])
    talk("fork", parent="main").log([user(SAID), assistant("Noted."), user("Lunch?")])
    talk("fork", parent="main").log([assistant("Noted.")])
    memory.log("stranger", [assistant("Noted.")])

    assert memory.erase_session("main").messages == 7

    assert not stored(home, "therap")
    assert {s.id: texts(memory.messages(s.id)) for s in memory.sessions()} == {
        "fork": ["Lunch?", "Noted."],
        "stranger": ["Noted."],
    }


def test_a_fork_that_no_host_declared_is_known_by_its_message_ids(memory, home):
    for day, session in enumerate(["main", "fork", "fork of the fork"], 1):
        said = [user(SAID, id="6f1c2d9e-0b7a-4c1e"), user("Lunch?", id="1")]
        memory.log(session, [{**each, "at": f"2026-10-0{day}"} for each in said])
    memory.erase_session("fork")
    assert texts(memory.messages("fork of the fork")) == ["Lunch?"]
    assert texts(memory.messages("main")) == [SAID, "Lunch?"]


def two_clones(folder, tmp_path):
    """Each records and corrects a `memory-1`. Their lessons and transcripts meet in `folder`."""
    for home, topic in ((folder, "sorting"), (tmp_path / "other", "caching")):
        with Memory(home) as memory:
            memory.log(topic, [user(f"Why is {topic} slow?")])
            memory.record(f"On {topic}", f"First {topic} idea.", session=topic)
            memory.update("memory-1", text=f"Second {topic} idea.")
    shutil.copy(tmp_path / "other/_sessions/caching.jsonl", folder / "_sessions")
    return (folder / "memory.md").read_text(), (tmp_path / "other/memory.md").read_text()


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize(("goes", "stays"), [("sorting", "caching"), ("caching", "sorting")])
def test_of_two_lessons_with_one_id_only_one_is_erased(folder, tmp_path, ours_first, goes, stays):
    lessons = two_clones(folder, tmp_path)
    (folder / "memory.md").write_text("\n".join(lessons if ours_first else reversed(lessons)))
    with Memory(folder) as memory:
        ids = {entry.title[3:]: entry.id for entry in memory.entries()}
        assert [len(memory.history(ids[topic])) for topic in ("sorting", "caching")] == [2, 1]

        memory.erase(ids[goes])

        assert files_holding(folder, goes + " idea", goes + " slow") == []
        [left] = memory.entries()
        assert texts(memory.expand(left.id)) == [f"Why is {stays} slow?"]
        assert len(memory.history(left.id)) == (2 if stays == "sorting" else 1)


def test_a_forgotten_lesson_whose_id_another_clone_took_is_restored_beside_it(folder, tmp_path):
    _, theirs = two_clones(folder, tmp_path)
    with Memory(folder) as memory:
        memory.forget("memory-1")
        (folder / "memory.md").write_text(theirs)
        assert [entry.title for entry in memory.forgotten()] == ["On sorting"]

        restored = memory.restore("memory-1")

        assert memory.get("memory-1").title == "On caching" and memory.forgotten() == []
        assert texts(memory.history(restored.id))[0] == "First sorting idea."


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_an_older_copy_of_the_files_brings_nothing_back(folder, how):
    with Memory(folder) as memory:
        fact = tell(memory)
        older = {
            name: (folder / name).read_text() for name in ("memory.jsonl", "_sessions/s.jsonl")
        }
        getattr(memory, how)(fact.id)
        for name, text in older.items():
            (folder / name).write_text(text)

        assert memory.entries() == holding(memory, "therapist") == []
        assert "therap" not in (folder / "memory.jsonl").read_text()
        if how == "forget":
            memory.restore(fact.id)
            memory.reindex()
            assert len(holding(memory, "therapist")) == 2


@pytest.mark.parametrize("cited", [True, False])
@pytest.mark.parametrize("index", ["kept", "rebuilt"])
def test_the_number_of_a_lost_line_is_not_used_again(folder, cited, index):
    with Memory(folder) as memory:
        memory.log("s", [user("Hello")])
        older = (folder / "_sessions/s.jsonl").read_text()
        memory.log("s", [user(SAID)])
        fact = memory.save("Sees a therapist on Tuesdays.", session="s" if cited else None)
        (folder / "_sessions/s.jsonl").write_text(older)
        if index == "rebuilt":
            memory.messages("s")
            memory.reindex()

        [new] = memory.log("s", [user("A new turn")])
        memory.forget(fact.id)
        memory.erase(fact.id)

        assert new.seq == 3 and texts(memory.messages("s")) == ["Hello", "A new turn"]


@pytest.mark.parametrize("deleted_by_hand", [True, False])
def test_nothing_is_erased_on_the_word_of_a_link_whose_digest_differs(folder, deleted_by_hand):
    with Memory(folder) as memory:
        fact = tell(memory)
        path = folder / "_sessions/s.jsonl"
        path.write_text(path.read_text().replace(SAID, "Another machine's message"))
        if deleted_by_hand:
            (folder / "memory.jsonl").write_text("")
        assert memory.erase(fact.id).messages == 0
        assert texts(memory.messages("s")) == ["Another machine's message"]


def test_erasing_an_entry_that_was_deleted_by_hand_takes_its_message_and_echo(folder):
    with Memory(folder) as memory:
        fact = tell(memory)
        memory.log("t", [assistant("Monday is free. Tuesday you see your therapist.")])
        (folder / "memory.jsonl").write_text("")
        assert memory.erase(fact.id).messages == 1
        assert files_holding(folder, "therap") == []


@pytest.mark.parametrize("quoted", [True, False])
def test_from_another_project_a_fact_expands_to_its_evidence_alone(memory, quoted):
    shop, blog = memory.scoped(project="shop"), memory.scoped(project="blog")
    shop.log("s", [user("We will buy Rival Ltd in May. I always use pnpm. Tell nobody.")])
    if quoted:
        trust.save(shop, "Always uses pnpm.", "I always use pnpm")
    else:
        shop.save("Always uses pnpm.", session="s")
    [fact] = blog.entries()

    [message] = blog.expand(fact.id, context=3)

    assert message.text == message.whole.text == "I always use pnpm."
    assert "Rival" not in blog.call("memory_expand", {"name": fact.id})


@pytest.mark.parametrize("how", ["erase", "erase_session", "keep_days"])
def test_other_passes_keep_their_details(memory, home, how):
    memory.log("old", [user(SAID, at="2020-01-01")])
    memory.distill(proposing(note("Has a therapist", "an invented therapist quote")))
    memory.log("new", [user("I bake rye bread.")])
    memory.distill(lambda request: "Sorry, rye is beyond me.")
    memory.distill(proposing(note("Bakes spelt", "an invented spelt quote")))

    if how == "erase":
        memory.erase(memory.save("Sees a therapist on Tuesdays.").id)
    elif how == "erase_session":
        memory.erase_session("old")
    else:
        with Memory(home, keep_days=30) as tidying:
            tidying.search("rye")

    log = json.dumps(memory.passes())
    assert "therapist" not in log and "beyond me" in log and "spelt quote" in log


def test_what_an_erasure_leaves_hidden_can_be_judged_and_erased_by_its_ref(memory, home):
    fact = tell(memory)
    memory.log("t", [assistant("How did it go with your therapist?"), user("Fine.")])
    memory.forget(fact.id)
    [ref] = memory.erase(fact.id).remaining

    assert memory.search("therapist") == []
    assert memory.call("memory_expand", {"name": ref}).startswith("Error")
    assert texts(memory.expand(ref)) == ["How did it go with your therapist?"]
    assert memory.erase(ref).messages == 1
    assert not stored(home, "therap") and texts(memory.messages("t")) == ["Fine."]


def test_a_heading_that_is_quoted_letter_for_letter_is_cut(memory, home):
    fact = memory.save("Is vegetarian.")
    memory.log("t", [assistant("Hello. The second record reads Is vegetarian in the export.")])
    memory.erase(fact.id)
    assert not stored(home, "vegetar")


def test_another_projects_forgotten_entry_or_message_cannot_be_erased(memory):
    shop, blog = memory.scoped(project="shop"), memory.scoped(project="blog")
    shop.log("s", [user("We deploy on Fridays.")])
    fact = shop.forget(shop.save("Deploys on Fridays.", session="s", scope="project").id)
    for name in (fact.id, "s#1"):
        with pytest.raises(NotFound):
            blog.erase(name)


@pytest.mark.parametrize("how", ["entry", "forgotten entry", "session"])
def test_an_erasure_that_fails_at_any_write_is_finished_by_the_next(tmp_path, monkeypatch, how):
    with Memory(tmp_path / "start", single_user=True) as memory:
        fact = tell(memory)
        memory.distill(proposing(note("Invented", "a therapist quote")))
        echo = [assistant("Monday is free. Tuesday you see your therapist.")]
        Host(memory).conversation("sub", delegated=True, parent="s").log(echo)
        Host(memory).conversation("subsub", delegated=True, parent="sub").log(echo)
        if how == "forgotten entry":
            memory.forget(fact.id)
    left = -1

    def failing(write, *arguments, **options):
        nonlocal left
        if (left := left - 1) == -1:
            raise OSError("No space left on device")
        return write(*arguments, **options)

    for name in ("replace", "remove"):
        monkeypatch.setattr(atomic, name, partial(failing, getattr(atomic, name)))
    for allowed in count():
        with Memory(
            folder := shutil.copytree(tmp_path / "start", tmp_path / str(allowed))
        ) as memory:
            erase = (
                partial(memory.erase_session, "s")
                if how == "session"
                else partial(memory.erase, fact.id)
            )
            memory.search("therapist")
            left = allowed
            with suppress(StoreError):
                erase()
            failed, left = left < 0, -1
            erase()
            assert (
                files_holding(folder, "your therapist", "I see a therapist", "therapist quote")
                == []
            )
            assert how == "session" or files_holding(folder, "therap") == []
        if not failed:
            break
    assert allowed > 5


def test_erased_text_leaves_an_older_copy_of_a_transcript_again(folder):
    with Memory(folder) as memory:
        memory.log("s", [user("I keep bees on Mull."), user("I like trains.")])
        older = (path := folder / "_sessions/s.jsonl").read_bytes()
        memory.erase("s#1")
        time.sleep(0.02)  # file clocks tick coarsely
        path.write_bytes(older)
        assert texts(memory.messages("s")) == ["I like trains."]
    assert [p for p in folder.rglob("*") if p.is_file() and b"Mull" in p.read_bytes()] == []


def test_a_torn_line_that_only_starts_like_the_text_does_not_block_its_erasure(folder):
    with Memory(folder) as memory:
        memory.log("s", [user("I always say that tea is best.")])
        memory.log("other", [user("Hello.")])
        with open(folder / "_sessions/other.jsonl", "a") as file:
            file.write('{"seq":2,"role":"user","content":"I always say that rum is')
        assert memory.erase("s#1").messages == 1
