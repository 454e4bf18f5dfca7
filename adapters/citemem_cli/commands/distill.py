"""Running distillation by hand, and reading its log."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from click import argument, option
from click.exceptions import Exit

from citemem import InvalidInput, Memory, MissingExtra, NotFound
from citemem.kit import one_line, redact
from citemem_cli import options, terminal
from citemem_cli.target import hint_at_other_scopes
from citemem_cli.terminal import Line, Styled, counted

_FAILURES_IN_A_ROW = 3
"""A wrong key fails every session, and there may be thousands."""


@argument("session", required=False)
@option(
    "--model",
    metavar="PROVIDER:NAME",
    required=True,
    help="As LangChain names it. Needs the langchain extra and the provider's package.",
)
@options.as_json
def distill(memory: Memory, model: str, session: str | None, as_json: bool) -> None:
    """Have a model turn new messages into entries.

    It reads one SESSION, or all. Only what the model can back with a true quote is kept.
    """
    if session is not None and all(each.id != session for each in memory.sessions()):
        raise NotFound(f"There is no session {session!r:.80} here.")
    ask = _chat_model(model)
    waiting = [name for name in memory.undistilled() if session in (None, name)]
    logging.getLogger("citemem").setLevel(logging.ERROR)  # each failed pass is printed below
    records: list[dict[str, Any]] = []
    with terminal.progress("Distilling sessions", len(waiting)) as advance:
        for name in waiting:
            records += map(asdict, memory.distill(ask, name))
            advance(1)
            if sum(bool(r["error"]) for r in records[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW:
                terminal.remark(f"Stopped after {_FAILURES_IN_A_ROW} failures in a row.")
                break
    _show(records, as_json)
    if not waiting:
        terminal.remark("There are no new messages here.")
        hint_at_other_scopes(memory)
    if failed := sum(bool(record["error"]) for record in records):
        terminal.complain(f"{counted(failed, 'pass', 'passes')} failed. Run it again to retry.")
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
    except ImportError:
        raise MissingExtra("langchain") from None
    try:
        model = init_chat_model(name)
    except Exception as error:  # each provider has its own for a missing key
        raise InvalidInput(f"The model {name} could not be set up: {redact(str(error))}") from None
    return lambda prompt: model.invoke(prompt).text


def _show(records: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        terminal.show_json(records)
    else:
        terminal.show(line for record in records for line in _lines(record))


def _lines(record: dict[str, Any]) -> Iterator[Line]:
    def words(values: dict[str, Any], *keys: str, between: str = " ") -> str:
        return one_line(between.join(str(values[key]) for key in keys if values.get(key)))

    when = words(record, "at")[:16].replace("T", " ")
    span = f"  messages {words(record, 'start', 'end', between='-')}"
    yield [Styled(when and when + "  ", "dim"), Styled(words(record, "session"), "id"), span]
    for change in record.get("changes", ()):
        yield ["  ", words(change, "action", "kind", "id")]
    for refusal in record.get("refused", ()):
        yield ["  ", Styled("refused ", "warn"), words(refusal, "summary", "reason", between=": ")]
    if record.get("error"):
        yield ["  ", Styled("failed ", "bad"), words(record, "error", "detail", between=": ")]
    elif not record.get("changes") and not record.get("refused"):
        yield ["  ", Styled("nothing to remember", "dim")]
