"""Checking a store."""

import logging
import os
from collections.abc import Iterator
from dataclasses import asdict
from itertools import starmap

from click.exceptions import Exit

from citemem import Memory, Problem
from citemem.kit import ENTRY_KINDS
from citemem_cli import options, terminal
from citemem_cli.target import Target
from citemem_cli.terminal import Line, Styled, counted

_MOST_ALIKE = 3


@options.as_json
def doctor(target: Target, store: Memory, as_json: bool) -> None:
    """Rebuild the index, and name what is wrong.

    It exits with 1 for unreadable lines, broken citations, failed hooks or distillation, and
    transcripts open to others. It changes no memory.
    """
    from citemem_agents import failures, setup, switch

    logging.getLogger("citemem").setLevel(logging.ERROR)  # the same problems are printed below
    with terminal.progress("Rebuilding the index", counting=False):
        store.reindex()
        problems = store.problems()
    whole = store.all_projects()
    failed = failures.recorded(setup.Setup(target.home, target.user), whole.undistilled())
    problems += starmap(Problem, failed)
    faults = [problem for problem in problems if not problem.minor]
    entries, sessions = whole.count(ENTRY_KINDS), whole.sessions()
    messages = sum(session.messages for session in sessions)
    if as_json:
        found = [asdict(problem) for problem in problems]
        terminal.show_json({"entries": entries, "messages": messages, "problems": found})
    else:
        terminal.show(_lines(faults))
        for what, (first, *others) in _places([p for p in problems if p.minor]).items():
            more = f" and {len(others)} more" if others else ""
            terminal.remark(f"Note: {first}{more}: {what}.")
        if switch.is_off(os.curdir, store.in_directory(os.curdir).project):
            terminal.remark("Memory is off here for agents. `citemem on` undoes that.")
        terminal.remark(
            f"Checked {counted(entries, 'entry', 'entries')} and {counted(messages, 'message')}: "
            f"{counted(len(faults), 'problem') if faults else 'no problems'}."
        )
    if faults:
        raise Exit(1)


def _lines(problems: list[Problem]) -> Iterator[Line]:
    """One cause, such as a file of unreadable lines, must not bury the other problems."""
    for what, all_places in _places(problems).items():
        for where in all_places[:_MOST_ALIKE]:
            yield [Styled(where, "bold"), ": ", what]
        if rest := all_places[_MOST_ALIKE:]:
            yield [f"  The same in {counted(len(rest), 'more place')}; --json lists them."]


def _places(problems: list[Problem]) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for problem in problems:
        places.setdefault(problem.what, []).append(problem.where)
    return places
