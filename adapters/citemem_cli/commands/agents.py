"""The commands for Claude Code and Codex. The work is in `citemem_agents`."""

import os
from typing import TYPE_CHECKING

from click import UsageError, argument, get_current_context, option

from citemem import Memory
from citemem_cli import terminal
from citemem_cli.commands import transfer
from citemem_cli.target import Target

if TYPE_CHECKING:
    from citemem_agents.clients import Client


@option("--distill-model", metavar="PROVIDER:NAME", help="Distil sessions with this model.")
@option(
    "--distill-command",
    metavar="COMMAND",
    help='Or with this shell command, such as "claude -p", which reads the request on stdin.',
)
@option("--no-distill", is_flag=True, help="Turn distillation off again.")
@option(
    "--import/--no-import",
    "import_past",
    default=None,
    help="Whether to import past sessions. By default, it asks.",
)
@option("--yes", "-y", is_flag=True, help="Import them without asking.")
def install(
    target: Target,
    distill_model: str | None,
    distill_command: str | None,
    no_distill: bool,
    import_past: bool | None,
    yes: bool,
) -> None:
    """Add the hooks and the MCP server to your settings.

    All else there is kept, and so are your earlier choices when you repeat it. It needs the mcp
    extra.
    """
    from citemem_agents import install as installer
    from citemem_agents.command_model import path_warning
    from citemem_agents.setup import Setup

    client = _client(target)
    if sum(map(bool, (distill_model, distill_command, no_distill))) > 1:
        raise UsageError("Give only one of --distill-model, --distill-command and --no-distill.")
    home, user = installer.chosen_by_hand(client)
    setup = Setup.of(client.name, target.home or home, target.user or user)
    if distill_model or distill_command or no_distill:
        setup = setup._replace(distill_model=distill_model, distill_command=distill_command)
    if setup.home or "CITEMEM_HOME" in os.environ:  # an editor may start without the variable
        setup = setup._replace(home=setup.address)
    with setup.open() as store:
        store.count()  # a store that cannot be reached is better known now than in a hook
        changed = installer.install(client, setup)
        terminal.show([f"Changed {path}."] for path in changed)
        terminal.remark(f"New sessions of {client.title} have a memory.")
        if changed and client.first_step:
            terminal.remark(client.first_step)
        if warning := path_warning(setup.distill_command or ""):
            terminal.remark(warning)
        folders = [str(folder) for folder in installer.past_sessions(client)]
        if folders and import_past is None:
            import_past = yes or terminal.confirm(f"Import your past {client.title} sessions?")
        if folders and import_past:
            # Nobody asked to pay a model for reading them all.
            transfer.import_files(target, store, folders, no_distill=True, as_json=False)


def uninstall(target: Target) -> None:
    """Take the hooks and the MCP server out again. Every memory is kept."""
    from citemem_agents import install as installer

    changed = installer.uninstall(_client(target))
    terminal.show([f"Changed {path}."] for path in changed)
    if not changed:
        terminal.remark("citemem was not in the settings.")


@argument("client")
def hook(target: Target, client: str) -> None:
    """Answer one event of Claude Code or Codex, from stdin.

    CLIENT is claude-code or codex. It always exits with 0, and `doctor` says what went wrong.
    """
    from citemem_agents.hook import main

    given = {"--home": target.home, "--user": target.user}
    main([client, *(f"{name}={value}" for name, value in given.items() if value)])


def off(memory: Memory) -> None:
    """Switch memory off for this repository.

    Claude Code, Codex and MCP clients then get no memory here and add none, and `import` skips its
    sessions. What is already stored stays.
    """
    from citemem_agents import switch

    folder = switch.switch_off(os.curdir, _own_project(memory))
    reach = "its worktrees and clones" if (folder / ".git").exists() else "every repository in it"
    terminal.remark(f"Memory is off in {folder}, and in {reach}. `citemem on` undoes this.")


def on(memory: Memory) -> None:
    """Switch memory on again for this repository."""
    from citemem_agents import switch

    folders = switch.switch_on(os.curdir, _own_project(memory))
    terminal.remark(
        f"Memory is on again in {', '.join(folders)}." if folders else "It was not off."
    )


def _own_project(memory: Memory) -> str:
    if memory.project is None or memory.project != memory.in_directory(os.curdir).project:
        raise UsageError("Run this in the repository, without --project.")
    return memory.project


def _client(target: Target) -> "Client":
    from citemem_agents.clients import CLIENTS

    if target != Target(target.home, target.user):
        raise UsageError("Only --home and --user apply here. Each session has its own project.")
    group = get_current_context().parent
    return CLIENTS[str(group and group.info_name)]
