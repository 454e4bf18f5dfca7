"""The `citemem` command."""

import gc
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs one command and exits: 0 if it worked, 1 if it did not, 2 if it was misused."""
    # A command makes many objects and few cycles, so the default pace of collection is wasted.
    gc.set_threshold(100_000)
    words = sys.argv[1:] if arguments is None else arguments
    if words and words[0] == "hook" and not {"--help", "-h"} & {*words}:
        from citemem_agents import hook  # it runs at every prompt, and cannot wait for Click

        hook.main(words[1:])
        if arguments is None:  # the process is ours, and taking it apart would be wasted time
            os._exit(0)
        sys.exit(0)
    from citemem_cli import terminal
    from citemem_cli.app import app

    terminal.set_up()
    # On Windows, Click would expand `*`, `~` and variables in the user's text.
    app.main(arguments, prog_name="citemem", windows_expand_args=False)
