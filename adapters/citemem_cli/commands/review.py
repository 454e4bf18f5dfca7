"""Accepting or rejecting the entries that are not the user's word."""

from collections.abc import Sequence

from click import argument

from citemem import Entry, Memory
from citemem_cli import display, terminal
from citemem_cli.missing import hint_at_other_scopes


@argument("ids", metavar="[ID]...", nargs=-1)
def confirm(memory: Memory, ids: Sequence[str]) -> None:
    """Accept entries as your own word.

    With no ID, it shows each entry that waits beside its evidence, and asks. To reject an entry
    is to forget it.
    """
    for entry in [memory.holding(id).get(id) for id in ids]:  # a wrong id changes nothing
        _accept(memory.holding(entry.id), entry)
    if not ids:
        _review(memory)


def _review(memory: Memory) -> None:
    waiting = memory.entries(confirmed=False)
    if not waiting:
        terminal.remark("No entry waits for review here.")
        hint_at_other_scopes(memory)
    for entry in waiting:
        own = memory.scoped(project=entry.project or memory.project)
        terminal.show([*display.whole(entry), [], *display.evidence(own.expand(entry.id, 2))])
        answer = terminal.choose("Accept, reject, skip or quit?", "arsq")
        if answer == "a":
            _accept(own, entry)
        elif answer == "r":
            own.forget(entry.id)
            terminal.remark(f"Forgot {entry.id}. `citemem restore {entry.id}` brings it back.")
        elif answer != "s":
            return


def _accept(memory: Memory, entry: Entry) -> None:
    """What is accepted is what was shown, even if an agent changes the entry meanwhile."""
    accepted = memory.confirm(entry.id, version=entry.version)
    terminal.remark(f"Confirmed {accepted.id}: {accepted.heading}")
