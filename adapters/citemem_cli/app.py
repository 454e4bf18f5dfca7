"""The table of commands, and what they all share: the options of `Target`, and error handling."""

import errno
import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from functools import wraps
from typing import Any

import click

from citemem import Error, NotFound
from citemem_cli import missing, terminal
from citemem_cli.commands import (
    agents,
    connect,
    distill,
    doctor,
    edit,
    projects,
    read,
    review,
    spaces,
    transfer,
    write,
)
from citemem_cli.target import OPTIONS, Target

Command = Callable[..., None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Read": {
        "list": read.list_entries,
        "search": read.search,
        "show": read.show,
        "expand": read.expand,
        "history": read.history,
        "prompt": read.prompt,
        "sessions": read.sessions,
        "projects": read.projects,
        "users": read.users,
        "spaces": spaces.spaces,
    },
    "Change": {
        "save": write.save,
        "record": write.record,
        "edit": edit.edit,
        "confirm": review.confirm,
        "publish": spaces.publish,
        "forget": write.forget,
        "restore": write.restore,
        "erase": write.erase,
    },
    "Maintain": {
        "distill": distill.distill,
        "distill-log": distill.distill_log,
        "import": transfer.import_files,
        "export": transfer.export,
        "doctor": doctor.doctor,
    },
    "Connect": {
        "ui": connect.ui,
        "mcp": connect.mcp,
        "hook": agents.hook,
        "off": agents.off,
        "on": agents.on,
    },
}
SUBCOMMANDS: dict[str, list[Command]] = {"projects": [projects.merge, projects.rename]}
HOSTS: dict[str, tuple[str, Command, Command]] = {
    "claude-code": ("Give Claude Code a memory.", agents.install, agents.uninstall),
    "codex": ("Give Codex a memory.", agents.install, agents.uninstall),
    "dsh": ("Set citemem up as a plugin of DeepSeek Harness.", connect.install, connect.uninstall),
}
_MEANT = {
    "add": "save",
    "remember": "save",
    "find": "search",
    "recall": "search",
    "get": "show",
    "update": "edit",
    "review": "confirm",
    "remove": "forget",
    "rm": "forget",
    "status": "doctor",
    "help": "--help",
    **dict.fromkeys(["install", "init", "setup"], f"{'|'.join(HOSTS)} install"),
    "uninstall": f"{'|'.join(HOSTS)} uninstall",
}
"""Likely guesses. Click goes by spelling, and would answer `install` with `distill`."""


class _Grouped(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MEANT and not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. Did you mean 'citemem {_MEANT[cmd_name]}'?")
        return super().get_command(ctx, "forget" if cmd_name == "delete" else cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in COMMANDS.items():
            names = [*HOSTS, *commands] if heading == "Connect" else commands
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(11), self.commands[name].get_short_help_str(64)) for name in names]
                )


def _target(values: dict[str, Any]) -> Target:
    """Takes the shared options out of `values`, and adds them to those before the command."""
    context = click.get_current_context()
    given = {field.name: values.pop(field.name) for field in fields(Target)}
    chosen = {name: value for name, value in given.items() if value not in (None, False)}
    context.obj = target = replace(context.obj or Target(), **chosen)
    return target


def _command(name: str, function: Command) -> click.Command:
    """A function can ask for the `target`, its `memory`, or its `store` in no project."""

    @wraps(function)
    def run(**values: Any) -> None:
        target, wanted = _target(values), inspect.signature(function).parameters
        context = click.get_current_context()
        if context.invoked_subcommand:
            return
        keep_open = context.with_resource
        try:
            if "target" in wanted:
                values["target"] = target
            if "store" in wanted:
                values["store"] = keep_open(target.store())
            if "memory" in wanted:
                values["memory"] = target.within(keep_open(target.store()))
            if values.get("id"):
                values["memory"] = values["memory"].holding(values["id"])
            function(**values)
        except (Error, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise
            terminal.complain(error)
            if isinstance(error, missing.NoSession):
                missing.hint_at_other_scopes(error.searched)
            elif isinstance(error, NotFound) and "memory" in values:
                ids = [values["id"]] if values.get("id") else [*values.get("ids", ())]
                missing.explain(values["memory"], ids)
            raise click.exceptions.Exit(1) from None

    command: click.Command
    if name in SUBCOMMANDS:
        inner = [_command(each.__name__, each) for each in SUBCOMMANDS[name]]
        command = click.group(name, commands=inner, invoke_without_command=True)(run)
    else:
        command = click.command(name)(run)
    command.params += OPTIONS
    return command


@click.group(
    cls=_Grouped, params=[*OPTIONS], context_settings={"help_option_names": ["--help", "-h"]}
)
@click.version_option(package_name="citemem", message="citemem %(version)s")
def app(**values: Any) -> None:
    """See, search and correct what your agents remember, and where each memory came from."""
    _target(values)


for _name, (_help, _install, _uninstall) in HOSTS.items():
    app.add_command(
        click.Group(
            _name,
            [_command("install", _install), _command("uninstall", _uninstall)],
            params=[*OPTIONS],
            help=_help,
            callback=lambda **values: _target(values),
        )
    )
for _commands in COMMANDS.values():
    for _name, _function in _commands.items():
        app.add_command(_command(_name, _function))
