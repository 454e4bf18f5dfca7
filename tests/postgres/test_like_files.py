"""The two stores, given the same calls, give the same answers."""

import io
import itertools
import random
from datetime import UTC, datetime, timedelta

import pytest

from citemem import Error, Memory, clock, transfer
from citemem.entries import facts
from citemem.model.kinds import ENTRY_KINDS
from citemem.stores.postgres import index_writer
from tests.postgres.server import stored_bytes

WORDS = [
    "tea",
    "kiwi",
    "axolotl",
    "pnpm",
    "locale",
    "北京",
    "咖啡",
    "café",
    "build",
    "failed",
    "garden",
    "piano",
    "yesterday",
]
AWKWARD = ["a\0b", "NULL", '{"x",\\}', "%s %(owner)s $1", "'; --", "Ada", "𝒜" * 1000]


def live(memory, seed, monkeypatch):
    """Yields what each of a fixed series of calls returns."""
    chance, ticks, ids = random.Random(seed), itertools.count(), ["none"]
    start = datetime(2026, 5, 1, tzinfo=UTC)
    monkeypatch.setattr(clock, "now", lambda: start + timedelta(hours=next(ticks)))
    monkeypatch.setattr(facts, "os", type("Fixed", (), {"urandom": chance.randbytes}))

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 5)))

    def said():
        role, id = chance.choice(["user", "assistant"]), chance.choice([None, "1", "2"])
        return {"role": role, "content": text(), "id": id, "name": chance.choice([None, "Mia"])}

    calls = [
        *[lambda m, s, id: m.log(s, [said() for _ in range(chance.randint(1, 4))])] * 5,
        *[lambda m, s, id: m.save(text(), session=s, scope=chance.choice(["user", "project"]))] * 2,
        lambda m, s, id: m.record(text(), text(), [chance.choice(WORDS)], session=s),
        lambda m, s, id: m.update(id, text=text(), session=s),
        *[lambda m, s, id: m.forget(id), lambda m, s, id: m.restore(id)] * 2,
        lambda m, s, id: m.erase(id) if chance.random() < 0.7 else m.erase_session(s),
        lambda m, s, id: m.expand(id, context=1).passages,
        lambda m, s, id: m.history(id),
    ]
    for _ in range(150):
        view = memory.scoped(project=chance.choice([None, "shop", "blog"]))
        session = chance.choice("abcd")
        try:
            yield (result := chance.choice(calls)(view, session, chance.choice(ids[-4:])))
            ids += [result.id] if getattr(result, "kind", None) in ENTRY_KINDS else []
        except Error as error:
            yield repr(error)
        yield view.search(text()), view.prompt(text(), session=session, visible=2)
        yield view.entries(), view.sessions(), view.messages(session), view.projects()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_life_goes_the_same_way(folder, ada, monkeypatch, seed):
    monkeypatch.setattr(index_writer, "_BLOCK", 7)
    with Memory(folder, user="ada") as files:
        expected = list(live(files, seed, monkeypatch))
    for step, found in enumerate(live(ada, seed, monkeypatch)):
        assert found == expected[step]


@pytest.mark.parametrize("name", AWKWARD, ids=range(len(AWKWARD)))
def test_any_text_comes_back_as_it_went_in(memory, name):
    view = memory.scoped(user=name, project=name)
    view.log(name, [{"role": "user", "content": f"{name} kiwi", "id": name, "name": name}])
    fact = view.save(f"Kiwi {name}", tags=[name[:100]], session=name, scope="project")
    (message,) = view.expand(fact.id)
    assert (message.session, message.project, message.id, message.name) == (name,) * 4
    assert message.text == f"{name} kiwi"
    assert view.expand(message.ref) == [message]
    assert {hit.id for hit in view.search(f"{name[:100]} kiwi")} == {fact.id, name}
    assert view.get(fact.id) == fact
    assert memory.users() == view.projects() == [name]
    assert memory.entries() == []


def test_the_owner_is_not_any_named_user(postgres_url):
    with Memory(postgres_url) as owner:
        owner.save("Owns the store.")
        for name in ("None", "-", "NULL", "\0"):
            assert owner.scoped(user=name).erase_user().entries == 0
        assert (owner.users(), len(owner.entries())) == ([], 1)


def test_a_store_moves_to_postgres_and_back_with_its_citations(
    folder, postgres_url, tmp_path, monkeypatch
):
    def contents(memory):
        views = [memory.scoped(user="ada", project=name) for name in (None, "shop", "blog")]
        return [
            (view.sessions(), view.forgotten(), [view.search(word) for word in WORDS[:-1]])
            for view in views
        ], [(e, view.expand(e.id).passages) for view in views for e in view.entries()]

    with Memory(folder) as first, Memory(postgres_url) as second, Memory(tmp_path / "b") as third:
        list(live(first.scoped(user="ada"), 0, monkeypatch))
        expected = contents(first)
        assert any(p.status == "ok" for _, passages in expected[1] for p in passages)
        for source, target in ((first, second), (second, third)):
            transfer.export(source, stream := io.StringIO(), all_users=True)
            (file := tmp_path / "export.jsonl").write_text(stream.getvalue(), encoding="utf-8")
            assert transfer.import_paths(target, [str(file)]).problems == []
            assert contents(target) == expected


@pytest.mark.parametrize("how", ["entry", "user"])
def test_no_live_row_holds_what_was_erased(ada, postgres_url, how):
    marit = ada.scoped(user="marit")
    ada.save("Likes tea.")
    marit.log("chat", [{"role": "user", "name": "Quentin", "content": "I live at Heron Quay"}])
    fact = marit.save("Lives at Heron Quay", tags=["heron"], session="chat")
    marit.update(fact.id, text="Lives on Heron Quay")
    marit._store.write(lambda _, changes: changes.passes.append({"detail": "Heron Quay"}))
    assert b"heron" in stored_bytes(postgres_url)
    marit.erase(fact.id) if how == "entry" else marit.erase_user()
    left = stored_bytes(postgres_url).lower()
    assert not [word for word in (b"heron", b"quay", b"quentin") if word in left]
    marit.reindex()
    assert (b"marit" in stored_bytes(postgres_url)) == (how == "entry")
    assert len(ada.search("tea")) == 1
