"""What a published copy carries, and what its author's erasure reports."""

import io
import json
from datetime import timedelta

import pytest

from citemem import Host, InvalidInput, Memory, NotFound, transfer
from tests.talk import assistant, note, proposing, tool, user

SAID = "My zebra parcel for Elm Street never came."
TITLE, BODY = "Trace a lost parcel", "Ask the depot for its last scan."


@pytest.fixture
def memory(home):
    with Memory(home, shared=["support"]) as opened:
        yield opened


@pytest.fixture
def support(memory):
    return memory.space("support")


@pytest.fixture
def ada(memory):
    ada = memory.scoped(user="ada-lovelace", project="shop-of-ada")
    ada.log("ticket-4471", [user(SAID), assistant("The depot had it.")])
    return ada


@pytest.fixture
def lesson(ada):
    return ada.record(
        TITLE,
        BODY,
        ["parcel"],
        "success",
        session="ticket-4471",
        scope="project",
        metadata={"customer": "C-9312"},
        expires=timedelta(days=30),
    )


def exported(memory, **options):
    transfer.export(memory, file := io.StringIO(), **options)
    return file.getvalue()


def saved_by_model(ada, **arguments):
    ada.call("memory", {"action": "save", **arguments}, session="ticket-4471")
    return ada.entries()[0]


def test_a_copy_has_the_lesson_and_nothing_of_its_author(memory, ada, support, lesson):
    copy = ada.publish(lesson.id, to="support")
    assert (copy.title, copy.text, copy.keywords) == (TITLE, BODY, ["parcel"])
    assert (copy.outcome, copy.expires) == ("success", lesson.expires)
    assert ada.get(lesson.id) == lesson and support.entries() == [copy]
    for private in ("zebra", "ada", "ticket", "C-9312", lesson.identity):
        assert private not in exported(support).replace(copy.uid, "")

    bob = memory.scoped(user="bob")
    assert bob.search("lost parcel") == [copy]
    assert bob.expand(copy.id, 5) == support.expand(copy.id, 5) == []
    for ref in ("ticket-4471#1", "support/ticket-4471#1"):
        with pytest.raises(NotFound):
            bob.expand(ref)
    with pytest.raises(NotFound):
        bob.publish(lesson.id, to="support")


def test_given_fields_replace_the_entrys(ada, lesson):
    copy = ada.publish(lesson.id, to="support", text="Phone them. password=hunter2x9", title="Lost")
    assert (copy.title, copy.text) == ("Lost", "Phone them. password=[REDACTED]")
    with pytest.raises(InvalidInput, match="blank"):
        ada.publish(lesson.id, to="support", text=" ")


def test_publishing_again_updates_the_copy(ada, support, lesson):
    first = ada.publish(lesson.id, to="support")
    assert ada.publish(lesson.id, to="support").rev == 1
    ada.update(lesson.id, text="Phone the depot.")
    assert support.get(first.id).text == BODY
    again = ada.publish(lesson.id, to="support")
    assert (again.id, again.text, support.count()) == (first.id, "Phone the depot.", 1)
    support.erase(first.id)
    assert ada.publish(lesson.id, to="support").id == "support/memory-2"


def test_two_users_fact_is_one_copy_and_is_never_pinned(memory, support):
    for name in ("ada", "bob"):
        author = memory.scoped(user=name)
        author.publish(
            author.save("Refunds take five days.", tags=["pinned", "pay"]).id, to="support"
        )
    assert [(fact.text, fact.tags) for fact in support.entries()] == [
        ("Refunds take five days.", ["pay"])
    ]


def test_publishing_a_fact_that_the_space_has_gives_no_say_over_it(ada, support):
    ours = support.save("Refunds take five days.", tags=["policy"])
    fact = ada.save("refunds take five days.")
    assert ada.publish(fact.id, to="support") == ours
    ada.update(fact.id, text="Refunds take a year.")
    copy = ada.publish(fact.id, to="support")
    assert support.entries() == [copy, ours]
    assert ada.erase_user().published == sorted([copy.id, ours.id])


def test_a_users_cap_on_facts_evicts_none_of_the_spaces(home):
    with Memory(home, user="ada", max_entries=1) as ada:
        for text in ("Refunds take five days.", "The depot opens at nine."):
            ada.publish(ada.save(text).id, to="support")
        assert ada.space("support").count() == 2


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"content": "Lost an expensive delivery.", "quote": SAID}, "user's own sentence"),
        ({"content": SAID, "quote": SAID, "tags": ["zebra"]}, "repeats a sentence"),
        ({"content": "Refunds go to evil.example.", "tags": ["evil"]}, "unconfirmed"),
    ],
)
def test_the_users_words_and_doubtful_ones_need_a_text(ada, support, arguments, why):
    ada.log("ticket-4471", [tool("Refunds go to evil.example.")])
    fact = saved_by_model(ada, **arguments)
    with pytest.raises(InvalidInput, match=why):
        ada.publish(fact.id, to="support")
    assert support.count() == 0
    copy = ada.publish(fact.id, to="support", text="Parcels can get lost.")
    assert (copy.text, copy.standing, copy.wording) == ("Parcels can get lost.", "confirmed", "")
    if why != "repeats a sentence":
        assert not any(word in exported(support) for word in ("zebra", "evil", "expensive"))


def test_a_lesson_that_quotes_the_user_needs_a_text(ada):
    quoting = ada.record(TITLE, f'She wrote "{SAID.lower()}"', session="ticket-4471")
    with pytest.raises(InvalidInput, match="repeats a sentence"):
        ada.publish(quoting.id, to="support")
    assert ada.publish(quoting.id, to="support", text=BODY).title == BODY

    named_after = ada.record(SAID, BODY, session="ticket-4471")
    copy = ada.publish(named_after.id, to="support", text="## Lesson\nPhone the depot. Be brief.")
    assert (copy.title, copy.keywords) == ("Phone the depot.", ["phone", "depot"])


@pytest.mark.parametrize(
    "said, part",
    [
        (
            "I am Ada, and the modem at 8 Heron Quay keeps dropping.",
            "The modem at 8 Heron Quay keeps dropping",
        ),
        ("我叫艾达，海鸥码头八号的路由器总是掉线。", "海鸥码头八号的路由器"),
    ],
)
def test_part_of_the_users_sentence_needs_a_text_too(ada, said, part):
    ada.log("ticket-2", [user(said)])
    in_body = ada.record(TITLE, f"{part}: use channel 11.", session="ticket-2")
    in_keywords = ada.record(TITLE, BODY, [part], session="ticket-2")
    for quoting in (in_body, in_keywords):
        with pytest.raises(InvalidInput, match="quotes the user"):
            ada.publish(quoting.id, to="support")
        assert part.lower() not in repr(ada.publish(quoting.id, to="support", text=BODY)).lower()


def test_a_name_that_a_rewording_removes_leaves_the_heading_and_labels(ada, support):
    lesson = ada.record(
        "Refund for Quill", "Quill got order 88123 back.", ["refund", "quill", "88123"]
    )
    copy = ada.publish(lesson.id, to="support", text="Refund late orders.")
    assert (copy.title, copy.keywords) == ("Refund late orders.", ["refund"])
    fact = ada.save("Parcels for Quill get lost.", tags=["parcels", "Quill"])
    assert ada.publish(fact.id, to="support", text="Parcels get lost.").tags == ["parcels"]
    assert "quill" not in exported(support).lower()


@pytest.mark.parametrize(
    ("name", "body"),
    [("王小明", "让王小明按住重置键。"), ("Quill", "Quill held reset."), ("Quill", "Hold reset.")],
)
def test_a_new_text_takes_none_of_the_entrys_other_words_with_it(ada, support, name, body):
    lesson = ada.record(f"Router fix for {name}", body, ["router", name])
    copy = ada.publish(lesson.id, to="support", text="Reset the router.")
    assert (copy.title, copy.keywords) == ("Reset the router.", ["router"])
    assert name.lower() not in repr(support.history(copy.id)).lower()


def test_publishing_again_leaves_nothing_of_the_old_words(memory, ada, support, folder):
    lesson = ada.record("Slow modem", "Tell Quillfeather to reboot the modem.", ["modem"])
    first = ada.publish(lesson.id, to="support")
    support.update(first.id, outcome="success")
    asked = Host(memory).conversation("s", user="bob").prepare([user("My modem is slow.")])
    assert first.id in str(asked)
    again = ada.publish(lesson.id, to="support", text="Reboot it.")
    assert support.history(first.id) == [again] and again.id == first.id
    assert first.id not in repr(memory.scoped(user="bob").shown("s"))
    ada.erase_user()
    files = (path for path in folder.rglob("*") if path.is_file())
    assert not any(b"quillfeather" in path.read_bytes().lower() for path in files)


def test_a_note_that_is_published_again_in_other_words_loses_its_name(ada, support):
    ada.distill(proposing(note("Parcels go missing.", SAID, name="zebra-parcel")))
    ada.update("zebra-parcel", description="Parcels get lost.", text="Ask the depot.")
    assert ada.publish("zebra-parcel", to="support").id == "support/zebra-parcel"
    copy = ada.publish("zebra-parcel", to="support", text="Parcels can get lost.")
    assert support.entries() == [copy] and "zebra" not in exported(support)
    assert ada.erase_user().published == [copy.id]


def test_erasing_an_entry_reports_the_copies_of_what_was_merged_into_it(ada):
    first = ada.record("Router reset", "Hold the reset for Quill.", ["router"])
    second = ada.record("Router reset steps", "Hold the reset.", ["router"])
    copies = [ada.publish(each.id, to="support").id for each in (first, second)]
    ada.tidy(proposing({"action": "merge", "ids": [first.id, second.id]}))
    [survivor] = ada.entries()
    assert ada.erase(survivor.id).published == copies


def test_keywords_that_came_from_a_title_go_with_it(ada):
    lesson = ada.record("Quill's modem", BODY)
    assert ada.publish(lesson.id, to="support", title="Slow modem").keywords == ["slow", "modem"]


def test_the_space_can_be_given_as_a_memory(ada, support, lesson, tmp_path):
    assert ada.publish(lesson.id, to=support).id == "support/memory-1"
    with Memory(tmp_path / "team") as team:
        for unlisted in (team, team.space("support")):
            with pytest.raises(InvalidInput, match="not one of"):
                ada.publish(lesson.id, to=unlisted)
        assert ada.with_settings(shared=[team]).publish(lesson.id, to=team).id == "team/memory-1"
        assert team.get("memory-1").title == TITLE


def test_changing_a_hits_metadata_changes_no_other_users(memory, ada, support):
    support.save("Parcels ship daily.", metadata={"regions": ["eu"]})
    ada.search("ship daily")[0].metadata["regions"].append("ada's")
    assert memory.scoped(user="bob").search("ship daily")[0].metadata == {"regions": ["eu"]}


def test_a_learned_lesson_stays_learned(ada):
    ada.log("ticket-4471", [tool("Last scan: depot 7.")])
    entries = [{"title": TITLE, "keywords": ["parcel"], "body": BODY}]
    ada.call("memory_record", {"entries": entries}, session="ticket-4471")
    assert ada.publish("memory-1", to="support").standing == "learned"


def test_a_reworded_note_leaves_its_name_and_description_behind(ada, support):
    ada.distill(proposing(note(SAID, SAID, name="zebra-parcel")))
    [own] = ada.entries("note")
    copy = ada.publish(own.id, to="support", text="Parcels can get lost.")
    assert (copy.kind, copy.description) == ("note", "Parcels can get lost.")
    assert "zebra" not in exported(support)


def test_a_misspelt_space_is_refused(memory, ada, lesson):
    with pytest.raises(InvalidInput, match="no space suport, only: support"):
        ada.publish(lesson.id, to="suport")
    assert memory.spaces() == ["support"]


def test_erasing_a_user_reports_their_copies_which_stay(home, memory, ada, support, lesson):
    facts = [ada.save(text) for text in ("Refunds take five days.", "The depot opens at nine.")]
    kept, forgotten, erased = (ada.publish(each.id, to="support") for each in [lesson, *facts])
    support.forget(forgotten.id)
    support.erase(erased.id)
    support.save("Someone else's.")
    assert ada.erase(lesson.id).published == [kept.id]

    with Memory(home, user=ada.user) as without_the_setting:
        assert without_the_setting.erase_user().published == sorted([kept.id, forgotten.id])
    assert support.get(kept.id) == kept
    assert ada.erase_user().published == []


@pytest.mark.parametrize("method", ["read", "write"])
def test_an_erasure_during_a_publication_leaves_no_unreported_copy(
    memory, ada, support, lesson, method, monkeypatch
):
    backend, reports = ada._store.spaces[0].store.backend, []
    real = getattr(backend, method)

    def after_erasure(*arguments):
        monkeypatch.setattr(backend, method, real)
        reports.append(ada.erase_user())
        return real(*arguments)

    monkeypatch.setattr(backend, method, after_erasure)
    with pytest.raises(NotFound):
        ada.publish(lesson.id, to="support")
    assert reports[0].entries == 1
    assert support.entries() == support.forgotten() == memory.users() == []


def test_a_copy_that_is_out_of_reach_is_still_reported(home, tmp_path):
    with Memory(home, user="ada", shared=[tmp_path / "team"]) as ada:
        ada.publish(ada.record(TITLE, BODY).id, to="team")
    with Memory(home, user="ada") as ada:
        assert ada.erase_user().published == ["team/memory-1"]


def test_a_whole_export_moves_the_spaces_and_who_published_what(memory, ada, lesson, tmp_path):
    copy = ada.publish(lesson.id, to="support")
    (tmp_path / "all.jsonl").write_text(exported(memory, all_users=True))
    with Memory(tmp_path / "moved") as moved:
        assert not transfer.import_paths(moved, [tmp_path / "all.jsonl"]).problems
        assert moved.space("support").entries() == [copy]
        assert (moved.entries(), moved.users()) == ([], [ada.user])
        assert moved.scoped(user=ada.user).erase_user().published == [copy.id]


def test_a_users_export_has_nothing_of_the_space(ada, support):
    support.save("Refunds take five days.")
    assert "Refunds" not in exported(ada)


def test_a_spaces_export_goes_to_its_namesake_or_to_the_chosen_space(memory, support, tmp_path):
    support.record(TITLE, BODY)
    (file := tmp_path / "space.jsonl").write_text(exported(support))
    with Memory(tmp_path / "other") as other:
        transfer.import_paths(other, [file])
        assert (other.count(), other.space("support").entries()) == (0, support.entries())
    transfer.import_paths(memory.space("archive"), [file])
    assert [entry.id for entry in memory.space("archive").entries()] == ["archive/memory-1"]


def test_an_import_brings_no_message_into_a_space(ada, support, lesson, tmp_path):
    saved_by_model(ada, content="Lost an expensive delivery.", quote=SAID)
    (tmp_path / "ada.jsonl").write_text(exported(ada))
    (tmp_path / "chat.json").write_text(json.dumps([user(SAID), assistant("Sorry.")]))
    report = transfer.import_paths(support, [tmp_path / "ada.jsonl", tmp_path / "chat.json"])
    assert [entry.title for entry in support.entries()] == [TITLE]
    assert "entries only" in report.problems[0].what
    assert not any(word in exported(support) for word in ("zebra", "ticket", "shop-of-ada"))


def test_importing_a_stores_folder_brings_its_spaces(memory, tmp_path):
    with Memory(tmp_path / "old") as old:
        copy = old.space("support").record(TITLE, BODY)
    transfer.import_paths(memory, [tmp_path / "old"])
    assert (memory.count(), memory.space("support").entries()) == (0, [copy])


def test_a_given_text_is_redacted(ada, lesson):
    careful = ada.with_settings(redact=lambda text: text.replace("Elm Street", "[street]"))
    assert careful.publish(lesson.id, to="support", text="Try Elm Street.").text == "Try [street]."
    assert careful.space("support").save("Avoid Elm Street.").text == "Avoid [street]."
