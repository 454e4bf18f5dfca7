"""Runs a program in a network namespace that has only loopback, where the mock model listens.

The launcher opens the model's port inside the namespace and hands the socket out to the tests.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys

PORT = 8741
URL = f"http://127.0.0.1:{PORT}"
UNSHARE = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def start(command, **options):
    """Returns the process, and the socket on which its requests to `URL` arrive."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            launcher = [sys.executable, "-I", "-S", __file__, str(theirs.fileno())]
            process = subprocess.Popen(
                [*UNSHARE, *launcher, *map(str, command)], pass_fds=[theirs.fileno()], **options
            )
        _, [descriptor], _, _ = socket.recv_fds(ours, 1, 1)
    return process, socket.socket(fileno=descriptor)


def _launch(channel, *command):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with (
        socket.create_server(("127.0.0.1", PORT)) as port,
        socket.socket(fileno=int(channel)) as out,
    ):
        socket.send_fds(out, [b"."], [port.fileno()])
    os.execv(command[0], command)


if __name__ == "__main__":
    _launch(*sys.argv[1:])
