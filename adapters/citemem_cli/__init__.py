"""The `citemem` command."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs one command and exits: 0 if it worked, 1 if it did not, 2 if it was misused."""
    from citemem_cli import terminal
    from citemem_cli.app import app

    terminal.set_up()
    # Left to fetch them itself, Typer would expand `*`, `~` and variables in text on Windows.
    app(sys.argv[1:] if arguments is None else list(arguments), prog_name="citemem")
