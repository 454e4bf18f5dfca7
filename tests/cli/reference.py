"""Writes the reference in docs/cli.md from the commands' help: `python -m tests.cli.reference`."""

import inspect
from pathlib import Path

import click

from citemem_cli.app import COMMANDS, app
from citemem_cli.target import OPTIONS

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
MARK = "<!-- The rest is generated: python -m tests.cli.reference -->\n"


def page():
    commands = {name: app.commands[name] for group in COMMANDS.values() for name in group}
    for host, label in (("projects", "projects"), ("codex", "claude-code|codex"), ("dsh", "dsh")):
        commands |= {f"{label} {name}": each for name, each in app.commands[host].commands.items()}
    parts = ["## Options of every command", table(OPTIONS), "## Commands"]
    for name, command in commands.items():
        options = [p for p in command.params if isinstance(p, click.Option) and p not in OPTIONS]
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        needed = [f"{option.opts[0]} {option.metavar}" for option in options if option.required]
        parts.append(f"### `{' '.join(['citemem', name, *arguments, *needed])}`")
        parts += filter(None, [inspect.cleandoc(command.help), options and table(options)])
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n\n".join(parts) + "\n"


def table(options):
    rows = ["| Option | Meaning |", "| --- | --- |"]
    for option in options:
        names = ", ".join([*option.opts, *option.secondary_opts])
        label = f"{names} {option.metavar or ''}".strip().replace("|", "\\|")
        plain = option.default and type(option.default) in (int, str)
        rows.append(f"| `{label}` | {option.help}{f' Default: {option.default}.' * bool(plain)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
