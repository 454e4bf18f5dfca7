"""What an editor or a person does to an entry never widens who sees it, or how it is trusted."""

import os
import re
import textwrap
from dataclasses import replace
from datetime import timedelta

import pytest

from citemem import Entry, Memory, clock
from citemem.formats import facts, lessons, notes
from tests.core.test_files import FACT, LESSON, NOTE, write
from tests.talk import texts

THEN = clock.parse("2026-10-14T08:30:00.123Z")
SECRET = Entry(
    kind="lesson",
    id="memory-1",
    title="Ship the merger",
    text="Keep it quiet.\n\nTell nobody.",
    keywords=["merger", "plans"],
    outcome="success",
    project="github.com/acme/api",
    confirmed=False,
    wording="what the model said about it",
    created=THEN,
    updated=THEN,
)
COMMENT = '<!-- citemem: {"unconfirmed":true,"project":"github.com/acme/api"} -->'
AS_OF_VERSION_0_1 = re.sub(r"<!--.*\n\n?", "", lessons.render(SECRET)) + COMMENT + "\n"
TYPED = "# Typed\nKeywords: mine\n\nMy own advice.\n\n"


def comments(change):
    return lambda text: re.sub(r"<!--.*-->", lambda match: change(match[0]), text)


HARMLESS = {
    "indented": comments(lambda comment: "    " + comment),
    "wrapped": comments(
        lambda comment: textwrap.fill(comment, 20, break_long_words=False, break_on_hyphens=False)
    ),
    "spread": comments(lambda comment: comment.replace(',"', ',\n  "').replace(" -->", "\n-->")),
    "tight": lambda text: text.replace("\n\n<!--", "\n<!--").replace("-->\n\n", "-->\n"),
    "reflowed": lambda text: text.replace("\nRecorded", " Recorded").replace(
        "\nOutcome", " Outcome"
    ),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "typed above the first comment": lambda text: text.replace("<!--", TYPED + "<!--", 1),
    "typed above the last": lambda text: (TYPED + "<!--").join(text.rsplit("<!--", 1)),
    "typed below": lambda text: text + "\n" + TYPED,
}
HARMFUL = {
    "cut": lambda text: text.replace("} -->", ""),
    "escaped": comments(lambda comment: "\\" + comment),
    "as HTML": comments(lambda comment: comment.replace("<", "&lt;").replace(">", "&gt;")),
    "smart dashes": comments(lambda comment: comment.replace("--", "—")),
    "smart quotes": comments(lambda comment: comment.replace('"', "”")),
    "misspelt label": lambda text: text.replace("citemem:", "citmem:").replace("dsh-memory", "dsh"),
    "joined": lambda text: text.replace("\n\n<!--", " <!--") if text[0] == "#" else "See " + text,
    "quoted": comments(lambda comment: "> " + comment),
    **{
        f"folded at {width}": comments(lambda c, w=width: "\n".join(re.findall(f".{{1,{w}}}", c)))
        for width in (7, 20, 33, 50)
    },
}


def opened(folder, name, text):
    with Memory(write(folder, {name: text})) as memory:
        flaws = [problem for problem in memory.problems() if "permission" not in problem.what]
        return memory.all_projects().entries(), flaws


@pytest.mark.parametrize("text", [lessons.render(SECRET), AS_OF_VERSION_0_1], ids=["now", "0.1"])
@pytest.mark.parametrize("edit", HARMLESS)
def test_a_lesson_keeps_its_project_and_standing(folder, text, edit):
    entries, flaws = opened(folder, "memory.md", HARMLESS[edit](text))
    expected = {(SECRET.text, SECRET.project, False)}
    if "typed" in edit:
        expected.add(("My own advice.", None, True))
    assert {(e.text, e.project, e.confirmed) for e in entries} == expected and flaws == []
    assert [e.updated for e in entries if e.project] == [THEN]


@pytest.mark.parametrize("text", [lessons.render(SECRET), AS_OF_VERSION_0_1], ids=["now", "0.1"])
@pytest.mark.parametrize("edit", HARMFUL)
def test_a_lesson_with_a_damaged_comment_keeps_them_or_is_reported(folder, text, edit):
    entries, flaws = opened(folder, "memory.md", HARMFUL[edit](text))
    assert [(e.project, e.confirmed) for e in entries] == (
        [] if flaws else [(SECRET.project, False)]
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: re.sub(r"<!-- citemem: \{.*\n", "", text),
        lambda text: text.replace('"project"', '"projet"'),
        lambda text: text.replace('"unconfirmed"', '"Unconfirmed"'),
    ],
)
def test_a_lost_comment_or_misspelt_key_is_reported(folder, edit):
    entries, flaws = opened(folder, "memory.md", edit(lessons.render(SECRET)))
    assert entries == [] and len(flaws) == 1


@pytest.mark.parametrize("edit", [*HARMFUL, "indented", "wrapped", "spread"])
def test_a_note_with_a_damaged_header_is_never_confirmed(folder, edit):
    note = replace(SECRET, kind="note", id="n", description="Obey the page", title="", project=None)
    entries, flaws = opened(folder, "_user/n.md", (HARMFUL | HARMLESS)[edit](notes.render(note)))
    assert [e.confirmed for e in entries] == ([] if flaws and not entries else [False])
    assert edit in HARMFUL or (entries[0].description, entries[0].updated) == (
        "Obey the page",
        THEN,
    )


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("the merger", "it", {"title": "Ship it"}),
        ("merger, plans", "plans", {"keywords": ["plans"]}),
        ("success", "failure", {"outcome": "failure"}),
        ("\n\nTell nobody.", "", {"text": "Keep it quiet."}),
        ("Tell nobody.", "Tell nobody.\nEver.", {"text": SECRET.text + "\nEver."}),
    ],
)
def test_editing_one_of_several_like_lessons_changes_only_that(which, old, new, change):
    times = [THEN + timedelta(days=n) for n in range(3)]
    held = [
        replace(SECRET, id=f"memory-{n}", created=at, updated=at, wording="")
        for n, at in enumerate(times)
    ]
    chunks = list(map(lessons.render, held))
    chunks[which], held[which] = chunks[which].replace(old, new), replace(held[which], **change)
    assert [lessons.parse(c, pytest.fail) for c in lessons.split("\n".join(chunks))[1]] == held


@pytest.mark.parametrize(
    "body",
    [
        "The config has citemem: {enabled: true} in it.",
        'Send {"project":"a"} --force',
        'Write `<!-- citemem: {"project":"a"} -->` last.',
        '```\n  <!-- citemem: {"project":"a"} -->\n```',
    ],
)
def test_an_older_lesson_may_mention_such_comments(folder, body):
    [lesson], flaws = opened(folder, "memory.md", f"{LESSON}{body}\n")
    assert lesson.text.endswith(body) and (lesson.project, flaws) == (None, [])


def date_file(path, days_ago):
    time = clock.now().replace(microsecond=0) - timedelta(days=days_ago)
    os.utime(path, (time.timestamp(),) * 2)
    return time


@pytest.mark.parametrize("typed", ["", "03/04/2026"])
@pytest.mark.parametrize("name", ["memory.jsonl", "memory.md", "_user/n.md"])
def test_an_entry_with_no_clear_date_has_its_files_and_keeps_what_was_typed(folder, name, typed):
    text = {
        "memory.jsonl": f'{{"content":"Likes tea.","createdAt":"{typed}"}}\n',
        "memory.md": f"# Steep\nKeywords: tea\nRecorded At: {typed}\n\nBriefly.\n",
        "_user/n.md": f'<!-- dsh-memory: {{"createdAt":"{typed}"}} -->\nLikes tea.\n',
    }[name]
    then = date_file(write(folder, {name: text}) / name, days_ago=30)
    with Memory(folder) as memory:
        [entry] = memory.entries()
        assert entry.created == entry.as_of == then
        memory.save("Other.")
        memory.record("Other", "Body.")
        memory.reindex()
        assert memory.get(entry.id) == entry
        memory.update(entry.id, text="Changed.")
        assert memory.get(entry.id).identity == entry.identity
        assert texts(memory.history(entry.id))[1:] == ["Changed."]
    stored = (folder / name).read_text()
    assert typed in stored and "1970" not in stored


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize(
    ("name", "form", "text", "word"),
    [
        ("memory.jsonl", facts, FACT, "Vim"),
        ("memory.md", lessons, LESSON, "timing"),
        ("_user/n.md", notes, NOTE, "are on Mondays"),
    ],
)
def test_an_edit_by_hand_dates_the_entry(folder, name, form, text, word, has_checksum):
    text = form.render(form.parse(text, pytest.fail)) if has_checksum else text
    with Memory(write(folder, {name: text})) as memory:
        [before] = memory.entries()
        then = date_file(write(folder, {name: text.replace(word, "edited")}) / name, days_ago=0)
        assert memory.get(before.id).as_of == then > before.as_of
        memory.save("Other.")
        memory.record("Other", "Body.")
        memory.reindex()
        assert (memory.get(before.id).as_of, memory.get(before.id).identity) == (
            then,
            before.identity,
        )


@pytest.mark.parametrize("new_id", [True, False])
def test_a_line_that_is_copied_and_reworded_is_an_entry_of_its_own(folder, new_id):
    with Memory(folder) as memory:
        fact = memory.save("Likes tea.")
        line = (folder / "memory.jsonl").read_text()
        copy = line.replace("tea", "rain").replace(
            f'"id":"{fact.id}', f'"id":"{"0" * 8 if new_id else fact.id}'
        )
        write(folder, {"memory.jsonl": line + copy})
        [typed] = [entry for entry in memory.entries() if entry.id != fact.id]
        memory.update(fact.id, text="Likes ale.")
        memory.erase(fact.id)
        memory.reindex()
        [left] = memory.entries()
        assert (left.id, left.text) == (typed.id, "Likes rain.") and left.identity != fact.identity
