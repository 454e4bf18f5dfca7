"""The commands that hand over to another adapter, which is imported only then."""

from typing import Annotated

from typer import Exit, Option

from citemem import Memory
from citemem_cli import terminal
from citemem_cli.options import Yes
from citemem_cli.place import Place

Profile = Annotated[str, Option(metavar="NAME", help="The DSH profile, such as web or headless.")]


def ui(
    memory: Memory,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 picks a free one.")
    ] = 0,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open it for you.")] = True,
) -> None:
    """Browse and edit memory in your browser, beside the conversations that it cites."""
    from citemem_web import serve

    serve(memory, port=port, open_browser=browser)


def mcp(
    memory: Memory,
    read_only: Annotated[bool, Option("--read-only", help="Let the model change nothing.")] = False,
) -> None:
    """Serve the memory tools to an MCP client, over stdin and stdout."""
    from citemem_mcp import serve

    serve(memory, remember=not read_only)


def install(
    place: Place,
    profile: Profile,
    distill: Annotated[
        bool | None,
        Option("--distill/--no-distill", help="Turn distillation with DSH's model on or off."),
    ] = None,
    yes: Yes = False,
) -> None:
    """Add the plugin to a DSH profile, or update it. Here --home is DSH's home.

    It asks before it switches off an older memory plugin.
    """
    import citemem_dsh

    _only_home(place)
    report = citemem_dsh.install(
        profile,
        home=place.home,
        confirm=lambda question: yes or terminal.confirm(question),
        distill=distill,
    )
    if not report.done:
        terminal.remark(str(report))
        raise Exit(1)
    terminal.show([[str(report)]])


def uninstall(place: Place, profile: Profile) -> None:
    """Take the plugin out of a DSH profile. Every memory is kept."""
    import citemem_dsh

    _only_home(place)
    terminal.show([[str(citemem_dsh.uninstall(profile, home=place.home))]])


def _only_home(place: Place) -> None:
    if place.user is not None or place.project is not None:
        terminal.complain(
            "The plugin takes its user and project from its config in the DSH profile, "
            "not from --user or --project."
        )
        raise Exit(2)
