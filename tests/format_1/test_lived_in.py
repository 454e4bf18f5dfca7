"""`lived_in/` has one life three times, as version 0.1.0 left it: files, an export and a database.

In it a fact was forgotten on request, one corrected, one erased and one deleted by hand (in the
database, forgotten); a lesson was corrected and one forgotten; two notes were merged; and a session
and the user eve were erased.
"""

import shutil
from pathlib import Path

import psycopg
import pytest

from citemem import Memory
from citemem.transfer import export, import_paths
from tests.talk import assistant, holding, texts, user

LIVED_IN = Path(__file__).parent / "lived_in"


@pytest.fixture(params=["files", "export to files", "postgres", "export to postgres"])
def old(request, folder):
    home = request.getfixturevalue("postgres_url") if "postgres" in request.param else folder
    if request.param == "files":
        shutil.copytree(LIVED_IN / "store", folder)
    elif request.param == "postgres":
        server, _, schema = home.partition("&schema=")
        with psycopg.connect(server) as connection:
            connection.execute((LIVED_IN / "postgres.sql").read_bytes())
            connection.execute(f"ALTER SCHEMA released RENAME TO {schema}")
    with Memory(home) as memory:
        if "export" in request.param:
            assert import_paths(memory, [LIVED_IN / "export.jsonl"]).problems == []
        yield memory.scoped(project="shop")


def test_it_opens_whole(old):
    assert {entry.heading: len(old.expand(entry.id)) for entry in old.entries()} == {
        "Parks the bike at Ostkreuz.": 2,
        "Lives at 22 Mill Lane.": 4,
        "Uses pnpm with frozen lockfiles": 3,
        "Pin the locale": 3,
    }
    assert texts(old.history("memory-1")) == ["Set LANG.", "Set LC_ALL=C before sorting."]
    assert [entry.merged_into for entry in old.history("lock")] == ["pm"]
    assert old.passes()[0]["refused"][0]["quote"] == "an invented yarn quote"
    assert old.prompt().profile.index("Ostkreuz") < old.prompt().profile.index("Mill Lane")
    assert old.users() == ["bob"] and len(holding(old.scoped(user="bob"), "tenor")) == 2
    assert [problem for problem in old.problems() if "permission" not in problem.what] == []
    assert old.record("Next", "Body.").id == "memory-3"


def test_what_was_forgotten_erased_or_corrected_stays_so(old, tmp_path, request):
    with open(tmp_path / "again.jsonl", "w", encoding="utf-8") as file:
        export(old, file)
    with Memory(tmp_path / "copy", project="shop") as copy:
        import_paths(copy, [tmp_path / "again.jsonl"])
        old.reindex()
        for memory in (old, copy):
            assert texts(memory.messages("health")) == [
                "My bike is parked at Ostkreuz.",
                "A good spot.",
            ]
            assert texts(memory.messages("ask")) == ["What rhymes with orange?"]
            assert memory.search("蜜蜂") == memory.messages("cache") == []
            assert "Heron" not in memory.prompt("Do I live at Heron Quay?").recall
            assert memory.log("gone", [user("I once stole a traffic cone.")], history=True) == []
    if "export" not in request.node.name:  # an export names its users, so it has none who is erased
        assert old.scoped(user="eve").log("chat", [user("I collect thimbles.")], history=True) == []
    assert old.log("health", [user("I see a therapist on Tuesdays.", id="h1")]) == []


def test_what_was_forgotten_can_be_restored_or_erased(old):
    by_heading = {entry.heading: entry.id for entry in old.forgotten()}

    old.restore(by_heading["Warm the cache"])
    erased = old.erase(by_heading["Sees a therapist on Tuesdays."])

    assert len(old.messages("cache")) == 2
    assert erased.entries == 1 and holding(old, "therapist") == []
    assert texts(old.messages("echo"))[1] == "Monday is free. Your bike is at Ostkreuz."
    assert texts(old.messages("ask")) == ["What rhymes with orange?"]


def test_the_echoes_of_what_was_forgotten_are_hidden_until_it_is_restored(old):
    assert holding(old, "therapist") == []
    old.log("later", [assistant("It is sunny. On Tuesdays you see your therapist.")])
    assert texts(old.messages("echo"))[1] == "Monday is free. Your bike is at Ostkreuz."
    assert texts(old.messages("later")) == ["It is sunny."]

    old.restore(next(entry.id for entry in old.forgotten() if "therapist" in entry.text))

    assert all("therapist" in texts(old.messages(name))[-1] for name in ("echo", "later"))


def test_an_old_entry_is_forgotten_by_the_sentence(old):
    old.log("later", [assistant("It is sunny. Your bike is parked at Ostkreuz.")])
    bike = next(entry for entry in old.entries("fact") if entry.pinned)

    old.forget(bike.id)

    assert holding(old, "ostkreuz") == []
    assert texts(old.messages("health")) == ["A good spot."]
    assert texts(old.messages("later")) == ["It is sunny."]
    old.restore(bike.id)
    assert len(holding(old, "ostkreuz")) == 4
