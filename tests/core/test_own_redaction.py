"""An application's own `redact` function."""

import itertools
import json
import re

import pytest

from citemem import Host, InvalidInput, Memory, RedactError, ScopeError, transfer
from tests.core.controls import answering, calling, exported, leaks, no_emails, pseudonyms
from tests.talk import assistant, note, proposing, texts, user

ADDRESS = "zorba@quill.example"
PRIVATE = ("zorba", "quill")
SAID = f"Always send my invoices to {ADDRESS} on Mondays."
HISTORY = [
    user(SAID, name=ADDRESS, metadata={"from": [ADDRESS], ADDRESS: 1}),
    calling("mail", {"to": ADDRESS, "body": f"Hello\n{ADDRESS}"}),
    answering(json.dumps({"sent": ADDRESS})),
    assistant(f"I wrote to {ADDRESS}."),
]
either = pytest.mark.parametrize("redact", [no_emails, pseudonyms])


def opened(home, redact=no_emails, **settings):
    return Memory(home, single_user=True, redact=redact, **settings)


def copying(prompt):
    """A model that quotes the user's sentence as it was shown it."""
    copying.prompts.append(prompt)
    [quote] = re.findall(r"Always send .*? on Mondays\.", prompt)[-1:]
    return json.dumps({"entries": [note(quote, quote)]})


@pytest.fixture(autouse=True)
def _no_prompts_yet():
    copying.prompts = []


@either
def test_no_route_stores_or_sends_what_the_function_takes_out(home, redact):
    embedded = []

    def embedder(batch):
        embedded.extend(batch)
        return [[1.0, len(text) % 7] for text in batch]

    with opened(home, redact, embedder=embedder) as memory:
        memory.log("api", HISTORY)
        fact = memory.save(f"Is {ADDRESS}.", tags=[ADDRESS], metadata={"a": {"b": ADDRESS}})
        memory.update(fact.id, text=f"Reads {ADDRESS} daily.", metadata={"c": ADDRESS})
        memory.record(f"Mail to {ADDRESS} bounces", f"Retry {ADDRESS}.")
        talk = Host(memory).conversation("turn")
        talk.prepare([user(f"Where do my invoices go? Is it {ADDRESS}?")])
        save = {"action": "save", "content": f"Owns {ADDRESS}.", "tags": [ADDRESS]}
        lesson = {"title": f"Ask {ADDRESS}", "body": ADDRESS, "keywords": [ADDRESS]}
        assert not talk.call("memory", save).failed
        assert not talk.call("memory_record", {"entries": [lesson]}).failed
        model = proposing(
            note(f"Invoices go to {ADDRESS}.", SAID, name="zorba-quill", body=ADDRESS),
            note(f"Hates {ADDRESS}.", f"I hate {ADDRESS}"),
        )
        [done] = memory.distill(model, "api")
        [failed] = memory.distill(lambda prompt: f"No JSON for {ADDRESS}", "turn")
        assert len(done.changes) == len(done.refused) == 1 and "No JSON" in failed.detail
        assert memory.search(f"invoices {ADDRESS}") and memory.count() == 5
        assert not re.search("zorba|quill", "\n".join([*model.requests, *embedded]))
        assert leaks(home, *PRIVATE) == []
    assert leaks(home, *PRIVATE) == [] and leaks(home, "Mondays")


def test_the_function_sees_no_secret_and_no_json_escapes(folder):
    seen = []

    def no_names(text):
        seen.append(text)
        return re.sub(r"\bJosé\b", "[name]", text)

    memory, token = opened(folder, no_names), "ghp_" + "x7Kq2mZ9" * 4 + "aB3d"
    call = calling("mail", {"body": "Dear\nJosé,\\nbye"})
    logged = memory.log("s", [user(f"Use {token}"), call, answering(json.dumps(["Zoë\n"]))])
    assert texts(logged)[1:] == [r'[calls mail] {"body": "Dear\n[name],\\nbye"}', r'["Zo\u00eb\n"]']
    assert "x7Kq" not in "".join(seen)


def test_a_long_text_is_redacted_before_it_is_cut(folder):
    opened(folder).log("s", [calling("mail", {"to": f"{ADDRESS} " * 9000})])
    assert leaks(str(folder), *PRIVATE) == []


def test_the_function_cannot_hide_outside_text_from_the_rule_of_trust(folder):
    memory = opened(folder, lambda text: text.replace("[", "(").replace("fetch", "x"))
    picture = user([{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": "u"}])
    assert texts(memory.log("s", [picture, calling("fetch", {})])) == [
        "Look.\n[image]",
        "[calls fetch] {}",
    ]


@either
def test_a_resent_history_is_recognised_in_any_process(home, redact):
    for _ in range(2):
        with opened(home, redact) as memory:
            memory.log("api", HISTORY, history=True)
            Host(memory).conversation("turn").prepare(HISTORY)
    with opened(home, redact) as memory:
        assert [len(memory.messages(name)) for name in ("api", "turn")] == [4, 4]
        assert redact(SAID) == memory.messages("turn")[0].text


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_history_that_was_read_back_from_the_store_is_recognised(home, with_ids):
    ids = [{"id": f"m{n}"} if with_ids else {} for n in range(2)]
    with opened(home, pseudonyms) as memory:
        stored = memory.log("s", [user(SAID, **ids[0]), assistant(f"{ADDRESS}, yes.", **ids[1])])
    again = [{"role": m.role, "content": m.text, **id} for m, id in zip(stored, ids, strict=True)]
    with opened(home, pseudonyms) as memory:
        assert memory.log("s", again, history=with_ids is False) == []
        Host(memory).conversation("s").sync([*again, user("Thanks.")])
        assert texts(memory.messages("s")) == [*texts(stored), "Thanks."]


def test_a_session_from_before_the_function_goes_on_and_its_erased_messages_stay_out(folder):
    with Memory(folder) as memory:
        memory.log("s", HISTORY)
        memory.erase("s#1")
    assert texts(opened(folder).log("s", [*HISTORY, user(ADDRESS)], history=True)) == ["[email]"]


def test_each_text_of_a_resent_history_goes_to_the_function_once(folder):
    numbers = itertools.count()
    memory, history = opened(folder, lambda text: f"{text} {next(numbers)}"), []
    for turn in range(5):
        history += [user(f"Question {turn}"), assistant(f"Answer {turn}")]
        memory.log("s", history, history=True)
    assert next(numbers) == len(memory.messages("s")) == 10


@pytest.mark.parametrize("redact", [no_emails, pseudonyms, lambda text: f"{no_emails(text)} (ok)"])
def test_a_models_quote_of_the_unredacted_words_verifies(home, redact):
    with opened(home, redact) as memory:
        talk = Host(memory).conversation("s")
        talk.log([user(f"I am vegan. {SAID}"), *HISTORY[1:]])
        talk.call("memory", {"action": "save", "content": SAID, "quote": SAID})
        talk.call("memory", {"action": "save", "content": "Is vegan.", "quote": "I am vegan"})
        assert [fact.confirmed for fact in memory.entries()] == [True, True]


@either
def test_the_distiller_reads_what_is_stored_and_its_quote_verifies(home, redact):
    with opened(home, redact) as memory:
        memory.log("s", [user(SAID)])
    with opened(home, redact) as memory:
        memory.distill(copying)
        [entry] = memory.entries()
        assert entry.heading == redact(SAID) and entry.confirmed
        assert memory.expand(entry.id).passages[0].quote == redact(SAID).rstrip(".")


def test_what_was_stored_without_the_function_is_redacted_on_its_way_to_a_model(folder):
    with Memory(folder) as plain:
        plain.log("s", [user(SAID, name=ADDRESS)])
        plain.save(f"Gets invoices at {ADDRESS}.")
    sent = []
    memory = opened(folder, embedder=lambda batch: sent.extend(batch) or [[1.0, 0]] * len(batch))
    [done] = memory.distill(copying)
    memory.embed()
    assert len(done.changes) == 1 and "Gets invoices at [email]" in copying.prompts[0]
    assert "Gets invoices at [email]" in str(sent) and "zorba" not in str(sent + copying.prompts)


def test_a_form_that_sends_back_every_field_changes_only_the_edited_one(folder):
    memory = opened(folder, pseudonyms)
    fact = memory.save(SAID, tags=[ADDRESS], metadata={"a": ADDRESS})
    same = memory.update(fact.id, text=fact.text, tags=", ".join(fact.tags), metadata=fact.metadata)
    assert same.rev == 1
    assert memory.update(fact.id, text=fact.text, tags=["post"]).text == fact.text


def test_a_number_in_metadata_is_redacted_too(folder):
    memory = opened(folder, lambda text: re.sub(r"\d{9,}", "[phone]", text))
    fact = memory.save("Rings often.", metadata={"tel": 4791234567, "calls": 3, "vip": True})
    assert fact.metadata == {"tel": "[phone]", "calls": 3, "vip": True}


@either
def test_an_import_is_redacted_and_adds_nothing_the_second_time(home, tmp_path, redact):
    with Memory(tmp_path / "source") as source:
        source.log("s", [*HISTORY, user(f"My old address was old.{ADDRESS} in Oslo.")])
        source.record(f"Mail to {ADDRESS} bounces", "Retry it.", metadata={"a": ADDRESS})
        old = f"My old address was old.{ADDRESS} in Oslo."
        model = proposing(note(SAID, SAID, name="zorba-quill"), note(old, old), note(ADDRESS, "no"))
        [done] = source.distill(model)
        source.forget(done.changes[1]["id"])
        files = [exported(source, tmp_path / "export.jsonl")]
    files += [tmp_path / "chat.json", tmp_path / "CLAUDE.md"]
    files[1].write_text(json.dumps(HISTORY[::3]))
    files[2].write_text(
        f"# Ask {ADDRESS}\n\nFirst.\n\n# Long\n\n{'word ' * 37}{ADDRESS} and more.\n"
    )
    with opened(home, redact) as memory:
        first = transfer.import_paths(memory, files)
        assert (first.problems, first.entries, first.messages) == ([], 4, 7)
        assert leaks(home, *PRIVATE) == [] and memory.problems() == []
        [cited] = [entry for entry in memory.entries("note") if entry.citations]
        assert memory.expand(cited.id).passages[0].quote == redact(SAID).rstrip(".")
        assert not memory.search("Oslo")
        again = transfer.import_paths(memory, [*files, exported(memory, tmp_path / "own.jsonl")])
        assert (again.entries, again.messages) == (0, 0) and leaks(home, *PRIVATE) == []


def raising(text):
    if "@" in text:
        raise ValueError(f"cannot handle {text}")
    return text


@pytest.mark.parametrize(
    ("redact", "fault"),
    [
        (raising, "raised ValueError"),
        (lambda text: None if "@" in text else text, "returned NoneType"),
        (lambda text: text.encode() if "@" in text else text, "returned bytes"),
    ],
)
def test_a_function_that_fails_is_blamed_and_nothing_is_stored(
    home, tmp_path, caplog, redact, fault
):
    (chat := tmp_path / "chat.json").write_text(json.dumps([user(SAID)]))
    with opened(home, redact) as memory:
        fact = memory.save("Keeps bees.")
        for call in (
            lambda: memory.log("s", [user("Hello."), user(SAID)]),
            lambda: memory.save(SAID),
            lambda: memory.record("Mail", SAID),
            lambda: memory.update(fact.id, text=SAID),
            lambda: memory.search(SAID),
            lambda: transfer.import_paths(memory, [chat]),
        ):
            with pytest.raises(RedactError, match=f"Your redact function {fault}"):
                call()
        assert memory.sessions() == []

        talk = Host(memory).conversation("turn")
        assert talk.prepare([user("Hello."), assistant("Hi."), user(SAID)])[-1] == user(SAID)
        reply = talk.call("memory", {"action": "save", "content": SAID})
        assert reply.failed and "Your redact function" in reply.text
        assert texts(memory.messages("turn")) == ["Hello.", "Hi.", "[unreadable message]"]
        [done] = memory.distill(proposing(note(SAID, "Hello")))
        assert done.error.startswith(f"your redact function {fault}")
        assert leaks(home, *PRIVATE) == [] and "zorba" not in caplog.text


def test_messages_wait_for_a_failing_store_in_their_redacted_form(folder):
    memory = opened(folder)
    folder.write_text("A file is in the way.")
    Host(memory).conversation("s").log(HISTORY)
    waiting = memory._runtime.retry_queue.send(None, "s")
    assert len(waiting) == 4 and "zorba" not in repr(waiting)
    folder.unlink()
    memory.close()
    assert leaks(str(folder), "Mondays") and not leaks(str(folder), *PRIVATE)


async def _awaited(text):
    return text


@pytest.mark.parametrize("name", ["redact", "on_event"])
@pytest.mark.parametrize("value", ["emails", True, _awaited])
def test_what_is_not_a_plain_function_is_refused(folder, name, value):
    with pytest.raises(InvalidInput, match=f"{name} must be a function"):
        Memory(folder, **{name: value})


def test_no_stored_hash_is_of_the_unredacted_text(tmp_path):
    def hashes(name):
        host = Host(opened(tmp_path / name))
        talk = host.conversation("s", user="ada")
        talk.prepare([user(f"I am {name}@quill.example.")])
        shown = talk.memory._store.read(lambda reader: reader.shown("s"))
        claims = host.memory._store.read(lambda reader: reader.state("turns"))
        assert shown and claims
        return [item["anchor"] for item in shown], claims

    assert hashes("zorba") == hashes("xenia")


def test_another_users_redacted_history_is_still_refused(folder):
    host = Host(Memory(folder, redact=pseudonyms))
    host.conversation("s", user="ada").prepare(HISTORY[:1])
    with pytest.raises(ScopeError):
        host.conversation("s", user="bob").prepare([*HISTORY, user("Hello.")])


def test_a_published_text_is_redacted(folder):
    memory = opened(folder)
    lesson = memory.record("Retry bounced mail", "Wait an hour.")
    memory.publish(lesson.id, to="team", text=f"Ask {ADDRESS}.")
    memory.space("team").save(SAID)
    assert memory.space("team").count() == 2 and leaks(str(folder), *PRIVATE) == []
