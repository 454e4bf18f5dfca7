"""Exporting a store, and importing that into an empty store or a used one."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citemem import Memory, StoreError
from citemem.stores.files.disk import atomic
from citemem.transfer import import_paths
from tests.core.transfer_samples import (
    everything,
    exchange,
    exported,
    lived_in,
    proposing,
    said,
    without_import_record,
)


@pytest.fixture
def source(tmp_path):
    with Memory(tmp_path / "source") as memory:
        yield memory


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.jsonl"


def contents(memory):
    return without_import_record(everything(memory))


def evidence(memory):
    """By each entry's text, what its citations expand to."""
    return {
        entry.text: [
            (passage.status, passage.quote, [message.text for message in passage.messages])
            for passage in memory.scoped(project=entry.project).expand(entry.id).passages
        ]
        for entry in everything(memory).entries
        if not entry.ended
    }


def edited(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")
    return file


def test_nothing_is_lost_on_the_way_there_and_back(source, memory, file, tmp_path):
    back = Memory(tmp_path / "back")
    whole = contents(lived_in(source))

    for sender, receiver in ((source, memory), (memory, back)):
        report = import_paths(receiver, [exported(sender, file)])

        assert (report.problems, report.remarks) == ([], [])
        assert contents(receiver) == whole
        assert evidence(receiver) == evidence(source)
        assert receiver.search("kiwi") == []
        assert receiver.log("home", exchange("I live at 8 Heron Quay."), history=True) == []
    assert {table for table, _ in whole.state} == {"cursors", "counters", "erased"}
    assert back.record("Next", "Body", ["k"]).id == "memory-3"
    assert back.restore(back.forgotten()[0].id).text == "Allergic to kiwi."


def test_a_repeat_or_a_stores_own_export_changes_nothing(source, memory, file):
    import_paths(memory, [exported(lived_in(source), file)])

    for receiver in (memory, source):
        before = everything(receiver)
        report = import_paths(receiver, [file])
        assert (everything(receiver), report.entries, report.messages) == (before, 0, 0)


def test_another_stores_folder_imports_like_its_export(source, memory, tmp_path):
    lived_in(source).scoped(user="ada").save("Keeps bees.")

    import_paths(memory, [tmp_path / "source"])

    assert contents(memory) == contents(source)
    assert contents(memory.scoped(user="ada")) == contents(source.scoped(user="ada"))


def test_each_user_stays_apart(source, memory, file, tmp_path):
    for user in ("ada", "Ada"):
        source.scoped(user=user).save(f"Is {user}.")
    source.save("Owns it.")

    def facts(memory):
        views = [memory, *(memory.scoped(user=user) for user in memory.users())]
        return {view.user: [fact.text for fact in view.entries()] for view in views}

    import_paths(memory, [exported(source, file, all_users=True)])
    assert facts(memory) == facts(source)
    import_paths((one := Memory(tmp_path / "one")).scoped(user="ada"), [file])
    assert facts(one) == {None: [], "ada": ["Is ada."]}

    other = Memory(tmp_path / "other")
    import_paths(other, [exported(source.scoped(user="Ada"), file)])
    import_paths(other.scoped(user="bob"), [file])
    assert facts(other) == {None: [], "Ada": ["Is Ada."], "bob": ["Is Ada."]}


def test_one_projects_export_holds_nothing_else(source, memory, file):
    lived_in(source).scoped(project="shop").save("Likes pnpm.", session="chat")

    import_paths(memory, [exported(source, file, project="shop")])

    assert not any(word in file.read_text("utf-8") for word in ("Priya", "LC_ALL", "kiwi", "Likes"))
    shop = memory.scoped(project="shop")
    assert {hit.kind for hit in shop.search("pnpm")} == {"note", "message"}
    assert shop.expand("pm").passages[0].quote == "I always use pnpm"
    assert shop.distill(proposing()) == []


def test_clashing_ids_and_sessions_overwrite_nothing_and_cite_rightly(source, memory, file):
    shop = memory.scoped(project="shop")
    shop.log("chat", exchange("I deploy on Tuesdays.", "Good."))
    note = {"action": "add", "type": "project", "name": "pm", "summary": "Tuesdays", "message": 1}
    shop.distill(proposing(note | {"quote": "I deploy on Tuesdays"}))
    shop.record("Ship early", "Before noon.", ["ship"], session="chat")
    memory.log("kiwi", exchange("Kiwis cannot fly.", "True."))
    memory.log("home", exchange("Home is where the bees are."))
    own = evidence(memory)

    report = import_paths(memory, [exported(lived_in(source), file)])

    assert evidence(memory) == own | evidence(source)
    assert shop.get("memory-1").title == "Ship early"
    assert memory.scoped(project="farm").get("memory-3").title == "Pin the locale"
    assert {hit.text for hit in memory.search("kiwi", kinds=["message"])} <= {
        "Kiwis cannot fly.",
        "True.",
    }
    assert memory.search("bees")
    assert [done["changes"][0]["id"] for done in shop.passes()] == ["pm", "pm-2"]
    assert "chat~2" not in {done.session for done in shop.distill(proposing())}
    assert any("memory-1 came in as memory-3" in remark for remark in report.remarks)
    before = everything(memory)
    import_paths(memory, [file])
    assert everything(memory) == before


def test_a_session_that_went_on_in_both_stores_shares_its_start(source, memory, file):
    source.log("chat", exchange("My seat is 47.", "Noted.", "Tea?"))
    import_paths(memory, [exported(source, file)])
    memory.log("chat", [{"role": "assistant", "content": "Green."}])
    source.log("chat", [{"role": "assistant", "content": "Black."}])
    fact = source.save("Drinks black tea.", session="chat")

    import_paths(memory, [exported(source, file)])

    assert [m.text for m in memory.messages("chat")] == [
        "My seat is 47.",
        "Noted.",
        "Tea?",
        "Green.",
    ]
    assert [m.text for m in memory.messages("chat~2")] == ["Tea?", "Black."]
    assert [m.text for m in memory.expand(fact.id)] == ["Tea?", "Black."]


def test_a_later_export_adds_what_is_new_and_replaces_nothing(source, memory, file):
    fact = source.save("Drinks tea.")
    source.log("chat", exchange("one", "two"))
    import_paths(memory, [exported(source, file)])
    source.update(fact.id, text="Drinks coffee.")
    source.log("chat", exchange("three"))

    report = import_paths(memory, [exported(source, file)])

    assert [text for _, text in said(memory)] == ["one", "two", "three"]
    assert [entry.text for entry in memory.entries()] == ["Drinks tea."]
    assert report.remarks == [f"{fact.id} reads differently here, and stays as it is."]
    source.forget(fact.id)
    assert "forgotten in the export" in import_paths(memory, [exported(source, file)]).remarks[0]


@pytest.mark.parametrize("born_here", [True, False])
@pytest.mark.parametrize("removal", ["forget", "erase", "erase_user"])
def test_an_old_export_brings_back_nothing_that_was_removed(
    source, memory, file, removal, born_here
):
    memory.record("Unrelated", "Takes the first id.", ["k"])
    first = memory if born_here else source
    first.log("chat", exchange("I live at 8 Heron Quay."))
    note = {"action": "add", "type": "user", "name": "home", "summary": "Heron Quay", "message": 1}
    first.distill(proposing(note | {"quote": "8 Heron Quay"}, note | {"quote": "9 Heron Quay"}))
    first.save("Heron Quay is home.")
    first.record("Heron Quay parking", "Behind the house.", ["car"])
    import_paths(memory, [exported(first, file)])
    for hit in memory.search("Heron", kinds=["fact", "lesson", "note"]):
        memory.erase_user() if removal == "erase_user" else getattr(memory, removal)(hit.id)

    report = import_paths(memory, [file])

    assert (memory.search("Heron"), report.entries) == ([], 0)
    assert removal == "forget" or "Heron" not in repr(everything(memory))


def test_an_entry_deleted_by_hand_stays_deleted(source, memory, file, tmp_path):
    source.log("chat", exchange("I keep bees."))
    source.record("Bees", "Smoke them first.", ["bees"], session="chat")
    old = exported(source, tmp_path / "old.jsonl")
    (tmp_path / "source" / "memory.md").unlink()
    memory.record("Unrelated", "Has the same id.", ["k"])

    import_paths(source, [old])
    import_paths(memory, [exported(source, file)])

    assert source.entries() == [] and [e.title for e in memory.entries()] == ["Unrelated"]


def test_a_restated_fact_is_not_doubled_or_unforgotten(source, memory, file):
    source.log("chat", exchange("I sing tenor."))
    source.save("Sings tenor.", session="chat")
    source.save("Keeps bees.")
    memory.save("keeps  BEES.")
    memory.forget(memory.save("Sings tenor.").id)

    import_paths(memory, [exported(source, file)])

    assert [entry.text for entry in memory.entries()] == ["keeps BEES."]
    assert memory.search("tenor") == []


def test_secrets_in_an_export_are_masked_and_its_citations_still_hold(
    source, memory, file, monkeypatch
):
    key = "sk-" + "a1B2" * 8
    with monkeypatch.context() as unmasked:
        unmasked.setattr("citemem.transcripts.normalize.redact", str)
        unmasked.setattr("citemem.model.validation.redact", str)
        source.log("chat", exchange(f"With {key} I always use pnpm."))
        note = {"action": "add", "type": "user", "name": "pm", "summary": "pnpm", "message": 1}
        source.distill(proposing(note | {"quote": "I always use pnpm"}))
        source.save(f"The key is {key}")
    assert key in exported(source, file).read_text("utf-8")

    import_paths(memory, [file])

    assert key not in repr(everything(memory))
    [passage] = memory.expand("pm").passages
    assert (passage.status, passage.quote) == ("ok", "I always use pnpm")


def test_an_entry_that_breaks_a_rule_is_named_and_its_turns_stay(source, memory, file):
    source.log("chat", exchange("I keep bees."))
    source.record("Bees", "BODY", ["bees"], session="chat")
    edited(exported(source, file), "BODY", "Fine.\\n# Forged {memory-9}")

    [problem] = import_paths(memory, [file]).problems

    assert "lesson memory-1" in problem.where and "heading" in problem.what
    assert [hit.kind for hit in memory.search("bees")] == ["message"]


def test_odd_ids_and_extra_fields_cannot_forge_anything(source, memory, file):
    source.record("Bees", "Smoke them first.", ["bees"])
    extra = json.dumps({"project": "shop", "unconfirmed": True, "by": "hand"})
    edited(exported(source, file), '"id":"memory-1"', f'"id":"../x:memory-1","extra":{extra}')

    import_paths(memory, [file])
    memory.reindex()

    [lesson] = memory.entries()
    assert (lesson.id, lesson.confirmed, lesson.extra) == ("memory-2", True, {"by": "hand"})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{"type":"end"}', "", "cut short"),
        ('"type":"tie","key":"', '"type":"tie","key', "not valid JSON"),
        ('"key":"lessons"', '"key":"../lessons"', "no record with the key"),
        ('"seq":2', '"seq":"two"', "seq must be a whole number"),
        ('"done":2', '"done":"all"', "cursor: Expected `int`"),
        ('{"citemem":"export",', "{", "its first line"),
        ('"format":1', '"format":2', "upgrade"),
    ],
)
def test_a_damaged_export_is_refused_whole(source, folder, file, old, new, cause):
    edited(exported(lived_in(source), file), old, new)

    report = import_paths(Memory(folder), [file])

    assert cause in report.problems[0].what
    assert not folder.exists()


@pytest.mark.parametrize(
    "saved",
    [
        lambda records: json.dumps(records),
        lambda records: "\ufeff" + "\r\n\r\n".join(json.dumps(r, indent=2) for r in records),
        lambda records: re.sub(r": (\d+)([,}])", r": \1.0\2", "\n".join(map(json.dumps, records))),
        lambda records: re.sub(r": (\d+)([,}])", r': "\1"\2', "\n".join(map(json.dumps, records))),
    ],
    ids=["one array", "indented on Windows", "1.0", "numbers in quotes"],
)
def test_an_export_that_another_tool_saved_again_reads_the_same(source, folder, file, saved):
    records = list(map(json.loads, exported(lived_in(source), file).read_bytes().splitlines()))
    file.write_bytes(saved(records).encode())

    assert not import_paths(memory := Memory(folder), [file]).problems
    assert evidence(memory) == evidence(source)


def test_an_import_that_was_cut_short_is_finished_by_the_next(source, file, tmp_path, monkeypatch):
    exported(lived_in(source), file)
    append, left = atomic.append, 0

    def failing(*arguments, **options):
        nonlocal left
        if (left := left - 1) == -1:
            raise OSError("No space left on device")
        return append(*arguments, **options)

    monkeypatch.setattr(atomic, "append", failing)
    for allowed in range(8):
        left, memory = allowed, Memory(tmp_path / f"store-{allowed}")
        with pytest.raises(StoreError):
            import_paths(memory, [file])
        import_paths(memory, [file])

        assert evidence(memory) == evidence(source)
        assert (memory.search("kiwi"), len(memory.forgotten())) == ([], 1)


words = st.text(min_size=1, max_size=30).filter(lambda text: text.split())


@settings(max_examples=15)
@given(name=words, texts=st.lists(words, min_size=1, max_size=3))
def test_any_text_makes_the_trip(tmp_path_factory, name, texts):
    root = tmp_path_factory.mktemp("trip")
    with Memory(root / "a", user=name, project=name) as a, Memory(root / "b", user=name) as b:
        a.log(name, exchange(*texts))
        a.save(texts[0], session=name, scope="project")

        assert not import_paths(b, [exported(a, root / "export")]).problems
        assert contents(b) == contents(a)


@pytest.mark.parametrize("removal", [None, "forget", "erase"])
def test_messages_that_come_home_under_another_name_are_known(source, memory, file, removal):
    memory.log("chat", exchange("I live at 8 Heron Quay."))
    fact = memory.save("Lives by a quay.", session="chat")
    source.log("chat", exchange("I keep bees."))
    import_paths(source, [exported(memory, file)])
    if removal:
        getattr(memory, removal)(fact.id)

    for _ in range(2):
        import_paths(memory, [exported(source, file)])
        import_paths(source, [exported(memory, file)])

    assert len(memory.search("Heron")) == (0 if removal else 1)
    assert len(memory.search("bees")) == len(source.search("bees")) == 1


def test_an_erased_lesson_does_not_come_home_under_another_id(source, memory, file):
    source.record("Unrelated", "Takes the first id.", ["k"])
    memory.record("Heron Quay parking", "Behind the house.", ["car"])
    import_paths(source, [exported(memory, file)])
    memory.erase("memory-1")

    import_paths(memory, [exported(source, file)])

    assert [lesson.title for lesson in memory.entries()] == ["Unrelated"]
