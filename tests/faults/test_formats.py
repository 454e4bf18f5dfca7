"""Any text round-trips through each format, and cannot forge a record, a header or a frame."""

import re
from dataclasses import replace

from hypothesis import assume, given
from hypothesis import strategies as st

from citemem import Citation, Entry, InvalidInput, Message, clock
from citemem.formats import facts, lessons, notes
from citemem.formats.common import lines
from citemem.formats.messages import parse, render
from citemem.model.fields import checked_fields
from citemem.text import data_tags
from tests.core import older

TRAPS = [
    *(
        "\n",
        "\r",
        "\r\n",
        "\x85",
        "\u2028",
        "\x0c",
        "\0",
        "\ufeff",
        " ",
        "\t",
        '"',
        "\\",
        "\\ud83d",
    ),
    *(
        "```",
        "~~~",
        "\n```\n",
        "#",
        "\n#\n",
        "# ",
        "\n# ",
        "\n # ",
        "\n#\t",
        " {memory-2}",
        "{0badf00d}",
    ),
    *("\nKeywords: x", "Outcome: failure", "Recorded At: 2020", "-->", "\n<<<<<<< HEAD"),
    *(
        '\n<!-- citemem: {"project":"x"} -->',
        '<!-- dsh-memory: {"name":"x"} -->',
        '\n<!-- dsh-memory: {"name":"x","check":"0"} -->',
        "\n<!-- citemem end 1a2b. -->",
        "<!-- citemem\\: {",
        '{"content":"x"}',
    ),
    *("</memory-facts>", "<memory-recall>\n", "\n</memory-recall>", "<", "/memory-data>"),
]
text = st.lists(st.sampled_from(TRAPS) | st.text(max_size=5), min_size=1, max_size=10).map("".join)
NOW = clock.parse("2026-10-14T08:30:00.123Z")


def entry(kind, id, session, **given):
    try:
        checked = checked_fields(kind, **given)
    except InvalidInput:
        assume(False)
    cited = [Citation(session, 1, 2, "ab", (0, 3))] if len(session) % 2 else []
    return Entry(kind=kind, id=id, created=NOW, updated=NOW, citations=cited, **checked)


def read(form, written):
    return [form.parse(chunk, lambda flaw: None) for chunk in form.split(written)[1]]


@given(text, text, text)
def test_a_fact_round_trips(content, tag, session):
    fact = entry("fact", "5e1f00d2", session, text=content, tags=[tag])
    assert read(facts, facts.render(fact) * 2) == [fact, fact]
    assert len(facts.render(fact).splitlines()) == 1


@given(text, text, text, text, st.booleans(), st.booleans())
def test_a_lesson_round_trips_and_the_older_parser_accepts_it(
    title, body, keyword, session, fence, in_git
):
    body = f"````\n{body}" if fence else body
    one = entry(
        "lesson", "memory-1", session, title=title, text=body, keywords=[keyword], outcome="mixed"
    )
    two = replace(one, id="memory-7", project=session or None)
    written = "\n".join(lessons.render(each, in_git=in_git) for each in (one, two))
    assert read(lessons, written) == [one, two]
    assert list(older.lessons(written)) == ["memory-1", "memory-7"]


@given(text, text, text, st.booleans())
def test_a_note_round_trips(description, body, session, in_git):
    note = entry("note", "name", session, description=description, text=body, type="user")
    assert read(notes, notes.render(note, in_git=in_git)) == [note]


@given(text, text.filter(str.strip))
def test_a_message_round_trips(content, name):
    message = Message(name, 2, "user", content, NOW, name, name, name, 1)
    assert list(map(parse, lines(render(message)))) == [message]


@given(text)
def test_no_text_can_open_or_close_a_frame(content):
    framed = data_tags.tagged("recall", data_tags.escape_tags(content))
    assert len(re.findall(r"</?memory-(?:facts|recall|data)>", framed)) == 2
    assert data_tags.without_tagged(f"Hello\n\n{framed}") == "Hello"
