"""The files behind the paths that a user gives: in folders and in zip archives too."""

import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.stores.files.disk import layout
from citemem.transfer.report import Report

STDIN = Path("-")
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error)
_JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON, ".md", ".zip", ".zstd")


class Source(NamedTuple):
    path: Path
    open: Callable[[], IO[bytes]]
    saved: datetime
    named: bool
    """The user named this file, so it is a problem if it is of no known kind."""

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.open(), encoding="utf-8-sig")

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(4)


def is_store(path: Path) -> bool:
    return (path / layout.SETTINGS).is_file()


def walk(folder: Path, report: Report) -> Iterator[Path]:
    """The files that might be of use, and whole citemem stores, in a fixed order."""

    def unlisted(error: OSError) -> None:
        report.problem(str(error.filename), error.strerror)

    for parent, folders, files in os.walk(folder, onerror=unlisted):
        if is_store(Path(parent)):
            folders.clear()
            yield Path(parent)
            continue
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
        paths = (Path(parent, name) for name in sorted(files) if _may_matter(name, _SUFFIXES))
        yield from filter(Path.is_file, paths)


def opened(path: Path, *, named: bool) -> Iterator[Source]:
    """The file itself or, if it is an archive, each JSON file in it."""
    if path == STDIN or not path.is_file():  # a pipe, which can be read only once
        with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as pipe:
            data = pipe.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise InvalidInput(f"a pipe may bring {limits.FILE_BYTES:,} bytes; give a file instead")
        source = Source(path, partial(io.BytesIO, data), clock.now(), named)
    else:
        source = Source(path, lambda: path.open("rb"), clock.parse(path.stat().st_mtime), named)
    if source.start() != b"PK\x03\x04":
        yield source
        return
    with source.open() as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if _may_matter(member.filename.rpartition("/")[2], _JSON):
                inner = Path(f"{path}/{member.filename}")
                yield Source(inner, partial(_member, archive, member), source.saved, False)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.file_size > limits.FILE_BYTES:
        raise InvalidInput(f"it unpacks to more than {limits.FILE_BYTES:,} bytes; unpack it first")
    try:
        return archive.open(member)
    except RuntimeError:
        raise InvalidInput("it has a password or an unusual compression; unpack it first") from None


def _may_matter(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")
