"""Where Windows and macOS need more than the plain system call."""

import errno
import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
WINDOWS = os.name == "nt"
IN_USE_SECONDS = 5.0
"""How long to wait for a file that another program has open."""
_UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY)


def when_not_in_use(action: Callable[[], T]) -> T:
    """Windows refuses to replace or delete a file while a reader or virus scanner has it open.

    It reports that as a lack of permission, as do its drives when they are mounted elsewhere.
    """
    deadline, pause = time.monotonic() + IN_USE_SECONDS, 0.001
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.02)


def open_file(path: str, flags: int) -> int:
    """An opener for owner-only files. Windows refuses to open one while it is being replaced."""
    if WINDOWS:
        return when_not_in_use(lambda: os.open(path, flags, 0o600))
    return os.open(path, flags, 0o600)


def flush_to_drive(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache, which a power cut empties."""
    if not WINDOWS:
        import fcntl

        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            try:
                fcntl.fcntl(descriptor, full_sync)
                return
            except OSError as error:
                if error.errno not in _UNSUPPORTED:  # as on some network drives
                    raise
    os.fsync(descriptor)
