"""The commands that only read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from citemem import Memory, NotFound, forms
from citemem.excerpt import excerpt
from citemem.model import ENTRY_KINDS
from citemem.prompt import usage
from citemem.retrievers.terms import content_terms
from citemem.text import one_line
from citemem_cli import display, terminal
from citemem_cli.options import AnyLimit, AsJson, Id, Limit
from citemem_cli.place import everywhere, hint_at_other_projects
from citemem_cli.terminal import Line, Styled, counted

T = TypeVar("T")
_EXCERPT_BYTES = 240


def list_entries(
    memory: Memory,
    kind: Annotated[
        str | None, Option("--kind", "-k", metavar="KIND", help="fact, lesson or note.")
    ] = None,
    forgotten: Annotated[
        bool, Option("--forgotten", help="List what `restore` can bring back.")
    ] = False,
    limit: AnyLimit = None,
    as_json: AsJson = False,
) -> None:
    """List facts, lessons and notes, newest first."""
    if forgotten:
        kinds = forms.choices("kinds", kind or ENTRY_KINDS, ENTRY_KINDS)
        found = [entry for entry in memory.forgotten() if entry.kind in kinds][:limit]
    else:
        found = memory.entries(kind, limit=limit)
    wide = memory.view.scope.every_project
    listing(found, as_json, display.hit_json, lambda entry: display.row(entry, with_project=wide))
    if not found and not as_json:
        terminal.remark("Nothing is forgotten here." if forgotten else "There are no entries here.")
        hint_at_other_projects(memory)


def search(
    memory: Memory,
    words: Annotated[list[str], Argument(metavar="QUERY...", help="Plain words, or a question.")],
    kind: Annotated[
        list[str] | None,
        Option("--kind", "-k", metavar="KIND", help="fact, lesson, note or message. Repeatable."),
    ] = None,
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """Search entries and messages, best first."""
    query = " ".join(words)
    hits = memory.search(query, limit, kinds=kind or None)
    wanted, wide = content_terms(query), memory.view.scope.every_project
    listing(
        hits,
        as_json,
        display.hit_json,
        lambda hit: display.row(
            hit, text=excerpt(hit.text, wanted, _EXCERPT_BYTES), with_project=wide
        ),
    )
    if not hits and not as_json:
        terminal.remark("Nothing matches.")
        hint_at_other_projects(memory)


def show(memory: Memory, id: Id, as_json: AsJson = False) -> None:
    """Show one entry whole."""
    entry = memory.get(id)
    if as_json:
        terminal.show_json(display.hit_json(entry))
    else:
        terminal.show(display.whole(entry))


def expand(
    memory: Memory,
    id: Annotated[str, Argument(metavar="ID", help="An entry's id, or a ref such as chat-1#4.")],
    context: Annotated[
        int, Option("--context", "-C", metavar="N", min=0, help="Messages to add on each side.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Show the exact messages that an entry cites."""
    found = memory.expand(id, context)
    if as_json:
        terminal.show_json(list(map(display.passage_json, found.passages)))
        return
    if not found.passages:
        terminal.remark(str(found))
    for position, passage in enumerate(found.passages):
        lines: list[Line] = [[]] if position else []
        if passage.explanation:
            lines.append([Styled(display.span(passage.citation), "id"), "  ", passage.explanation])
        terminal.show([*lines, *display.conversation(passage.messages, passage.citation)])


def history(memory: Memory, id: Id, as_json: AsJson = False) -> None:
    """Show every revision of an entry, oldest first, even if it is forgotten."""
    revisions = memory.history(id)
    if as_json:
        terminal.show_json(list(map(display.hit_json, revisions)))
        return
    for position, entry in enumerate(revisions):
        heading, *rest = display.whole(entry)
        state = f"merged into {entry.merged_into}" if entry.merged_into else entry.ended
        terminal.show([[]] * bool(position))
        terminal.show([[*heading, Styled(f"  {state or 'current'}", "bold")], *rest])


def prompt(
    memory: Memory,
    words: Annotated[
        list[str] | None, Argument(metavar="[MESSAGE]...", help="What the user says.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what an agent would be told, and how much of each budget that uses."""
    made = memory.prompt(" ".join(words or ()))
    budgets = usage(memory.view, made)
    if as_json:
        used = {name: {"used": n, "limit": most, "unit": unit} for name, n, most, unit in budgets}
        terminal.show_json({**asdict(made), "budgets": used})
        return
    terminal.show([[str(made)]])
    spent = (f"{name}: {n:,} of {most:,} {unit}" for name, n, most, unit in budgets)
    terminal.remark(Styled("\n" + "; ".join(spent), "dim"))


def sessions(
    memory: Memory,
    session: Annotated[
        str | None, Argument(metavar="[SESSION]", help="A session whose messages to show.")
    ] = None,
    limit: AnyLimit = None,
    as_json: AsJson = False,
) -> None:
    """List sessions, most recently active first, or show one."""
    if session is not None:
        name = memory.view.read(lambda reader: reader.session_named(session)) or session
        if not (messages := memory.messages(name)[-(limit or 0) :]):
            raise NotFound(f"There is no session {session!r:.80} here, or all of it is forgotten.")
        if as_json:
            terminal.show_json(list(map(display.hit_json, messages)))
        else:
            terminal.show(display.conversation(messages))
        return
    found = memory.sessions()[:limit]
    listing(
        found,
        as_json,
        display.session_json,
        lambda each: [
            Styled(display.minute(each.ended), "dim"),
            counted(each.messages, "message"),
            Styled(one_line(each.project or ""), "dim"),
            Styled(one_line(each.id), "id"),
        ],
    )
    if not found and not as_json:
        terminal.remark("There are no sessions here.")
        hint_at_other_projects(memory)


def projects(memory: Memory, as_json: AsJson = False) -> None:
    """List the user's projects. A star marks the one you are in."""
    wide = everywhere(memory)
    entries, messages = Counter(entry.project for entry in wide.entries()), Counter[str | None]()
    for session in wide.sessions():
        messages[session.project] += session.messages
    listing(
        memory.projects(),
        as_json,
        lambda name: {
            "name": name,
            "entries": entries[name],
            "messages": messages[name],
            "current": name == memory.project,
        },
        lambda name: [
            "*" * (name == memory.project),
            counted(entries[name], "entry", "entries"),
            counted(messages[name], "message"),
            Styled(one_line(name), "id"),
        ],
    )


def users(store: Memory, as_json: AsJson = False) -> None:
    """List the store's named users."""
    listing(store.users(), as_json, str, lambda name: [one_line(name)])


def listing(
    items: Sequence[T], as_json: bool, as_data: Callable[[T], Any], as_row: Callable[[T], Line]
) -> None:
    if as_json:
        terminal.show_json(list(map(as_data, items)))
    else:
        terminal.show(display.columns(list(map(as_row, items))))
