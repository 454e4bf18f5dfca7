"""The commands that only read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

from click import IntRange, UsageError, argument, option

from citemem import Memory, Session
from citemem.kit import one_line, snippet
from citemem_cli import display, missing, options, terminal
from citemem_cli.missing import hint_at_other_scopes
from citemem_cli.terminal import Line, Styled, counted

T = TypeVar("T")

_OPENING_MESSAGES = 5
_OPENING_CHARS = 60


@option("--kind", "-k", metavar="KIND", help="fact, lesson or note.")
@option("--forgotten", is_flag=True, help="List what `restore` can bring back.")
@option("--unconfirmed", is_flag=True, help="List what waits for `confirm`.")
@options.filters
@options.newest
@options.as_json
def list_entries(
    memory: Memory,
    kind: str | None,
    forgotten: bool,
    unconfirmed: bool,
    limit: int | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """List facts, lessons and notes, newest first."""
    if forgotten and unconfirmed:
        raise UsageError("Give --forgotten or --unconfirmed, not both.")
    if forgotten and any(filters.values()):
        raise UsageError("--forgotten takes no filter but --kind.")
    if forgotten:
        found, none = memory.forgotten(kind)[:limit], "Nothing is forgotten here."
    elif unconfirmed:
        found = memory.entries(kind, confirmed=False, limit=limit, **filters)
        none = "No entry waits for review here."
    else:
        found = memory.entries(kind, limit=limit, **filters)
        none = "Nothing matches." if any(filters.values()) else "There are no entries here."
        if not found and memory.sessions():
            none += " For what was said, see `citemem search` and `citemem sessions`."
    wide = memory.sees_all_projects
    listing(found, as_json, display.hit_json, lambda entry: display.row(entry, with_project=wide))
    if not found and not as_json:
        terminal.remark(none)
        hint_at_other_scopes(memory)


@argument("words", metavar="QUERY...", nargs=-1, required=True)
@option(
    "--kind", "-k", metavar="KIND", multiple=True, help="fact, lesson, note or message. Repeatable."
)
@option("--limit", "-n", metavar="N", type=IntRange(1), default=10, help="At most this many.")
@option("--role", "roles", metavar="ROLE", multiple=True, help="user, assistant or tool.")
@options.filters
@options.as_json
def search(
    memory: Memory,
    words: Sequence[str],
    kind: Sequence[str],
    limit: int,
    as_json: bool,
    **filters: Any,
) -> None:
    """Search entries and messages, best first. QUERY is never syntax."""
    query = " ".join(words)
    hits = memory.search(query, limit, kinds=kind or None, **filters)
    wide = memory.sees_all_projects
    listing(
        hits,
        as_json,
        display.hit_json,
        lambda hit: display.row(hit, text=snippet(hit.text, query), with_project=wide),
    )
    if not hits and not as_json:
        terminal.remark("Nothing matches.")
        hint_at_other_scopes(memory)


@argument("id")
@options.as_json
def show(memory: Memory, id: str, as_json: bool) -> None:
    """Show one entry whole. A note's ID is its name."""
    entry = memory.get(id)
    if as_json:
        terminal.show_json(display.hit_json(entry))
    else:
        terminal.show(display.whole(entry))


@argument("id")
@option(
    "--context",
    "-C",
    metavar="N",
    type=IntRange(0),
    default=0,
    help="Messages to add on each side.",
)
@options.as_json
def expand(memory: Memory, id: str, context: int, as_json: bool) -> None:
    """Show the exact messages that an entry cites.

    ID can also be a message's ref, such as `chat-1#4`.
    """
    found = memory.expand(id, context)
    if as_json:
        terminal.show_json(list(map(display.passage_json, found.passages)))
        return
    if not found.passages:
        terminal.remark(str(found))
    terminal.show(display.evidence(found))


@argument("id")
@options.as_json
def history(memory: Memory, id: str, as_json: bool) -> None:
    """Show every revision of an entry, even a forgotten one."""
    revisions = memory.history(id)
    if as_json:
        terminal.show_json(list(map(display.hit_json, revisions)))
        return
    for position, entry in enumerate(revisions):
        heading, *rest = display.whole(entry)
        state = f"merged into {entry.merged_into}" if entry.merged_into else entry.ended
        if position:
            terminal.show([[]])
        terminal.show([[*heading, Styled(f"  {state or 'current'}", "bold")], *rest])


@argument("words", metavar="[MESSAGE]...", nargs=-1)
@options.as_json
def prompt(memory: Memory, words: Sequence[str], as_json: bool) -> None:
    """Print what an agent would be told.

    With a user's MESSAGE, that includes what it recalls. Each budget's use goes to stderr.
    """
    made = memory.prompt(" ".join(words))
    budgets = memory.budgets(made)
    if as_json:
        used = {b.setting: {"used": b.used, "limit": b.limit, "unit": b.unit} for b in budgets}
        terminal.show_json({**asdict(made), "budgets": used})
        return
    terminal.show([[str(made)]])
    spent = (f"{b.setting}: {b.used:,} of {b.limit:,} {b.unit}" for b in budgets)
    terminal.remark(Styled("\n" + "; ".join(spent), "dim"))


@argument("session", required=False)
@options.newest
@options.as_json
def sessions(memory: Memory, session: str | None, limit: int | None, as_json: bool) -> None:
    """List sessions, latest first, or show one's messages."""
    if session is not None:
        if not (messages := memory.messages(session)[-(limit or 0) :]):
            why = f"There is no session {session!r:.80} here, or all of it is forgotten."
            raise missing.no_session(memory, session, why)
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
            _opening(memory, each),
        ],
    )
    if not found and not as_json:
        terminal.remark("There are no sessions here.")
        hint_at_other_scopes(memory)


def _opening(memory: Memory, session: Session) -> str:
    """The user's first words, since a session's name is seldom more than a random id."""
    first = memory.messages(session.id, end=_OPENING_MESSAGES)
    said = next((message.text for message in first if message.role == "user"), "")
    return display.cut(said, _OPENING_CHARS)


@options.as_json
def projects(memory: Memory, as_json: bool) -> None:
    """List the user's projects. A star marks the one you are in."""
    wide = memory.all_projects()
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
            "*" if name == memory.project else "",
            counted(entries[name], "entry", "entries"),
            counted(messages[name], "message"),
            Styled(one_line(name), "id"),
        ],
    )


@options.as_json
def users(store: Memory, as_json: bool) -> None:
    """List the store's named users."""
    listing(store.users(), as_json, str, lambda name: [one_line(name)])


def listing(
    items: Sequence[T], as_json: bool, as_data: Callable[[T], Any], as_row: Callable[[T], Line]
) -> None:
    if as_json:
        terminal.show_json(list(map(as_data, items)))
    else:
        terminal.show(display.columns(list(map(as_row, items))))
