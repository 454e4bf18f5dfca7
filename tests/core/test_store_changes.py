"""What a job can ask of either store, beyond adding entries and messages."""

from dataclasses import asdict, replace

from citemem import Memory, Message
from citemem.transfer import export, import_paths
from tests.talk import assistant, holding, user


def write(memory, **wanted):
    def job(reader, changes):
        for name, value in wanted.items():
            setattr(changes, name, value)

    memory._store.write(job)


def read(memory, job):
    return memory._store.read(job)


def test_shown_records_are_appended_cleared_and_kept_out_of_an_export(memory, tmp_path):
    write(memory, shown={"a": [{"n": 1}], "b": [{"text": "zebra"}]})
    write(memory, shown={"a": [{"n": 2}]})
    assert read(memory, lambda reader: reader.shown("a")) == [{"n": 1}, {"n": 2}]

    write(memory, clear_shown={"a"}, shown={"a": [{"n": 3}]})

    assert read(memory, lambda reader: reader.shown("a")) == [{"n": 3}]
    assert memory.search("zebra") == memory.sessions() == []
    with open(tmp_path / "export.jsonl", "w") as file:
        export(memory, file)
    assert "zebra" not in (tmp_path / "export.jsonl").read_text()
    memory.erase_user()
    assert read(memory, lambda reader: reader.shown("b")) == []


def test_a_rewritten_message_keeps_its_number_and_its_optional_fields_travel(memory, tmp_path):
    first, _ = memory.log("s", [user("I keep bees"), assistant("Nice")])
    generation = read(memory, lambda reader: reader.generation())
    changed = replace(first, text="I keep wasps", parent="main")

    write(memory, rewrite_messages=[changed])

    assert memory.messages("s")[0] == changed
    assert (holding(memory, "bees"), holding(memory, "wasps")) == ([], ["I keep wasps"])
    assert read(memory, lambda reader: reader.generation()) != generation
    with open(tmp_path / "export.jsonl", "w") as file:
        export(memory, file)
    with Memory(tmp_path / "other") as other:
        import_paths(other, [tmp_path / "export.jsonl"])
        other.reindex()
        assert other.messages("s") == memory.messages("s")


def test_the_history_can_be_rewritten_in_order(memory):
    fact = memory.save("One.")
    for text in ("Two.", "Three.", "Four."):
        memory.update(fact.id, text=text)

    def rewrite(entry):
        return {"One.": replace(entry, text="1."), "Two.": None}.get(entry.text, entry)

    write(memory, rewrite_history=rewrite)

    assert [entry.text for entry in memory.history(fact.id)] == ["1.", "Three.", "Four."]


def test_a_forgotten_sentence_is_in_no_plain_form_of_its_message(memory):
    [whole] = memory.log("s", [user("I keep bees. I ride a bike.")])

    shown: Message = whole.marked([(0, 12)], [])

    assert (shown.text, shown.whole, shown.fingerprint) == (
        "I ride a bike.",
        whole,
        whole.fingerprint,
    )
    assert "bees" not in f"{shown!r} {asdict(shown)}"
