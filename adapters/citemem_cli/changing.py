"""The commands that add, forget and erase."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from citemem import InvalidInput, Memory, NotFound, limits
from citemem.text import one_line
from citemem_cli import display, terminal
from citemem_cli.options import AsJson, Id, Yes
from citemem_cli.place import Place, everywhere
from citemem_cli.terminal import counted

if TYPE_CHECKING:
    from citemem.entry import Entry

Ids = Annotated[list[str], Argument(metavar="ID...", help="Facts, lessons or notes.")]
Scope = Annotated[
    str | None,
    Option(
        metavar="user|project",
        help="Who sees it: every project, or only this one. By default user, or project if you "
        "give --project.",
    ),
]


def save(
    place: Place,
    memory: Memory,
    words: Annotated[list[str], Argument(metavar="TEXT...", help="The fact, or - for stdin.")],
    tag: Annotated[
        list[str] | None,
        Option("--tag", "-t", metavar="TAG", help="Repeatable. `pinned` puts it first in prompts."),
    ] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Save a fact and print its id. Restating a fact updates it."""
    tags = [each for given in tag or () for each in given.split(",")]
    _stored(memory.save(_text(" ".join(words)), tags=tags, scope=_scope(place, scope)), as_json)


def record(
    place: Place,
    memory: Memory,
    title: Annotated[str, Argument(metavar="TITLE", help="What a search shows.")],
    keyword: Annotated[
        list[str],
        Option("--keyword", "-k", metavar="WORDS", help="Repeatable, or separated by commas."),
    ],
    body: Annotated[str, Argument(metavar="[BODY]", help="Markdown, or - for stdin.")] = "-",
    outcome: Annotated[
        str, Option("--outcome", metavar="WORD", help="success, failure, mixed or unknown.")
    ] = "unknown",
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Record a lesson and print its id."""
    lesson = memory.record(title, _text(body), keyword, outcome, scope=_scope(place, scope))
    _stored(lesson, as_json)


def delete(memory: Memory, ids: Ids) -> None:
    """Forget entries, and the turns that they cite. `restore` undoes it."""
    for entry in [memory.get(id) for id in dict.fromkeys(ids)]:
        memory.forget(entry.id)
        terminal.remark(f"Forgot {entry.id}: {entry.heading}")
    terminal.remark("`citemem restore ID` brings it back; `citemem erase ID` removes it for good.")


def restore(memory: Memory, id: Id) -> None:
    """Bring back a forgotten entry. `list --forgotten` shows what there is."""
    terminal.remark(f"Restored {id}: {memory.restore(id).heading}")


def erase(
    place: Place,
    memory: Memory,
    id: Annotated[
        str | None,
        Argument(metavar="[ID]", help="An entry, with its history and the turns that it cites."),
    ] = None,
    session: Annotated[str | None, Option(metavar="NAME", help="A session's messages.")] = None,
    everything: Annotated[
        bool, Option("--everything", help="All that the user has, in every project.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove text from the store for good. It asks first."""
    if [id is not None, session is not None, everything].count(True) != 1:
        raise BadParameter("Give one of ID, --session and --everything.")
    if everything and place.project is not None:
        raise BadParameter("--everything erases every project, so it takes no --project.")

    def check(what: str) -> None:
        if not yes and not terminal.confirm(f"Erase {what}? This cannot be undone."):
            terminal.remark("Nothing was erased.")
            raise Exit(1)

    if id is not None:
        check(f"{_described(memory, id)}, its history and the turns that it cites")
        erased = memory.erase(id)
    elif session is not None:
        # The folder that you happen to be in must not spare a part of the session.
        memory = memory if place.project else everywhere(memory.scoped(project=None))
        if not (held := sum(s.messages for s in memory.sessions() if s.id == session)):
            raise NotFound(f"There is no session {session!r:.80}.")
        check(f"the session {session} ({counted(held, 'message')})")
        erased = memory.erase_session(session)
    else:
        whose = "the store's owner" if memory.user is None else f"the user {memory.user}"
        check(f"every entry and message of {whose}, in every project")
        erased = memory.erase_user()
    if as_json:
        terminal.show_json(erased._asdict())
        return
    entries = counted(erased.entries, "entry", "entries")
    terminal.remark(f"Erased {entries} and {counted(erased.messages, 'message')}.")
    if erased.lost_evidence:
        terminal.remark(f"These stay, but cite what was erased: {', '.join(erased.lost_evidence)}")


def _described(memory: Memory, id: str) -> str:
    try:
        return f"{id} ({one_line(memory.history(id)[-1].heading):.80})"
    except NotFound:
        return id  # deleted by hand, perhaps: its turns can still be erased


def _scope(place: Place, scope: str | None) -> str:
    return scope or ("user" if place.project is None else "project")


def _text(given: str) -> str:
    if given != "-":
        return given
    if sys.stdin.isatty():
        terminal.remark("Type the text, then Ctrl-D (on Windows, Ctrl-Z and Enter).")
    try:
        return sys.stdin.read(limits.BODY_CHARS + 2).removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InvalidInput("What came on stdin is not UTF-8 text.") from None


def _stored(entry: "Entry", as_json: bool) -> None:
    if as_json:
        terminal.show_json(display.hit_json(entry))
    else:
        terminal.show([[entry.id]])
