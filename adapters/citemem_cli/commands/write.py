"""The commands that add, forget and erase."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from click import UsageError, argument, option
from click.exceptions import Exit

from citemem import InvalidInput, Memory, NotFound, limits
from citemem_cli import display, missing, options, terminal
from citemem_cli.target import Target
from citemem_cli.terminal import counted

if TYPE_CHECKING:
    from citemem import Entry

_scope = option(
    "--scope",
    metavar="user|project",
    help="Who sees it. By default user, or project if you give --project.",
)


@argument("words", metavar="TEXT...", nargs=-1, required=True)
@option(
    "--tag",
    "-t",
    metavar="TAG",
    multiple=True,
    callback=options.split_at_commas,
    help="Repeatable. `pinned` puts it first in prompts.",
)
@options.expiry_and_metadata
@_scope
@options.as_json
def save(
    target: Target,
    memory: Memory,
    words: Sequence[str],
    tag: Sequence[str],
    scope: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Save a fact and print its id.

    Restating a fact updates it. Give - to read the text from stdin.
    """
    fact = memory.save(_text(" ".join(words)), tags=tag, scope=_chosen(target, scope), **fields)
    _stored(fact, as_json)


@argument("title")
@argument("body", default="-", required=False)
@option(
    "--keyword",
    "-k",
    metavar="WORDS",
    multiple=True,
    required=True,
    help="Repeatable, or separated by commas.",
)
@option("--outcome", metavar="WORD", default="unknown", help="success, failure, mixed or unknown.")
@options.expiry_and_metadata
@_scope
@options.as_json
def record(
    target: Target,
    memory: Memory,
    title: str,
    body: str,
    keyword: Sequence[str],
    outcome: str,
    scope: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Record a lesson and print its id.

    BODY is Markdown, by default from stdin.
    """
    lesson = memory.record(
        title, _text(body), keyword, outcome, scope=_chosen(target, scope), **fields
    )
    _stored(lesson, as_json)


@argument("ids", metavar="ID...", nargs=-1, required=True)
@option("--other-word", metavar="TEXT", multiple=True, help="Another word that would betray it.")
def forget(memory: Memory, ids: Sequence[str], other_word: Sequence[str]) -> None:
    """Forget entries, and the sentences that say the same. `restore` undoes it.

    `delete` is the same.
    """
    views = {id: memory.holding(id) for id in ids}
    for entry in [view.get(id) for id, view in views.items()]:
        views[entry.id].forget(entry.id, other_words=other_word)
        terminal.remark(f"Forgot {entry.id}: {entry.heading}")
    terminal.remark("`citemem restore ID` brings it back; `citemem erase ID` removes it for good.")


@argument("id")
def restore(memory: Memory, id: str) -> None:
    """Bring back a forgotten entry."""
    terminal.remark(f"Restored {id}: {memory.restore(id).heading}")


@argument("id", required=False)
@option("--session", metavar="NAME", help="Instead, a session's messages.")
@option("--everything", is_flag=True, help="Instead, all that the user has, in every project.")
@options.yes
@options.as_json
def erase(
    target: Target,
    memory: Memory,
    id: str | None,
    session: str | None,
    everything: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Remove text from the store for good.

    It asks first. An entry takes its history, cited messages and clear restatements with it.
    """
    if [id is not None, session is not None, everything].count(True) != 1:
        raise UsageError("Give one of ID, --session and --everything.")
    if everything and target.project is not None:
        raise UsageError("--everything erases every project, so it takes no --project.")

    def check(what: str) -> None:
        if not yes and not terminal.confirm(f"Erase {what}? This cannot be undone."):
            terminal.remark("Nothing was erased.")
            raise Exit(1)

    if id is not None:
        if not yes:
            check(_shown_before_erasing(memory, id))
        erased = memory.erase(id)
    elif session is not None:
        # The folder that you happen to be in must not spare a part of the session.
        memory = memory if target.project else memory.scoped(project=None).all_projects()
        session = missing.session_named(memory, session)
        held = sum(s.messages for s in memory.sessions() if s.id == session)
        # Its transcript may be there and unreadable, which the erasure then says.
        if not held and not any("_sessions" in problem.where for problem in memory.problems()):
            raise missing.no_session(memory, session, f"There is no session {session!r:.80}.")
        check(f"the session {session} ({counted(held, 'message')})")
        erased = memory.erase_session(session)
    else:
        whose = "the store's owner" if memory.user is None else f"the user {memory.user}"
        whose = f"the space {target.space}" if target.space else whose
        check(f"every entry and message of {whose}, in every project")
        erased = memory.erase_user()
    if as_json:
        terminal.show_json(asdict(erased))
        return
    entries = counted(erased.entries, "entry", "entries")
    terminal.remark(f"Erased {entries} and {counted(erased.messages, 'message')}.")
    if erased.shortened:
        terminal.remark(f"Cut its restatements from {counted(erased.shortened, 'other message')}.")
    if erased.lost_evidence:
        terminal.remark(f"These stay, but cite what was erased: {', '.join(erased.lost_evidence)}")
    if erased.published:
        copies = ", ".join(erased.published)
        terminal.remark(f"These copies stay, until `citemem erase --space NAME ID`: {copies}")
    if erased.remaining:
        listed = ", ".join(erased.remaining)
        terminal.remark(f"These stay, and may say the same (likeliest first): {listed}")
        terminal.remark("`citemem expand` shows each, and `citemem erase` removes it.")


def _shown_before_erasing(memory: Memory, id: str) -> str:
    """Shows the messages that would go, which often say more than the entry, and names it all."""
    try:
        revisions = memory.history(id)
    except NotFound:
        revisions = []  # a ref; or deleted by hand, and then its messages can still be erased
    refs = dict.fromkeys(cited.ref for entry in revisions for cited in entry.citations)
    messages = {m.ref: m for ref in refs or [id] for m in missing.messages_at(memory, ref)}
    for line in display.conversation([message.whole for message in messages.values()]):
        terminal.remark(*line)
    if messages and not revisions:
        return f"the {counted(len(messages), 'message')} above"
    named = f"{id} ({display.cut(revisions[-1].heading, 80)})" if revisions else id
    shown = f", the {counted(len(messages), 'message')} above," if messages else ""
    return f"{named}, its history{shown} and whatever else says it"


def _chosen(target: Target, scope: str | None) -> str:
    return scope or ("user" if target.project is None else "project")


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
