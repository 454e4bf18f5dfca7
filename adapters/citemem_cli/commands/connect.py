"""The commands that hand over to another adapter, which is imported only then."""

from dataclasses import replace

from click import Choice, IntRange, UsageError, option
from click.exceptions import Exit

from citemem import Memory
from citemem_cli import options, terminal
from citemem_cli.target import Target

_profile = option(
    "--profile", metavar="NAME", required=True, help="The DSH profile, such as web or headless."
)


@option("--port", metavar="N", type=IntRange(0, 65535), default=0, help="By default, a free one.")
@option("--no-browser", is_flag=True, help="Only print the address.")
def ui(memory: Memory, port: int, no_browser: bool) -> None:
    """Browse and edit memory in your browser. It needs the ui extra."""
    from citemem_web import serve

    serve(memory, port=port, open_browser=not no_browser)


@option("--read-only", is_flag=True, help="Let the model change nothing.")
@option(
    "--trust-client",
    is_flag=True,
    help="Take each call as your own word. Only for a client that asks you before every call.",
)
@option(
    "--client",
    metavar="NAME",
    type=Choice(["claude-code", "codex"]),
    help="Use the store chosen at `citemem NAME install`, and leave the profile to its hooks.",
)
def mcp(target: Target, read_only: bool, trust_client: bool, client: str | None) -> None:
    """Serve the memory tools to an MCP client.

    It talks over stdin and stdout, and needs the mcp extra.
    """
    from citemem_agents.callers import Callers
    from citemem_agents.setup import Setup
    from citemem_mcp import serve

    setup = (
        Setup.of(client, target.home, target.user) if client else Setup(target.home, target.user)
    )
    with replace(target, home=setup.home, user=setup.user).store() as store:
        memory = target.within(store)
        # The hooks know nothing of DSH's store, or of a project that was chosen by name.
        has_hooks = not (target.dsh or target.space) and target.project is None
        hooks = Callers(memory, setup, is_installed=bool(client)) if has_hooks else None
        serve(memory, remember=not read_only, trust_client=trust_client, hooks=hooks)


@_profile
@option(
    "--distill/--no-distill", default=None, help="Turn distillation with DSH's model on or off."
)
@options.yes
def install(target: Target, profile: str, distill: bool | None, yes: bool) -> None:
    """Add the plugin to a DSH profile, or update it. Here --home is DSH's home.

    It asks before it switches off an older memory plugin.
    """
    import citemem_dsh

    _only_home(target)
    report = citemem_dsh.install(
        profile,
        home=target.home,
        confirm=lambda question: yes or terminal.confirm(question),
        distill=distill,
    )
    if not report.done:
        terminal.remark(str(report))
        raise Exit(1)
    terminal.show([[str(report)]])


@_profile
def uninstall(target: Target, profile: str) -> None:
    """Take the plugin out of a DSH profile. Every memory is kept."""
    import citemem_dsh

    _only_home(target)
    terminal.show([[str(citemem_dsh.uninstall(profile, home=target.home))]])


def _only_home(target: Target) -> None:
    if target.user is not None or target.project is not None:
        raise UsageError(
            "The plugin takes its user and project from its config in the DSH profile, "
            "not from --user or --project."
        )
