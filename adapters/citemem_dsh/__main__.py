"""The child process that the bundle starts."""

import logging
import os
import signal
import sys

from citemem_dsh.plugin import Plugin
from citemem_dsh.rpc import Channel


def main() -> None:
    # A library that prints must not write into the channel.
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Ctrl-C reaches DSH's children too. This one ends when DSH closes its input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="citemem: %(message)s")
    channel = Channel(sys.stdin.buffer, outgoing)
    plugin = Plugin(channel.ask)
    try:
        channel.serve(plugin.methods)
    finally:
        plugin.close()


if __name__ == "__main__":
    main()
