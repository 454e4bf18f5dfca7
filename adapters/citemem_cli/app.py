"""The table of commands, and what they all share: the options of `Place`, and error handling."""

import errno
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import Annotated, Any

import typer

from citemem import Error
from citemem_cli import changing, distilling, doctor, editing, hosts, reading, terminal, transfer
from citemem_cli.place import Place

Command = Callable[..., None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Read": {
        "list": reading.list_entries,
        "search": reading.search,
        "show": reading.show,
        "expand": reading.expand,
        "history": reading.history,
        "prompt": reading.prompt,
        "sessions": reading.sessions,
        "projects": reading.projects,
        "users": reading.users,
    },
    "Change": {
        "save": changing.save,
        "record": changing.record,
        "edit": editing.edit,
        "delete": changing.delete,
        "restore": changing.restore,
        "erase": changing.erase,
    },
    "Maintain": {
        "distill": distilling.distill,
        "distill-log": distilling.distill_log,
        "import": transfer.import_files,
        "export": transfer.export,
        "doctor": doctor.doctor,
    },
    "Connect": {"ui": hosts.ui, "mcp": hosts.mcp},
}

_SHARED = [
    inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
    )
    for field in fields(Place)
]
_CONTEXT = inspect.Parameter("ctx", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
_SUPPLIED = ("place", "memory", "store")


def _with_shared_options(function: Command) -> Command:
    """Lets a function ask for the `place`, its `memory`, or its `store` in no project."""
    own = inspect.signature(function).parameters

    def run(ctx: typer.Context, **values: Any) -> None:
        given = {p.name: value for p in _SHARED if (value := values.pop(p.name)) != p.default}
        ctx.obj = place = replace(ctx.obj or Place(), **given)
        try:
            with ExitStack() as stack:
                if "place" in own:
                    values["place"] = place
                if "store" in own:
                    values["store"] = stack.enter_context(place.store())
                if "memory" in own:
                    values["memory"] = place.within(stack.enter_context(place.store()))
                function(**values)
        except (Error, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise
            terminal.complain(error)
            raise typer.Exit(1) from None

    kept = [p.replace(kind=p.KEYWORD_ONLY) for p in own.values() if p.name not in _SUPPLIED]
    parameters = [_CONTEXT, *kept, *_SHARED]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    run.__doc__ = function.__doc__
    return run


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.show([[f"citemem {version('citemem')}"]])
        raise typer.Exit


def _citemem(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """See, search and correct what your agents remember, and where each memory came from."""


def _dsh() -> None:
    """Set citemem up as a plugin of DeepSeek Harness."""


app = typer.Typer(
    callback=_with_shared_options(_citemem),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["--help", "-h"]},
)
for _panel, _commands in COMMANDS.items():
    for _name, _function in _commands.items():
        app.command(_name, rich_help_panel=_panel)(_with_shared_options(_function))

_plugin = typer.Typer(callback=_with_shared_options(_dsh), no_args_is_help=True)
_plugin.command("install")(_with_shared_options(hosts.install))
_plugin.command("uninstall")(_with_shared_options(hosts.uninstall))
app.add_typer(_plugin, name="dsh", rich_help_panel="Connect")
