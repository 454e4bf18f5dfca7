"""Durable, owner-only file operations."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from operator import attrgetter

from citemem import limits
from citemem.errors import StoreError
from citemem.stores.files.disk.system import WINDOWS, flush_to_drive, open_file, when_not_in_use

TEMPORARY = ".citemem-tmp"
MISSING = 0
"""The stamp of a file that does not exist."""
UNSURE = -1
"""A stamp that no file has, so the file is read again."""
_TICK_NS = 20_000_000
_fields = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
_APPENDED = (".jsonl", ".log")
_STRAY_BYTE = "(?m)[\udc80-\udcff](?![\udc80-\udcff]{0,2}$)"


class Changed(Exception):
    """A program that ignores our lock, such as an editor, changed the file after we read it."""


def stamp(path: str) -> int:
    """A number that changes whenever the file does."""
    try:
        return _stamp(os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return MISSING


def stamps(folder: str, names: Collection[str]) -> dict[str, int]:
    """By name, for those of a folder's files that exist. Every search waits for this."""
    if not names:
        return {}
    found, stat = {}, os.stat
    # A name is resolved faster from an open folder, which Windows does not have.
    opened = os.open(folder, os.O_RDONLY) if not WINDOWS else None
    start = os.path.join(folder, "") if opened is None else ""
    try:
        for name in names:
            try:
                found[name] = hash(_fields(stat(start + name, dir_fd=opened)))
            except FileNotFoundError:
                continue
    finally:
        if opened is not None:
            os.close(opened)
    return found


def touch(path: str) -> int:
    """Gives a file or folder a new stamp, which the very next change will alter again."""
    return _stamp(_backdate(path))


def listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def read(path: str) -> str:
    """The text, or nothing if there is no such file. Raises `UnicodeDecodeError`."""
    try:
        with open(path, "rb", buffering=0, opener=open_file) as file:
            if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
                raise OSError(f"{path} is larger than {limits.FILE_BYTES:,} bytes")
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # A crash can end an appended line halfway through a character. That spoils only the line.
        text = data.decode("utf-8-sig", "surrogateescape")
        if not path.endswith(_APPENDED) or re.search(_STRAY_BYTE, text):
            raise
        return text


def seconds_until_settled(path: str) -> float:
    """File clocks are coarse, so for a moment after one change another may keep the same stamp."""
    with suppress(OSError):
        if 0 <= (age := time.time_ns() - os.stat(path).st_mtime_ns) < _TICK_NS:
            return (_TICK_NS - age) / 1e9
    return 0


def make_folder(folder: str) -> None:
    if os.path.isdir(folder):
        return
    make_folder(os.path.dirname(folder))
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise
    sync_folder(os.path.dirname(folder))


def append(
    path: str,
    text: str,
    expected: int | None = None,
    *,
    in_batch: bool = False,
    durable: bool = True,
) -> int:
    """Adds whole lines, or nothing. Returns the new stamp, if the old one was `expected`.

    After a batch that may have made new files, the caller syncs their folder once. Lines that
    are not `durable` may be lost if the power fails.
    """
    try:
        file = open(path, "a+b", buffering=0, opener=open_file)  # noqa: SIM115
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        return append(path, text, expected) if not os.path.islink(path) else replace(path, text)
    with file:
        before, data = os.fstat(file.fileno()), text.encode()
        if before.st_size:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # a crash or an editor left the last line open
                data = b"\n" + data
        _check_size(path, before.st_size + len(data))
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
            if durable:
                flush_to_drive(file.fileno())
        except BaseException:
            file.truncate(before.st_size)
            raise
    if durable and not before.st_size and not in_batch:
        sync_folder(os.path.dirname(path))
    if expected is None:
        return UNSURE
    after = _backdate(path)
    as_expected = expected == _stamp(before) or (expected == MISSING and not before.st_size)
    return _stamp(after) if as_expected and after.st_size == before.st_size + len(data) else UNSURE


def replace(path: str, text: str, expected: int | None = None) -> int:
    """Swaps the content atomically, unless the stamp is no longer `expected`."""
    path = os.path.realpath(path)
    make_folder(os.path.dirname(path))
    temporary, data = path + TEMPORARY, text.encode(errors="surrogateescape")
    _check_size(path, len(data))

    def swap() -> None:
        if expected is not None and stamp(path) != expected:
            raise Changed(path)
        os.replace(temporary, path)

    try:
        with open(temporary, "wb", opener=open_file) as file:
            file.write(data)
            file.flush()
            flush_to_drive(file.fileno())
        written = _backdate(temporary)
        when_not_in_use(swap)
    except BaseException:
        with suppress(OSError):
            os.remove(temporary)
        raise
    after = os.stat(path)
    sync_folder(os.path.dirname(path))
    return _stamp(after) if after.st_mtime_ns == written.st_mtime_ns else UNSURE


def remove(path: str, expected: int | None = None, *, behind_link: bool = True) -> int:
    """Removes a file or folder, and if the path is a link to a file, by default that file too."""
    if expected is not None and stamp(path) != expected:
        raise Changed(path)
    if os.path.isdir(path):
        for name in listing(path):
            inner = os.path.join(path, name)
            os.remove(inner) if os.path.islink(inner) else remove(inner)
        os.remove(path) if os.path.islink(path) else os.rmdir(path)
    elif os.path.lexists(path):
        if behind_link and os.path.islink(path):
            remove(os.path.realpath(path))
        when_not_in_use(lambda: os.remove(path))
    else:
        return MISSING
    sync_folder(os.path.dirname(path))
    return MISSING


def rename(path: str, new_path: str) -> None:
    when_not_in_use(lambda: os.replace(path, new_path))


def remove_unless_in_use(folder: str) -> None:
    """For a folder that holds nothing of worth, so it is not worth waiting for."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def _stamp(status: os.stat_result) -> int:
    return hash(_fields(status))


def _backdate(path: str) -> os.stat_result:
    """File clocks tick coarsely. Dated a tick back, our write differs from an edit right after."""
    earlier = time.time_ns() - _TICK_NS
    with suppress(PermissionError):
        os.utime(path, ns=(earlier, earlier))
    return os.stat(path)


def sync_folder(folder: str) -> None:
    if not WINDOWS:  # it cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_to_drive(descriptor)
        finally:
            os.close(descriptor)


def _check_size(path: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise StoreError(
            f"{path} would grow past {limits.FILE_BYTES:,} bytes, and could then not be read, so "
            "it was not changed. Go on in a new session, or erase what you no longer need."
        )
