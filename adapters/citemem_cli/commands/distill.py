"""Running distillation by hand, and reading its log."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, astuple
from functools import partial
from typing import Any, NamedTuple

from click import UsageError, argument, option
from click.exceptions import Exit

from citemem import Estimate, InvalidInput, Memory, MissingExtra, Pass
from citemem.kit import FAILURES_IN_A_ROW, one_line, redact, should_give_up
from citemem_cli import options, terminal
from citemem_cli.missing import hint_at_other_scopes, no_session, session_named
from citemem_cli.target import Target
from citemem_cli.terminal import Line, Styled, counted

_LARGE_RUN_TOKENS = 100_000


@argument("session", required=False)
@option(
    "--model",
    metavar="PROVIDER:NAME",
    help="As LangChain names it. Needs the langchain extra and the provider's package.",
)
@option(
    "--command",
    metavar="COMMAND",
    help="Or a shell command, which reads the request on stdin and prints the reply.",
)
@option("--instructions", metavar="TEXT", help="What to keep and skip, as distill_instructions.")
@option("--tidy", is_flag=True, help="Merge repeated entries and retire contradicted ones instead.")
@option("--all-users", is_flag=True, help="The owner and each user apart, in all their projects.")
@option("--dry-run", is_flag=True, help="Say what it would send, and ask no model.")
@option("--yes", "-y", is_flag=True, help="Do not ask before a large run.")
@options.as_json
def distill(
    target: Target,
    memory: Memory,
    model: str | None,
    command: str | None,
    session: str | None,
    instructions: str | None,
    tidy: bool,
    all_users: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Have a model turn new messages into entries.

    It reads one SESSION, or all, and first says what that will cost. Only what the model can back
    with a true quote is kept.
    """
    if tidy and (session is not None or instructions is not None):
        raise UsageError("--tidy looks over entries, so it takes no SESSION or --instructions.")
    if all_users and {session, target.user, target.space, target.project} != {None}:
        raise UsageError("--all-users takes no SESSION, --user, --space or --project.")
    if tidy and target.project is None:
        memory = memory.all_projects()
    if instructions is not None:
        memory = memory.with_settings(distill_instructions=instructions)
    if session is not None:
        session = session_named(memory, session)
        if all(each.id != session for each in memory.sessions()):
            raise no_session(memory, session, f"There is no session {session!r:.80} here.")
    run = _Run(_everyones(memory) if all_users else [memory], all_users, yes, as_json)
    if dry_run:
        cost = _total(v.estimate_tidy() if tidy else v.estimate_distill(session) for v in run.views)
        if as_json:
            terminal.show_json(asdict(cost))
        else:
            terminal.show([[_describe(cost, tidy)]])
        return
    if bool(model) == bool(command):
        raise UsageError("Name the model with --model, or else give --command.")
    from citemem_agents.command_model import command_model, path_warning

    if warning := path_warning(command or ""):
        terminal.remark(warning)
    ask = _chat_model(model) if model else command_model(command or "")
    logging.getLogger("citemem").setLevel(logging.ERROR)  # each failed pass is printed anyway
    if tidy:
        _tidy(run, ask)
    else:
        _distill(run, ask, session)


class _Run(NamedTuple):
    views: list[Memory]
    """One for each user."""
    names_users: bool
    yes: bool
    as_json: bool

    def records(self, view: Memory, passes: list[Pass]) -> list[dict[str, Any]]:
        return [({"user": view.user} if self.names_users else {}) | asdict(p) for p in passes]

    def found_nothing(self, remark: str) -> None:
        _show([], self.as_json)
        terminal.remark(remark)
        if not self.names_users:
            hint_at_other_scopes(self.views[0])


def _everyones(owner: Memory) -> list[Memory]:
    views = [owner, *(owner.scoped(user=name) for name in owner.users())]
    return [view.scoped(project=None).all_projects() for view in views]


def _total(costs: Iterable[Estimate]) -> Estimate:
    return Estimate(*map(sum, zip(*map(astuple, costs), strict=True)))


def _tidy(run: _Run, ask: Callable[[str], str]) -> None:
    if not (cost := _total(view.estimate_tidy() for view in run.views)).passes:
        run.found_nothing("There are too few entries here to tidy.")
        return
    _agree_on_cost(cost, tidy=True, yes=run.yes)
    records: list[dict[str, Any]] = []
    failed: list[bool] = []
    with terminal.progress("Tidying", cost.passes) as advance:
        for view in run.views:
            passes = view.tidy(ask, advance=advance)
            records += run.records(view, passes)
            # A reply that was cut off is made good by the smaller passes that start where it did.
            failed += {done.start: bool(done.error) for done in passes}.values()
            if _gives_up(failed):
                break
    _show(records, run.as_json)
    if any(record["changes"] for record in records):
        terminal.remark("`citemem restore ID` brings back one that was absorbed or retired.")
    _exit_if_any(failed, "model call")


def _distill(run: _Run, ask: Callable[[str], str], session: str | None) -> None:
    waiting = [(v, name) for v in run.views for name in v.undistilled() if session in (None, name)]
    if not waiting:
        run.found_nothing("There are no new messages here.")
        return
    cost = _total(view.estimate_distill(session) for view in run.views)
    _agree_on_cost(cost, tidy=False, yes=run.yes)
    records: list[dict[str, Any]] = []
    failed: list[bool] = []
    with terminal.progress("Distilling sessions", len(waiting)) as advance:
        for view, name in waiting:
            passes = view.distill(ask, name)
            records += run.records(view, passes)
            failed += [bool(last.error) for last in passes[-1:]]
            advance(1)
            if _gives_up(failed):
                break
    _show(records, run.as_json)
    _exit_if_any(failed, "session")


def _gives_up(failed: list[bool]) -> bool:
    if stops := should_give_up(failed):
        terminal.remark(f"Stopped after {FAILURES_IN_A_ROW} failures in a row.")
    return stops


def _exit_if_any(failed: list[bool], noun: str) -> None:
    if any(failed):
        terminal.complain(f"{counted(sum(failed), noun)} failed. Run it again to retry.")
        raise Exit(1)


def _describe(cost: Estimate, tidy: bool) -> str:
    work = f"Distilling {counted(cost.messages, 'message')} in {counted(cost.sessions, 'session')}"
    if tidy:
        work = f"Tidying {counted(cost.entries, 'entry', 'entries')}"
    calls = counted(cost.passes, "model call")
    return f"{work} takes about {calls} and {cost.input_tokens:,} input tokens."


def _agree_on_cost(cost: Estimate, *, tidy: bool, yes: bool) -> None:
    """A script is told the cost too, but is not asked."""
    terminal.remark(_describe(cost, tidy))
    must_ask = cost.input_tokens > _LARGE_RUN_TOKENS and sys.stdin.isatty() and not yes
    if must_ask and not terminal.confirm("Go on?"):
        raise Exit(1)


@options.newest
@options.as_json
def distill_log(memory: Memory, limit: int | None, as_json: bool) -> None:
    """Show what each pass added, changed and refused."""
    records = memory.passes()[-(limit or 0) :]
    _show(records, as_json)
    if not records and not as_json:
        terminal.remark("Nothing has been distilled here.")
        hint_at_other_scopes(memory)


def _chat_model(name: str) -> Callable[[str], str]:
    try:
        from langchain.chat_models import init_chat_model

        from citemem_langchain.distiller import complete
    except ImportError:
        raise MissingExtra("langchain") from None
    try:
        model = init_chat_model(name)
    except Exception as error:  # each provider has its own for a missing key
        raise InvalidInput(f"The model {name} could not be set up: {redact(str(error))}") from None
    return partial(complete, model)


def _show(records: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        terminal.show_json(records)
    else:
        terminal.show(line for record in records for line in _lines(record))


def _lines(record: dict[str, Any]) -> Iterator[Line]:
    def words(values: dict[str, Any], *keys: str, between: str = " ") -> str:
        return one_line(between.join(str(values[key]) for key in keys if values.get(key)))

    when = words(record, "at")[:16].replace("T", " ")
    session = words(record, "session")
    span = f"  {'messages' if session else 'entries'} {words(record, 'start', 'end', between='-')}"
    whose = f"{words(record, 'user') or '(owner)'}  " if "user" in record else ""
    yield [Styled(when and when + "  ", "dim"), whose, Styled(session or "tidying", "id"), span]
    for change in record.get("changes", ()):
        yield ["  ", words(change, "action", "kind", "id")]
    for refusal in record.get("refused", ()):
        named = {**refusal, "ids": ", ".join(map(str, refusal.get("ids", ())))}
        why = words(named, "ids", "summary", "reason", between=": ")
        yield ["  ", Styled("refused ", "warn"), why]
    if record.get("error"):
        yield ["  ", Styled("failed ", "bad"), words(record, "error", "detail", between=": ")]
    elif not record.get("changes") and not record.get("refused"):
        yield ["  ", Styled("nothing to remember" if session else "nothing to tidy", "dim")]
