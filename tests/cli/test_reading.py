import pytest

from tests.core.transfer_samples import exchange, lived_in

READS = [
    ("list",),
    ("list", "--forgotten"),
    ("search", "Priya"),
    ("show", "pm"),
    ("expand", "pm"),
    ("history", "pm"),
    ("prompt", "Priya"),
    ("sessions",),
    ("sessions", "chat"),
    ("projects",),
    ("users",),
    ("distill-log",),
    ("doctor",),
]


@pytest.mark.parametrize("command", READS, ids=" ".join)
def test_every_read_has_json_and_none_creates_a_store(citemem, memory, folder, command):
    assert citemem(*command).status == (1 if {"pm", "chat"} & {*command} else 0)
    assert not folder.exists()

    lived_in(memory).scoped(user="ada").save("Keeps bees.")
    result = citemem(*command, "--project", "shop", "--json")

    assert (result.status, result.err) == (0, "")
    assert result.json


def test_search_shows_refs_that_expand(citemem, memory):
    memory.log("chat-1", exchange("Hello.", "Hi.", "Padding. " * 99 + "I keep bees.", "How many?"))

    [ref, role, _, text] = citemem("search", "keep", "bees", "-n", 1).out.split(maxsplit=3)

    assert (ref, role) == ("chat-1#3", "user")
    assert text.startswith("…") and text.endswith("I keep bees.\n")
    headings = [line for line in citemem("expand", ref, "-C", 1).out.splitlines() if line[0] != " "]
    assert [(line.split()[0], "(context)" in line) for line in headings] == [
        ("chat-1#2", True),
        ("chat-1#3", False),
        ("chat-1#4", True),
    ]


def test_expand_gives_the_quote_or_says_why_it_cannot(citemem, memory):
    lived_in(memory)
    assert citemem("expand", "pm", "-A", "--json").json[0]["quote"] == "I always use pnpm"

    memory.erase_session("chat")
    assert "were erased" in citemem("expand", "pm", "-A").out


def test_history_shows_each_revision_and_how_it_ended(citemem, memory):
    id = memory.save("Drinks tea.").id
    memory.update(id, text="Drinks coffee.")
    memory.forget(id)

    out = citemem("history", id).out

    assert out.index("revised") < out.index("tea") < out.index("forgotten") < out.index("coffee")


def test_prompt_prints_exactly_what_an_agent_gets(citemem, memory, shop):
    result = lived_in(memory) and citemem("prompt", "Where", "is", "Priya?")

    assert result.out == f"{memory.scoped(project=shop).prompt('Where is Priya?')}\n"
    assert "of 4,096 bytes" in result.err


def test_stored_text_cannot_drive_the_terminal_or_be_taken_for_markup(citemem, memory):
    text = "bees \x1b]0;title\x07 \x9b2J \u202e [bold red]x[/] \rover"
    memory.log(text, [{"role": "user", "content": text, "name": text}])
    memory.scoped(project=text, user=text).save(text)
    id = memory.scoped(project=text).save(text, tags=[text], session=text, scope="project").id

    assert citemem("sessions", text, "--json").json[0]["text"] == text
    reads = [("list",), ("search", "bees"), ("sessions",), ("sessions", text), ("projects",)]
    reads += [("show", id), ("expand", id), ("history", id), ("prompt", "bees"), ("users",)]
    for command in [*reads, *((*read, "--json") for read in reads), ("export",), ("delete", id)]:
        printed = "".join(citemem(*command, "-A")[1:])
        assert "[bold red]x[/]" in printed
        assert not {*"\x1b\x07\x9b\r"} & {*printed}


@pytest.mark.parametrize(
    ("command", "status", "says"),
    [
        (("show", "nothing"), 1, "no entry"),
        (("list", "--kind", "dream"), 1, "fact, lesson, note"),
        (("list", "--user", ""), 1, "blank"),
        (("list", "--home", "mysql://ada:hunter2@db"), 1, "postgresql://"),
        (("search",), 2, "QUERY"),
        (("search", "x", "--limit", "0"), 2, "limit"),
    ],
)
def test_errors_go_to_stderr_with_the_right_status(citemem, command, status, says):
    result = citemem(*command)

    assert (result.status, result.out) == (status, "")
    assert says in result.err and "hunter2" not in result.err
