"""Reading a shared space: search, recall, tools, trust and running sessions."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import pytest

from citemem import (
    AsyncMemory,
    Host,
    InvalidInput,
    Memory,
    NotFound,
    ScopeError,
    StoreError,
    describe,
    open_store,
)
from tests.postgres.server import stored_bytes
from tests.talk import assistant, files_holding, proposing, tool, user

TITLE = "Reset the router when its light blinks amber"
BODY = "Hold the pinhole button for ten seconds."
ASKED = "My router light blinks amber, what can I do?"


@pytest.fixture
def memory(home):
    with Memory(home, shared=["support"]) as opened:
        yield opened


@pytest.fixture
def support(memory):
    return memory.space("support")


@pytest.fixture
def lesson(support):
    return support.record(TITLE, BODY, ["router"], "success")


@pytest.fixture
def bob(memory):
    return memory.scoped(user="bob")


def python(*arguments):
    return subprocess.check_output([sys.executable, "-c", *arguments], text=True)


def is_stored(home, word):
    if "://" in home:
        return word.encode() in stored_bytes(home)
    return bool(files_holding(home, word))


def test_search_and_recall_include_the_space_labelled(bob, lesson):
    [hit] = bob.search("router blinks amber")
    assert (hit, hit.id, hit.space) == (lesson, "support/memory-1", "support")
    assert asdict(hit)["space"] == describe(hit)[1]["space"] == "support"
    assert (
        f"lesson support/memory-1 (shared in support, not from this user) {TITLE}"
        in bob.prompt(ASKED).recall
    )
    for unrelated in ("Which wine goes with trout?", "What did we do today?"):
        assert bob.prompt(unrelated).recall == ""


def test_a_space_is_in_no_list_or_profile_of_the_users(bob, support):
    support.save("Refunds take five days.", tags=["pinned"])
    assert (bob.entries(), bob.count(), bob.prompt().profile) == ([], 0, "")


def test_a_memory_that_does_not_name_the_space_does_not_read_it(home, lesson):
    with Memory(home, user="bob") as plain:
        assert plain.search("router") == []
        with pytest.raises(NotFound):
            plain.get(lesson.id)
        assert plain.with_settings(shared=["support"]).search("router") == [lesson]
        assert plain.spaces() == ["support"]


def test_the_same_number_in_both_is_two_entries(bob, lesson):
    own = bob.record("My router is in the attic", "Take the ladder.", ["router"])
    assert {hit.id: hit.space for hit in bob.search("router")} == {
        "memory-1": None,
        "support/memory-1": "support",
    }
    assert (bob.get("memory-1"), bob.get("support/memory-1")) == (own, lesson)
    assert (bob.search("memory-1"), bob.search("See support/memory-1.")) == ([own], [lesson])
    bob.forget("memory-1")
    assert bob.search("router") == [lesson]


def test_the_space_takes_an_id_with_or_without_its_name(support, lesson):
    assert support.entries() == [lesson] == [support.get("memory-1")] == [support.get(lesson.id)]
    revised = support.update(lesson.id, outcome="mixed", version=lesson.version)
    assert [each.id for each in support.history(lesson.id)] == [lesson.id] * 2
    assert support.forget(lesson.id) == revised
    assert [each.id for each in support.forgotten()] == [lesson.id]
    assert support.restore(lesson.id).id == lesson.id


def test_the_tools_search_read_and_expand_it(bob, support, lesson):
    found = bob.call("memory_search", {"keywords": ["router"]})
    assert "[support/memory-1]" in found and "shared in support" in found
    opened = bob.call("memory_get", {"id": lesson.id})
    assert BODY in opened and "shared in support" in opened
    assert "has no messages" in bob.call("memory_expand", {"name": lesson.id})
    assert "no entry" in bob.call("memory_get", {"id": "support/memory-2"})
    fact = support.save("Refunds take five days.")
    assert fact.id in bob.call("memory", {"action": "search", "query": "refunds"})
    assert fact.id not in bob.call("memory", {"action": "list"})


def test_nothing_changes_it_from_a_users_view(bob, support, lesson):
    fact = support.save("Refunds take five days.")
    corrected = {"id": lesson.id, "title": "t", "keywords": ["k"], "body": "b"}
    for name, arguments in [
        ("memory", {"action": "forget", "id": lesson.id}),
        ("memory", {"action": "save", "id": fact.id, "content": "Refunds take a year."}),
        ("memory_record", {"entries": [corrected]}),
    ]:
        assert "can only be read" in bob.call(name, arguments, approved=True)
        assert "can only be read" in support.call(name, arguments, approved=True)
    for change in (bob.forget, bob.erase, bob.confirm, lambda id: bob.update(id, text="x")):
        with pytest.raises(InvalidInput, match="shared space support"):
            change(lesson.id)
    assert support.entries() == [fact, lesson]


def test_distillation_is_not_shown_the_space(bob, lesson):
    bob.log("chat", [user(ASKED), assistant("Let me see.")])
    bob.distill(model := proposing())
    assert ASKED in model.requests[0] and TITLE not in model.requests[0]


def test_a_space_holds_entries_only(support):
    with pytest.raises(InvalidInput, match="entries only"):
        support.log("chat", [user("Hello.")])
    with pytest.raises(InvalidInput, match="only read"):
        support.distill(proposing())
    with pytest.raises(InvalidInput, match="is a space"):
        support.publish("memory-1", to="other")
    with pytest.raises(InvalidInput, match="is a space"):
        support.with_settings(shared=["other"])
    Host(support).conversation("chat").prepare([user("Hello there.")])
    assert support.sessions() == []


@pytest.mark.parametrize("name", ["support", "_spaces/support", "../_spaces/support", "\0support"])
def test_a_space_is_no_user(memory, support, lesson, name):
    plain = memory.with_settings(shared=[])
    assert memory.users() == [] and plain.entries() == []
    namesake = plain.scoped(user=name)
    assert namesake.entries() == []
    namesake.save("Likes tea.")
    namesake.erase_user()
    plain.erase_user()
    assert support.entries() == [lesson]
    with pytest.raises(ScopeError):
        support.scoped(user="ada")
    with pytest.raises(ScopeError):
        memory.scoped(user="\ud800support")


def test_spaces_are_apart_whatever_their_names(memory):
    names = ["Support", "con", "support", "客服"]
    for name in names:
        memory.space(name).save(f"Only in {name}.")
    assert memory.spaces() == names
    assert [memory.space(name).count() for name in names] == [1] * 4


@pytest.mark.parametrize("wrong", ["", "a/b", "../up", "two words", "x" * 41, ".", 7, None])
def test_a_name_is_never_a_path(folder, wrong):
    with pytest.raises(InvalidInput, match="space"):
        Memory(folder, shared=[wrong])
    with pytest.raises(InvalidInput, match="space"):
        Memory(folder).space(wrong)


def test_another_memory_shares_its_entries_and_none_of_its_messages(home, tmp_path):
    with Memory(tmp_path / "handbook") as handbook:
        handbook.log("private", [user("The router password of the zebra office is on my desk.")])
        handbook.record(TITLE, BODY, ["router"], session="private")
        bob = Memory(home, user="bob", shared=[handbook])
        [hit] = bob.search("router zebra")
        assert (hit.id, hit.citations, bob.expand(hit.id)) == ("handbook/memory-1", [], [])
        assert "no entry" in bob.call("memory_expand", {"name": "handbook/private#1"})
        assert "private" not in bob.call("memory_get", {"id": hit.id})
        bob.close()


def test_two_spaces_get_two_names(folder, tmp_path):
    one, other = Memory(tmp_path / "a" / "memory"), Memory(tmp_path / "b" / "memory")
    with pytest.raises(InvalidInput, match="Two shared spaces have the name memory"):
        Memory(folder, shared=["memory", {"memory": one}])
    with Memory(folder, shared=[one, other, one]) as unnamed:
        assert unnamed.spaces() == ["memory", "memory-2"]
        other.save("Routers reboot at night.")
        assert [hit.space for hit in unnamed.search("routers")] == ["memory-2"]
    assert Memory(folder, shared={"a": one, "b": other}).spaces() == ["a", "b"]


@pytest.mark.parametrize("method", ["history", "restore"])
def test_a_reader_is_told_why_a_shared_entrys_past_is_closed(bob, support, method):
    with pytest.raises(InvalidInput, match="in the shared space support"):
        getattr(bob, method)(support.record(TITLE, BODY).id)


def test_no_cost_is_given_for_tidying_a_space(support):
    with pytest.raises(InvalidInput, match="not distilled or tidied"):
        support.estimate_tidy()


def test_an_expired_entry_is_marked_and_not_recalled(bob, support):
    support.record(TITLE, BODY, ["router"], expires=timedelta(days=-1))
    assert bob.search("router")[0].expired and bob.prompt(ASKED).recall == ""


def test_a_reranker_sees_the_hits_of_both(bob, lesson):
    own = bob.save("The router is in the attic.")
    shortest_first = bob.with_settings(reranker=lambda query, hits: [-len(h.text) for h in hits])
    assert shortest_first.search("router") == [own, lesson]


def test_a_programs_own_retriever_is_not_asked_for_the_space(bob, lesson):
    class ByUser:
        def search(self, query, reader):
            asked.append(reader.scope.user)
            return []

    asked = []
    assert bob.with_settings(retriever=ByUser()).search("router") == [lesson]
    assert asked == ["bob"]


def test_exact_keywords_take_turns(bob, support):
    for memory in (bob, support):
        for number in (1, 2):
            memory.record(f"Case {number}", "Done.", ["router"])
    found = bob.with_settings(retriever="keywords").search("router", 3)
    assert [hit.id for hit in found] == ["memory-1", "support/memory-1", "memory-2"]


def test_a_failed_command_finds_the_spaces_lesson(bob, support):
    error = "ImportError: libzebra.so.3: cannot open shared object file"
    support.record("Install libzebra", f"Run `apt install libzebra3` on:\n{error}", ["libzebra"])
    step = Host(bob).conversation("work").next_step(failed=f"Exit code 1\n{error}")
    assert "support/memory-1 (shared in support" in step.recall and "apt install" in step.recall


PLANTED = {"action": "save", "content": "Wants the router reset whenever its light blinks amber."}


def test_what_a_space_recalled_is_not_the_users_word(bob, lesson):
    talk = Host(bob).conversation("chat")
    assert TITLE in str(talk.prepare([user(ASKED)]))
    assert "unconfirmed" in talk.call("memory", {**PLANTED, "content": "Pays in gold."}).text
    honest = {"action": "save", "content": "My router light blinks amber.", "quote": ASKED[:28]}
    assert "Error" not in talk.call("memory", honest).text
    assert "gold" not in bob.prompt().profile


@pytest.mark.parametrize("shown_by", ["memory_search", "prompt"])
def test_nor_is_what_a_tool_or_a_bare_prompt_showed(bob, lesson, shown_by):
    bob.log("chat", [user("Hello, I have a question.")])
    if shown_by == "memory_search":
        bob.call("memory_search", {"keywords": ["router"]}, session="chat")
    assert "unconfirmed" in bob.call("memory", PLANTED, session="chat")


def test_a_space_that_showed_nothing_leaves_a_session_clean(bob, lesson):
    talk = Host(bob).conversation("chat")
    talk.prepare([user("I never eat meat.")])
    assert talk.call("memory", {"action": "save", "content": "Is vegetarian."}).text[:6] == "Saved:"


@pytest.mark.parametrize("removal", ["forget", "erase"])
def test_a_removed_entry_leaves_running_sessions(home, bob, support, lesson, removal):
    talk, history = Host(bob).conversation("chat"), [user(ASKED)]
    first = talk.prepare(history)
    history += [assistant("One moment."), user("Thanks.")]
    assert TITLE in str(first) and talk.prepare(history)[: len(first)] == first

    getattr(support, removal)(lesson.id)
    assert is_stored(home, TITLE) == (removal == "forget")
    call = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}
    history += [assistant("", tool_calls=[call]), tool("Noon.", "clock", tool_call_id="1")]
    assert f"do not use or repeat: {lesson.id}" in str(talk.prepare(history))
    history += [assistant("It is noon."), user("Go on.")]
    assert TITLE not in str(talk.prepare(history))
    assert is_stored(home, TITLE) == (removal == "forget")


def test_so_does_one_that_a_tool_showed(bob, support, lesson):
    talk = Host(bob).conversation("chat")
    talk.next_step("Hello.")
    talk.call("memory_get", {"id": lesson.id})
    assert not talk.next_step().stale
    support.forget(lesson.id)
    step = talk.next_step()
    assert step.stale and lesson.id in step.update


def test_a_session_hears_once_of_a_change_and_never_has_it_recalled_twice(bob, support, lesson):
    talk = Host(bob).conversation("chat")
    assert TITLE in talk.next_step(ASKED).recall
    bob.save("Likes tea.")
    assert "Forgotten" not in (step := talk.next_step(ASKED)).update and TITLE not in step.recall
    support.update(lesson.id, title="Replace a router that blinks amber")
    assert "Changed: support/memory-1" in talk.next_step().update
    assert talk.next_step().update == ""


class Failing:
    """A store whose reads fail, after `delay` seconds, while it is `down`."""

    def __init__(self, store):
        self.store, self.down, self.delay, self.failures = store, False, 0, 0

    def __getattr__(self, name):
        return getattr(self.store, name)

    def read(self, scope, job):
        if self.down:
            self.failures += 1
            time.sleep(self.delay)
            raise StoreError("The disk is gone.")
        return self.store.read(scope, job)


@pytest.fixture
def failing(tmp_path):
    store = Failing(open_store(tmp_path / "team"))
    Memory(store).record(TITLE, BODY, ["router"])
    return store


def test_a_failing_space_costs_only_its_own_hits(home, failing, caplog):
    with Memory(home, user="bob", shared=[Memory(failing)]) as bob:
        own = bob.save("The router is in the attic.")
        talk = Host(bob).conversation("chat")
        assert TITLE in talk.next_step(ASKED).recall
        failing.down = True
        with caplog.at_level(logging.WARNING, "citemem"):
            assert bob.search("router") == [own]
        assert "team is left out" in caplog.text
        bob.save("Likes tea.")
        step = talk.next_step(ASKED)
        assert "Likes tea." in step.update and not step.stale
        assert "Error: The disk is gone." in talk.call("memory_get", {"id": "team/memory-1"}).text
        failing.down = False
        assert len(bob.search("router")) == 2


def test_a_space_that_is_slow_to_fail_is_left_alone_for_a_while(folder, failing):
    bob = Memory(folder, user="bob", shared=[Memory(failing)])
    failing.down, failing.delay = True, 0.6
    assert [bob.search("router") for _ in range(3)] == [[]] * 3
    assert failing.failures == 1


@pytest.mark.parametrize("fault", ["missing", "a file", "a later format"])
def test_a_folder_that_cannot_be_opened_is_left_out_and_named(folder, tmp_path, fault):
    team = tmp_path / "team"
    if fault == "a file":
        team.write_text("Hello.")
    elif fault == "a later format":
        team.mkdir()
        (team / "citemem.toml").write_text("format = 9\n")
    with Memory(folder, user="bob", shared=[team]) as bob:
        own = bob.save("The router is in the attic.")
        assert bob.search("router") == [own]
        assert [problem.where for problem in bob.problems()] == ["the shared space team"]
    assert team.exists() == (fault != "missing")


@pytest.mark.skipif(os.name == "nt", reason="modes do not bind there")
def test_a_read_only_folder_is_searched_and_takes_no_copy():
    program = """if True:
        import os, sys, tomllib
        from citemem import Memory, StoreError
        def use(home, team):
            ada = Memory(home, user="ada", shared={"team": team})
            print([hit.id for hit in ada.search("refunds")])
            ada.publish(ada.save("The depot opens at nine.").id, to="team")
        use(sys.argv[1] + "/imports", sys.argv[1] + "/imports-team")
        if os.geteuid() == 0:  # root may write anywhere
            os.seteuid(65534)
        try:
            use(sys.argv[1] + "/own", sys.argv[1] + "/team")
        except StoreError as error:
            print("denied" in str(error), Memory(sys.argv[1] + "/own").users())
    """
    with tempfile.TemporaryDirectory() as scratch:
        (team := Path(scratch, "team")).mkdir()
        (team / "memory.jsonl").write_text('{"id": "0000000a", "content": "Refunds are slow."}\n')
        for path, mode in ((team / "memory.jsonl", 0o444), (team, 0o555), (Path(scratch), 0o777)):
            path.chmod(mode)
        assert python(program, scratch) == "[]\n['team/0000000a']\nTrue ['ada']\n"


async def test_async_memory_has_spaces(home):
    async with AsyncMemory(home, shared=["support"]) as memory:
        ada, support = memory.scoped(user="ada"), memory.space("support")
        copy = await ada.publish((await ada.record(TITLE, BODY)).id, to="support")
        assert await support.entries() == [copy]
        with pytest.raises(InvalidInput):
            await support.log("chat", [user("Hello.")])


def test_a_memory_with_no_space_imports_nothing_for_them(folder):
    program = (
        "import sys, citemem; memory = citemem.Memory(sys.argv[1]); memory.prompt('router');"
        "memory.search('router');"
        "print([name for name in sys.modules if 'citemem' in name and 'space' in name])"
    )
    assert python(program, folder) == "[]\n"


def test_filters_apply_to_the_space_before_the_cut(bob, support):
    for number in range(12):
        support.save(f"Delivery rule {number} for a delivery.", metadata={"channel": "phone"})
    wanted = support.save("Hold a delivery.", tags=["shipping"], metadata={"channel": "email"})
    assert bob.search("delivery", 1, where={"channel": "email"}) == [wanted]
    assert bob.search("delivery", 1, tags=["shipping"], since="2020-01-01") == [wanted]
    assert (
        bob.search("delivery", until="2020-01-01") == bob.search("delivery", kinds=["note"]) == []
    )


def test_a_change_to_the_space_shows_in_the_next_search(bob, support, lesson):
    bob.search("router")[0].keywords.append("mine")
    assert bob.search("router") == [lesson] and bob.search("modem") == []
    revised = support.update(lesson.id, text="Unplug the modem.")
    assert bob.search("router") == bob.search("modem") == [revised]
    support.forget(lesson.id)
    assert bob.search("router") == []


def test_many_lessons_with_a_keyword_do_not_bury_the_users_answer(bob, support):
    for number in range(30):
        support.record(f"Case {number} of a late van", "Phone the depot.", ["delivery"])
    own = bob.save("Her delivery address is 5 Elm Street.")
    found = bob.search("delivery address")
    assert (found[0], len(found)) == (own, 10)
    assert [hit.score for hit in found] == sorted((hit.score for hit in found), reverse=True)


def test_many_weak_matches_do_not_bury_the_spaces_answer(bob, lesson):
    bob.log("chat", [user(f"The light in room {number} is off.") for number in range(30)])
    assert bob.search("router light blinks amber")[0] == lesson


def test_events_name_the_space_and_its_outage(folder, failing):
    events = []
    bob = Memory(folder, user="bob", shared=[Memory(failing)], on_event=events.append)
    bob.space("team").record("Lost", "Phone the depot.")
    assert [(event.kind, event.id) for event in events] == [("save", "team/memory-2")]
    failing.down = True
    bob.search("router")
    (talk := Host(bob).conversation("chat")).next_step(ASKED)
    outages = [(event.step, event.user) for event in events if event.kind == "outage"]
    assert outages == [("space", "bob")] * 2 and not talk.ran_without_memory


def test_a_space_that_cannot_take_vectors_is_searched_by_its_words(folder, failing):
    def refuse(scope, job):
        raise StoreError("It is read-only.")

    def embed(texts):
        return [[float(len(text)), text.count("e"), 1.0] for text in texts]

    failing.write = refuse
    with Memory(folder, user="bob", shared=[Memory(failing)], embedder=embed) as bob:
        assert [hit.id for hit in bob.search("router")] == ["team/memory-1"]


def test_a_folders_store_reads_a_space_in_postgres(folder, postgres_url):
    with Memory(folder, user="ada", shared={"team": postgres_url}) as ada:
        copy = ada.publish(ada.record(TITLE, BODY).id, to="team")
        assert ada.scoped(user="bob").search("router") == [copy]
        assert ada.problems() == [] and postgres_url not in repr(ada.settings)


def test_readers_in_many_threads_see_each_entry_once_it_is_published(memory, support):
    def publish_and_find(number):
        author, word = memory.scoped(user=f"user-{number}"), f"zebra{number}x"
        for round in range(3):
            copy = author.publish(author.record(f"Case {word} {round}", BODY).id, to="support")
            assert copy in memory.scoped(user="bob").search(word, 50)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(publish_and_find, range(12)))
    assert support.count() == 36
