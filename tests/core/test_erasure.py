import shutil

import pytest

from citemem import Erased, Memory, NotFound, StoreError
from citemem.index.terms import terms
from tests.talk import assistant, files_holding, holding, note, proposing, texts, user

ADDRESS = "I live at 8 Heron Quay, overlooking marshes"
TRACES = ["Heron Quay", *terms("Heron Quay overlooking marshes")]
SAID = [user(ADDRESS, id="1"), assistant("Heron Quay it is", id="2")]


def tell(memory):
    """Leaves the address in a transcript, a fact, its history, a refusal and the index."""
    memory.log("other", [user(f"Small talk number {n} about the weather") for n in range(300)])
    memory.distill(proposing())
    memory.log("s", SAID)
    fact = memory.save("Lives at Heron Quay.", session="s")
    memory.update(fact.id, text="Lives at 8 Heron Quay.")
    memory.distill(proposing(note("Lives at Heron Quay", "an invented Heron Quay quote")))
    memory.log("s", [user("Thanks, and the weather?")])
    assert len(holding(memory, "heron")) == 3
    return fact


def test_erasing_an_entry_leaves_no_trace_in_any_file(folder):
    with Memory(folder) as memory, Memory(folder) as other_process:
        fact = tell(memory)
        weakened = memory.update(memory.save("Likes birds.").id, tags=["x"])
        assert other_process.search("heron") and files_holding(folder, *TRACES)
        (folder / "memory.jsonl.citemem-tmp").write_text("Heron Quay, from a killed write")
        assert memory.erase(fact.id) == Erased(1, 2, [], [])
        assert files_holding(folder, *TRACES) == []
        assert other_process.search("heron") == []
        assert texts(memory.messages("s")) == ["Thanks, and the weather?"]
        assert len(memory.history(weakened.id)) == 2


def test_erasing_a_note_takes_its_name_and_what_was_merged_into_it(folder):
    with Memory(folder) as memory:
        memory.log("s", SAID)
        claims = {"a": "Lives at 8 Heron Quay", "b": "Has a home on Heron Quay"}
        added = [note(text, ADDRESS, name=f"heron-quay-{n}") for n, text in claims.items()]
        memory.distill(proposing(*added))
        memory.log("t", [user("Still overlooking marshes")])
        merge = {
            "action": "merge",
            "ids": ["heron-quay-a", "heron-quay-b"],
            "quote": "overlooking marshes",
        }
        memory.distill(proposing(merge))
        assert memory.erase("heron-quay-a").entries == 2
        assert files_holding(folder, *TRACES) == []


def test_erasing_a_session_leaves_no_trace_in_any_file(folder):
    with Memory(folder) as memory:
        memory.log("s", SAID)
        memory.distill(lambda request: "I see: Heron Quay")
        memory.search("heron")
        with open(folder / "_sessions/s.jsonl", "a") as file:
            file.write('{"seq":3,"content":"Heron Qu')
        memory.erase_session("s")
        assert files_holding(folder, *TRACES) == []


def test_erasing_a_user_leaves_not_even_her_name(folder):
    with Memory(folder) as memory:
        memory.save("Owns the store.")
        tell(memory.scoped(user="marit"))
        memory.scoped(user="marit").erase_user()
        memory.scoped(user="marit").search("heron")
        assert files_holding(folder, "marit", *TRACES) == []


def test_the_owners_erasure_spares_other_users_and_files_that_are_not_memories(folder):
    with Memory(folder, lessons_file="../memory.md") as memory:
        tell(memory)
        memory.record("Heron Quay", "Floods.", ["home"])
        memory.scoped(project="shop").save("Ships to Heron Quay.", scope="project")
        memory.scoped(user="bob").save("Keeps bees.")
        (folder / "papers").mkdir()
        (folder / "papers/thesis.md").write_text("Not a memory.")
        memory.erase_user()
        assert files_holding(folder.parent, *TRACES) == []
        assert texts(memory.scoped(user="bob").entries()) == ["Keeps bees."]
        assert (folder / "papers/thesis.md").exists()


@pytest.mark.parametrize("how", ["entry", "forgotten entry", "session", "user"])
@pytest.mark.parametrize("ids", [True, False])
def test_a_resent_history_does_not_bring_back_what_was_erased(memory, how, ids):
    marit = memory.scoped(user="marit")
    said = SAID if ids else [{**message, "id": None} for message in SAID]
    marit.log("s", said)
    fact = marit.save("Lives by the water.", session="s")
    if how == "forgotten entry":
        marit.forget(fact.id)
    erase = {"session": lambda id: marit.erase_session("s"), "user": lambda id: marit.erase_user()}
    erase.get(how, marit.erase)(fact.id)
    marit.reindex()
    assert texts(marit.log("s", [*said, user("And now?")], history=not ids)) == ["And now?"]
    assert marit.search("heron") == []
    assert holding(marit, "now") == ["And now?"]


def test_an_altered_history_does_not_bring_back_what_was_erased(memory):
    memory.log("s", [user(word) for word in ("a", "b", "c")])
    memory.erase_session("s")
    assert texts(memory.log("s", [user(word) for word in ("A", "b", "c")], history=True)) == ["A"]


def test_an_erased_user_is_gone_from_every_read(memory):
    marit = memory.scoped(user="marit")
    fact = tell(marit)
    assert marit.erase_user() == Erased(1, 303, [], [])
    assert memory.users() == marit.entries() == marit.sessions() == marit.passes() == []
    for read in (marit.expand, marit.history):
        with pytest.raises(NotFound):
            read(fact.id)


def test_an_entry_whose_source_was_erased_is_reported_and_says_so(memory):
    memory.log("s", SAID)
    home, birds = (memory.save(text, session="s") for text in ("Lives by water.", "Sees birds."))
    assert memory.erase(home.id).lost_evidence == [birds.id]
    assert memory.expand(birds.id) == []
    assert "erased" in memory.call("memory_expand", {"name": birds.id})
    with pytest.raises(NotFound):
        memory.history(home.id)
    with pytest.raises(NotFound):
        memory.erase_session("misspelt")


def test_an_erasure_while_the_model_runs_reaches_neither_entries_nor_the_log(folder):
    with Memory(folder) as memory:
        memory.log("s", [*SAID, user("Anyway")])

        def model(request):
            memory.erase_session("s")
            memory.log("s", [user("Hello again")])
            return proposing(note("Lives at Heron Quay", ADDRESS))(request)

        memory.distill(model)
        assert files_holding(folder, *TRACES) == []


def test_keep_days_drops_old_messages_that_nothing_cites(home):
    old = [user("Old and cited", at="2020-01-01"), user("Old chatter", at="2020-01-02")]
    with Memory(home) as memory:
        memory.log("s", old[:1])
        fact = memory.save("Cites it.", session="s")
        memory.log("s", [old[1], user("Fresh")])
        assert len(holding(memory, "old")) == 2
    with Memory(home, keep_days=30) as memory:
        assert holding(memory, "old") == ["Old and cited"]
        assert memory.log("s", [*old, user("Fresh")], history=True) == []
        assert texts(memory.expand(fact.id)) == ["Old and cited"]


def test_erasure_takes_only_its_own_projects_namesake(folder):
    for project in ("shop", "blog"):
        (folder / project).mkdir(parents=True)
        (folder / project / "memory.jsonl").write_text(f'{{"id": "1", "content": "{project}"}}')
    with Memory(folder) as memory:
        memory.scoped(project="shop").erase("1")
        assert [texts(memory.scoped(project=p).entries()) for p in ("shop", "blog")] == [
            [],
            ["blog"],
        ]


def test_a_citation_from_another_store_takes_no_message_of_this_one(folder, tmp_path):
    with Memory(tmp_path / "other") as other, Memory(folder) as memory:
        other.log("s", SAID)
        fact = other.save("Lives by the water.", session="s")
        memory.log("s", [user("Unrelated"), assistant("Quite")])
        shutil.copy(tmp_path / "other/memory.jsonl", folder)
        memory.forget(fact.id)
        memory.erase(fact.id)
        assert texts(memory.messages("s")) == ["Unrelated", "Quite"]


@pytest.mark.parametrize("project", ["papers", "example.com/ada/papers"])
def test_a_folder_of_other_files_is_never_claimed_or_erased(folder, project):
    (folder / "papers").mkdir(parents=True)
    (folder / "papers/README.md").write_text("Not a memory.")
    with Memory(folder, project=project) as memory:
        memory.save("Writes papers.", scope="project")
        assert texts(memory.entries()) == ["Writes papers."]
        memory.erase_user()
    assert (folder / "papers/README.md").exists() and files_holding(folder, "Writes") == []


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("_sessions/s.jsonl", lambda text: text.encode("utf-16")),
        ("memory.jsonl", lambda text: text.replace('"tags"', "tags").encode()),
    ],
)
def test_erasure_does_not_claim_success_over_what_it_cannot_read(folder, name, damage):
    with Memory(folder) as memory:
        memory.log("s", SAID)
        fact = memory.save("Lives at Heron Quay.", session="s")
        (folder / name).write_bytes(damage((folder / name).read_text()))
        with pytest.raises(StoreError, match=f"Nothing was erased.*{name[-7:]}"):
            memory.erase(fact.id)


def test_erasing_a_fact_takes_the_message_that_it_quotes(memory):
    memory.log("s", [*SAID, user("Remember that Heron Quay address")])
    saving = {"action": "save", "content": "Lives at Heron Quay.", "quote": "live at 8 Heron Quay"}
    memory.call("memory", saving, session="s")
    memory.erase(memory.entries()[0].id)
    assert memory.scoped(project="shop").log("s", SAID) == []
    assert not any("live at 8" in message.text for message in memory.messages("s"))


def test_keep_days_spares_a_cited_turn_that_was_edited_by_hand(folder):
    with Memory(folder) as memory:
        memory.log("s", [user("I keep beez", at="2020-01-01")])
        memory.save("Keeps bees.", session="s")
    path = folder / "_sessions/s.jsonl"
    path.write_text(path.read_text().replace("beez", "bees"))
    with Memory(folder, keep_days=30) as memory:
        assert "I keep bees" in holding(memory, "bees")
