"""The commands that repair which project holds what."""

from collections.abc import Sequence
from dataclasses import asdict

from click import argument

from citemem import Memory, Moved
from citemem.kit import one_line
from citemem_cli import options, terminal
from citemem_cli.target import Target
from citemem_cli.terminal import counted


@argument("old", nargs=-1, required=True)
@argument("into")
@options.as_json
def merge(store: Memory, old: Sequence[str], into: str, as_json: bool) -> None:
    """Move all that the OLD projects have into another.

    Name each as for --project, so . is the repository you are in. Their repositories, and later
    imports from their folders, then lead to INTO.
    """
    target = _project(store, into)
    sources = dict.fromkeys(_project(store, name) for name in old)
    _report({name: store.merge_projects(name, target) for name in sources}, target, as_json)


@argument("old")
@argument("new")
@options.as_json
def rename(store: Memory, old: str, new: str, as_json: bool) -> None:
    """Give a project another name. Its repositories follow."""
    source = _project(store, old)
    _report({source: store.rename_project(source, new)}, new, as_json)


def _project(store: Memory, name: str) -> str:
    return Target(project=name).within(store).project or name


def _report(moves: dict[str, Moved], target: str, as_json: bool) -> None:
    if as_json:
        terminal.show_json([{"from": old, "to": target, **asdict(n)} for old, n in moves.items()])
        return
    for old, moved in moves.items():
        what = (
            f"{counted(moved.entries, 'entry', 'entries')} and {counted(moved.messages, 'message')}"
        )
        terminal.remark(f"Moved {what} from {one_line(old)} to {one_line(target)}.")
