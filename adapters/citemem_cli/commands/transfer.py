"""`import` and `export`. The work is in `citemem.transfer`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, TYPE_CHECKING

from click import UsageError, argument, option
from click.exceptions import Exit

from citemem import InvalidInput, Memory
from citemem_cli import options, terminal
from citemem_cli.target import Target
from citemem_cli.terminal import Styled, counted

if TYPE_CHECKING:
    from citemem.transfer import Report

_MOST_LINES = 20


@argument("paths", metavar="PATH...", nargs=-1, required=True)
@option(
    "--no-distill",
    is_flag=True,
    help="Count the new chats as distilled, so that no model is paid to read them.",
)
@options.as_json
def import_files(
    target: Target, store: Memory, paths: Sequence[str], no_distill: bool, as_json: bool
) -> None:
    """Import chats, another tool's memories, or an export.

    A PATH is a file, a folder, a .zip, or - for stdin. It can hold exports of ChatGPT, Claude.ai
    and Mem0, sessions of Claude Code, Codex, Gemini CLI and DSH, CLAUDE.md or MEMORY.md, and JSON
    lists of messages. What names no project of its own becomes user-wide, unless you give
    --project. Repeating an import changes nothing.
    """
    from citemem.transfer import import_paths
    from citemem_agents.switch import switched_off
    from citemem_dsh import logs

    memory = store if target.project is None else target.within(store)
    with terminal.progress("Importing messages") as advance:
        report = import_paths(
            memory,
            paths,
            dsh=logs,
            distill=not no_distill,
            skip_projects={*switched_off().values()},
            advance=advance,
        )
    if as_json:
        problems = [asdict(problem) for problem in report.problems]
        terminal.show_json({**vars(report), "problems": problems})
    else:
        _tell(report)
        if report.messages and not no_distill:
            terminal.remark(
                "An agent that distils will send these to its model. "
                "`citemem distill --dry-run -A` says what that costs."
            )
        if report.messages and memory.settings.keep_days:
            terminal.remark("The keep_days setting will drop the older of these messages.")
    if report.problems:
        raise Exit(1)


@argument("file", default="-", required=False)
@option("--all-users", is_flag=True, help="The store's owner, users and spaces.")
@options.yes
def export(target: Target, store: Memory, file: str, all_users: bool, yes: bool) -> None:
    """Write all of a user's memory to a file, or stdout.

    It is JSON Lines, which `import` reads back. It covers every project, unless you give --project.
    """
    from citemem import transfer

    if all_users and target.user is not None:
        raise UsageError("Give --user or --all-users, not both.")
    project = None if target.project is None else target.within(store).project
    if os.path.isfile(file) and not (yes or terminal.confirm(f"Replace {file}?")):
        raise Exit(1)
    with _written(file) as stream, terminal.progress("Exporting messages") as advance:
        report = transfer.export(
            store, stream, all_users=all_users, project=project, advance=advance
        )
    terminal.remark(f"Exported {_amount(report)}.")
    if found := report.problems:
        terminal.remark(
            f"`citemem doctor` names {counted(len(found), 'problem')} with the store's files. "
            "What cannot be read is not exported."
        )


@contextmanager
def _written(name: str) -> Iterator[IO[str]]:
    """A file that only its owner can read, and that replaces an older one only once it is whole."""
    import tempfile

    if name == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    path = Path(name).expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("w", encoding="utf-8") as stream:
            yield stream
        return
    if not (path := path.resolve()).parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".citemem-")
    try:
        with open(descriptor, "w", encoding="utf-8", newline="\n") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _amount(report: "Report") -> str:
    messages = f"{counted(report.messages, 'message')} in {counted(report.sessions, 'session')}"
    return f"{counted(report.entries, 'entry', 'entries')} and {messages}"


def _tell(report: "Report") -> None:
    added = report.messages or report.entries
    terminal.remark(f"Imported {_amount(report)}." if added else "Nothing was imported.")
    skipped = {
        "already in the store": report.present,
        "forgotten or erased here, and not brought back": report.gone,
        **report.left_out,
    }
    for why, number in skipped.items():
        if number:
            terminal.remark(Styled(f"  Skipped {number:,}: {why}", "dim"))
    stranded = [
        f"{folder} is not on this machine, so it is a project of its own; "
        "`citemem projects merge` moves it into another."
        for folder in report.missing_folders
    ]
    for label, lines in (
        (Styled("Note: ", "warn"), [*report.remarks, *stranded]),
        (Styled("Not imported: ", "bad"), report.problems),
    ):
        for line in lines[:_MOST_LINES]:
            terminal.remark(label, str(line))
        if len(lines) > _MOST_LINES:
            terminal.remark(label, f"{len(lines) - _MOST_LINES:,} more, which --json lists")
