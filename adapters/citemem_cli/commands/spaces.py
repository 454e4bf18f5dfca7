"""Listing shared spaces, and publishing to one."""

from click import argument, option

from citemem import Memory
from citemem_cli import display, options, terminal
from citemem_cli.commands.read import listing


@options.as_json
def spaces(store: Memory, as_json: bool) -> None:
    """List the shared spaces."""
    listing(store.spaces(), as_json, str, lambda name: [name])


@argument("id")
@option("--to", metavar="SPACE", required=True, help="The space's name.")
@option("--text", metavar="TEXT", help="Publish this in place of all the entry's words.")
@option("--title", metavar="TEXT", help="The copy's title.")
@options.as_json
def publish(
    memory: Memory, id: str, to: str, text: str | None, title: str | None, as_json: bool
) -> None:
    """Copy an entry to a shared space, without its citations."""
    copy = memory.publish(id, to=to, text=text, **({} if title is None else {"title": title}))
    if as_json:
        terminal.show_json(display.hit_json(copy))
        return
    terminal.show(display.whole(copy))
    if all(shared.name != to for shared in memory.settings.shared):
        terminal.remark(f'For agents to read it, put shared = ["{to}"] in citemem.toml.')
