"""Writes the reference in docs/cli.md from the commands' help: `python -m tests.cli.reference`."""

import inspect
from collections import defaultdict
from pathlib import Path

import click

from citemem_cli.app import COMMANDS, SUBCOMMANDS, app
from citemem_cli.target import OPTIONS

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
MARK = "<!-- The rest is generated: python -m tests.cli.reference -->\n"


def page():
    """An option that several commands share is explained once, and only named with each."""
    groups = {heading: dict(commands(names)) for heading, names in COMMANDS.items()}
    for host, label in (("codex", "claude-code|codex"), ("dsh", "dsh")):
        groups["Connect"] |= {f"{label} {n}": c for n, c in app.commands[host].commands.items()}
    takers = defaultdict(list)
    for name, command in (item for group in groups.values() for item in group.items()):
        for option in own_options(command):
            takers[line(option)].append(name)
    shared = [text for text, names in takers.items() if len(names) > 1]
    parts = ["## Options", "Of every command:", "\n".join(map(line, OPTIONS))]
    parts += ["Of the commands that name them:", "\n".join(shared)]
    for heading, group in groups.items():
        parts.append(f"## {heading}")
        for name, command in group.items():
            parts += entry(name, command, shared)
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n\n".join(parts) + "\n"


def commands(names):
    for name in names:
        yield name, app.commands[name]
        if name in SUBCOMMANDS:
            yield from ((f"{name} {n}", each) for n, each in app.commands[name].commands.items())


def own_options(command):
    return [p for p in command.params if isinstance(p, click.Option) and p not in OPTIONS]


def entry(name, command, shared):
    options = own_options(command)
    arguments = [p.make_metavar(None) for p in command.params if isinstance(p, click.Argument)]
    needed = [f"{option.opts[0]} {option.metavar}" for option in options if option.required]
    named = [f"[{o.opts[0]}]" for o in options if line(o) in shared and not o.required]
    usage = " ".join([name, *arguments, *needed, *named])
    explained = "\n".join(text for text in map(line, options) if text not in shared)
    summary = " ".join(inspect.cleandoc(command.help).split())
    return filter(None, [f"**`{usage}`** {summary}", explained])


def line(option):
    label = f"{'/'.join([*option.opts, *option.secondary_opts])} {option.metavar or ''}".strip()
    has_default = option.default and type(option.default) in (int, str)
    return f"- `{label}` {option.help}" + (f" Default: {option.default}." if has_default else "")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
