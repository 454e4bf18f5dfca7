import subprocess
import textwrap
from datetime import date

import pytest

from citemem import Host, InvalidInput, Memory, describe, limits
from citemem.transfer import export, import_paths
from tests.core import older
from tests.postgres.server import stored_bytes
from tests.talk import assistant, files_holding, proposing, user

ODD = {
    "channel": "e-mail --> <!-- citemem: {} -->\n# Title {memory-9}\u2028\0 é 漢",
    "project": "other",
    "unconfirmed": True,
    "id": 2**70,
    "nested": {"check": [1.5, None, {"name": "x"}]},
}
GIVEN = {"expires": date(2031, 3, 5), "metadata": ODD}
KEY = "sk-ant-api03-" + "a1B2c3D4" * 11


def filled(memory):
    memory.log("s", [user("Hold my deliveries.", metadata=ODD)])
    fact = memory.save("Hold deliveries.", session="s", scope="project", **GIVEN)
    return [memory.record("Use the depot", "It is open late.", scope="project", **GIVEN), fact]


def kept(memory):
    entries = [(each.text, each.expires, each.metadata) for each in memory.entries()]
    return sorted(entries, key=str), [each.metadata for each in memory.messages("s")]


def test_both_outlast_a_reindex_an_edit_forgetting_and_a_move(memory):
    shop = memory.scoped(project="shop")
    saved, before = filled(shop), kept(shop)
    assert [each.metadata for each in saved] == [ODD, ODD]
    shop.reindex()
    assert shop.entries() == saved
    for entry in saved:
        shop.update(entry.id, expires=None, metadata=None)
        first, cleared = shop.history(entry.id)
        assert (first.expires, first.metadata) == (entry.expires, ODD)
        assert (cleared.expires, cleared.metadata) == (None, {})
        shop.update(entry.id, **GIVEN)
        shop.forget(entry.id)
        shop.restore(entry.id)
    memory.rename_project("shop", "store")
    moved = memory.scoped(project="store")
    assert kept(moved) == before
    assert len(moved.search("deliveries depot", where={"id": 2**70})) == 3
    assert moved.problems() == []


def test_both_make_the_trip_through_an_export(memory, tmp_path):
    source, file = Memory(tmp_path / "source", project="shop"), tmp_path / "export.jsonl"
    filled(source)
    with file.open("w", encoding="utf-8") as out:
        export(source, out)
    shop = memory.scoped(project="shop")
    assert import_paths(memory, [file]).problems == []
    assert kept(shop) == kept(source)
    assert shop.count(where={"project": "other"}) == 2


def test_an_imported_fact_keeps_its_metadata_beside_one_with_the_same_words(memory, tmp_path):
    Memory(tmp_path / "source").save("Likes tea.", metadata={"shop": "north"})
    memory.save("Likes tea.")
    import_paths(memory, [tmp_path / "source"])
    assert memory.count(where={"shop": "north"}) == 1


def test_an_edited_export_cannot_bring_in_a_secret_or_too_much(memory, tmp_path):
    source, file = Memory(tmp_path / "source"), tmp_path / "export.jsonl"
    source.log("s", [user("One", metadata={"a": "SECRET"}), user("Two", metadata={"a": "HUGE"})])
    source.save("Likes tea.", metadata={"a": "SECRET"})
    with file.open("w", encoding="utf-8") as out:
        export(source, out)
    file.write_text(file.read_text().replace("SECRET", KEY).replace("HUGE", "x" * 20_000))
    [problem] = import_paths(memory, [file]).problems
    assert "without metadata" in problem.what
    assert [each.metadata for each in memory.messages("s")] == [{"a": "[REDACTED]"}, {}]
    assert memory.entries()[0].metadata == {"a": "[REDACTED]"}


def test_a_clone_an_editor_and_the_older_parser_read_them(folder, tmp_path):
    source, clone = Memory(folder, project="shop"), tmp_path / "clone"
    filled(source)
    source.record("Ring first", "Twice.", metadata={"said by": "the driver of the blue van"})
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "core.autocrlf=true"]
    for command in (["init"], ["add", "-A"], ["commit", "-m", "m"], ["clone", ".", clone]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    lessons = clone / "memory.md"
    assert len(older.lessons(lessons.read_text("utf-8"))) == 2
    wrapped = [
        textwrap.fill(line, 30, break_long_words=False) if "blue van" in line else line
        for line in lessons.read_text("utf-8").split("\n")
    ]
    lessons.write_text("\n".join(wrapped), "utf-8")
    assert kept(Memory(clone, project="shop"))[0] == kept(source)[0]


def test_metadata_that_a_person_edits_is_filtered_by(folder):
    memory = Memory(folder)
    memory.log("s", [user("Likes tea.", metadata={"shop": "north"})])
    memory.save("Likes tea.", metadata={"shop": "north"})
    assert len(memory.search("tea", where={"shop": "north"})) == 2
    for path in (folder / "memory.jsonl", folder / "_sessions" / "s.jsonl"):
        path.write_text(path.read_text().replace("north", "far south"))
    assert memory.search("tea", where={"shop": "north"}) == []
    assert len(memory.search("tea", where={"shop": "far south"})) == 2


def test_a_typed_nan_is_read_as_text(folder):
    memory = Memory(folder)
    memory.save("Likes tea.", metadata={"cups": 12345})
    path = folder / "memory.jsonl"
    path.write_text(path.read_text().replace('"cups":12345', '"cups":NaN'))
    assert memory.save("Likes tea.", metadata={"n": 1}).metadata == {"cups": "NaN", "n": 1}


def test_restating_merges_and_updating_replaces(memory):
    given = {"channel": "email", "n": 1}
    fact = memory.save("Likes tea.", metadata=given)
    given["channel"] = "changed afterwards"
    assert memory.save("Likes tea.").metadata == {"channel": "email", "n": 1}
    assert memory.save("Likes tea.", metadata={"n": 2}).metadata == {"channel": "email", "n": 2}
    assert memory.update(fact.id, metadata={"n": 1}).metadata == {"n": 1}
    assert memory.update(fact.id, metadata={"n": True}).metadata["n"] is True
    assert memory.history(fact.id)[-2].metadata["n"] is not True
    memory.call("memory", {"action": "save", "content": "Tea.", "id": fact.id}, approved=True)
    assert memory.get(fact.id).metadata == {"n": True}


def test_secrets_are_masked_and_ids_are_not(folder):
    plain = {
        "token": "T-1042",
        "tokens": 1500,
        "key": "billing",
        "idempotency_key": "3f2b8c1e-9a7d-4e21-b0c4-1a2b3c4d5e6f",
    }
    secret = {"password": 'a"b9$xQ1z', "deep": [{"note": f"use {KEY}"}], KEY: 1}
    masked = {"password": "[REDACTED]", "deep": [{"note": "use [REDACTED]"}], "[REDACTED]": 1}
    memory = Memory(folder)
    assert memory.save("Likes tea.", metadata=plain | secret).metadata == plain | masked
    assert memory.log("s", [user("Hi", metadata=secret)])[0].metadata == masked
    assert files_holding(folder, KEY, "xQ1z") == []


def test_a_short_key_is_masked_under_a_name_that_says_it_is_one(folder):
    secret = dict.fromkeys(["api_key", "apiKey", "X-API-KEY", "access_token"], "abc123def456")
    plain = dict.fromkeys(["api_key_id", "cache_key", "ORDER_KEY", "token_kind"], "abc123def456")
    plain["input_tokens"] = 123_456_789
    kept = Memory(folder).save("Likes tea.", metadata=secret | plain).metadata
    assert kept == dict.fromkeys(secret, "[REDACTED]") | plain


def endless():
    inside = {}
    inside["again"] = inside
    return inside


@pytest.mark.parametrize(
    ("metadata", "complaint"),
    [
        ("channel=email", "must be a dict"),
        ({1: "a"}, "keys of metadata must be text"),
        ({"due": date(2031, 1, 1)}, r"metadata\['due'\] must be text, a number.* got date"),
        ({"n": float("inf")}, "out of range"),
        ({"n": 10**5000}, "out of range"),
        ({"a": "é" * limits.METADATA_BYTES}, "16,384 bytes"),
        ({"a": "é" * 9000}, "16,384 bytes"),
        ({"a": [[0] * 10_000] * 10_000}, "16,384 bytes"),
        (endless(), "nested more than 16 deep"),
    ],
    ids=range(9),
)
def test_bad_metadata_is_refused(folder, metadata, complaint):
    memory = Memory(folder)
    with pytest.raises(InvalidInput, match=complaint):
        memory.save("Likes tea.", metadata=metadata)
    with pytest.raises(InvalidInput, match=f"Message 2: .*{complaint}"):
        memory.log("s", [user("One"), user("Two", metadata=metadata)])
    assert memory.entries() == memory.sessions() == []


def test_a_hosts_message_is_logged_though_its_metadata_cannot_be(memory, caplog):
    Host(memory).conversation("s").prepare([user("Hello", metadata={"due": object()})])
    assert [(each.text, each.metadata) for each in memory.messages("s")] == [("Hello", {})]
    assert "without metadata" in caplog.text


def test_no_model_is_shown_it_and_no_query_finds_it(memory):
    hidden = {"metadata": {"account": "zanzibar"}}
    memory.log("old", [user("I drink green tea.", **hidden)])
    fact = memory.save("Drinks green tea.", session="old", **hidden)
    lesson = memory.record("Brew green tea cool", "At 70 degrees.", session="old", **hidden)
    model = proposing()
    memory.distill(model)
    shown = [
        Host(memory).conversation("new").prepare([user("Which green tea do I drink?", **hidden)]),
        memory.call("memory_search", {"keywords": ["tea"]}),
        memory.call("memory", {"action": "list"}),
        *(memory.call("memory_get", {"id": each.id}) for each in (fact, lesson)),
        memory.call("memory_expand", {"name": fact.id}),
        *map(describe, memory.search("tea")),
        *model.requests,
    ]
    assert all("tea" in str(each) and "zanzibar" not in str(each) for each in shown)
    assert memory.messages("new")[0].metadata == hidden["metadata"]
    assert memory.search("zanzibar") == []


@pytest.mark.parametrize("erasure", ["entry", "user"])
def test_erasure_reaches_it(memory, home, erasure):
    claim = "I am allergic to quinoa."
    memory.log("s", [user(claim, metadata={"ticket": "zanzibar-1"})])
    fact = memory.save(claim, session="s", metadata={"ticket": "zanzibar-2"})
    memory.update(fact.id, metadata={"ticket": "zanzibar-3"})
    about = {"subject": "Allergic to quinoa", "channel": "email"}
    memory.log("t", [assistant("You are allergic to quinoa. The van comes at 5.", metadata=about)])
    if erasure == "entry":
        memory.erase(fact.id)
        [left] = memory.search("van", where={"channel": "email"})
        assert left.metadata == {"channel": "email"}
    else:
        memory.erase_user()
    if home.startswith("postgres"):
        assert not any(word in stored_bytes(home) for word in (b"zanzibar", b"quinoa"))
    else:
        assert files_holding(home, "zanzibar", "quinoa") == []
