"""Options that several commands take."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from click import BadParameter, Context, IntRange, Parameter, option

Command = Callable[..., None]

as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = option("--yes", "-y", is_flag=True, help="Do not ask first.")
newest = option("--limit", "-n", metavar="N", type=IntRange(1), help="Only the newest N.")


def filters(command: Command) -> Command:
    """The command gets `tags`, `where`, `since` and `until`, as `Memory.search` takes them."""
    for each in (
        option("--until", metavar="DATE", help="Only what was said by then. A day counts whole."),
        option("--since", metavar="DATE", help="Only what was said from then on."),
        option(
            "--where",
            metavar="KEY=VALUE",
            multiple=True,
            callback=_where,
            help="Only with this metadata. Repeat a key for any of its values.",
        ),
        option(
            "--tag",
            "-t",
            "tags",
            metavar="TAGS",
            multiple=True,
            callback=split_at_commas,
            help="Only entries with any of these tags or keywords.",
        ),
    ):
        command = each(command)
    return command


def expiry_and_metadata(command: Command) -> Command:
    command = option(
        "--metadata",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_metadata,
        help="For --where. Repeatable. A VALUE is JSON, or else text.",
    )(command)
    return option("--expires", metavar="DATE", help="After this it leaves prompts.")(command)


def split_at_commas(context: Context, parameter: Parameter, given: Sequence[str]) -> list[str]:
    return [word for each in given for word in each.split(",")]


def _metadata(context: Context, parameter: Parameter, given: Sequence[str]) -> dict[str, Any]:
    return {key: _value(text) for key, text in _pairs(given)}


def _where(context: Context, parameter: Parameter, given: Sequence[str]) -> dict[str, Any]:
    """A shell cannot tell 7 from "7", so either matches."""
    where: dict[str, list[object]] = {}
    for key, text in _pairs(given):
        where.setdefault(key, []).extend([_value(text), text])
    return where


def _pairs(given: Sequence[str]) -> Iterator[tuple[str, str]]:
    for pair in given:
        key, equals, text = pair.partition("=")
        if not key or not equals:
            raise BadParameter(f"write it like channel=email; got {pair!r:.60}.")
        yield key, text


def _value(text: str) -> object:
    """A number that would read back otherwise, as the version 1.10 would, stays text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if not isinstance(value, float) or json.dumps(value, allow_nan=False) == text:
            return value
    return text
