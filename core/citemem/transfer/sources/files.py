"""The files behind the paths that a user gives: in folders and in zip archives too."""

import io
import os
import re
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
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError)
_JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON, ".md", ".zip", ".zstd")
_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")
_EXPORT_FILES = frozenset(("chat.html", "message_feedback.json", "user.json", "users.json"))


class Source(NamedTuple):
    path: Path
    open: Callable[[], IO[bytes]]
    saved: datetime
    named: bool
    """The user named this file, so it is a problem if it is of no known kind."""

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.open(), encoding="utf-8-sig")

    def whole(self) -> str:
        with self.text() as file:
            if len(text := file.read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
                raise InvalidInput(f"it is larger than {limits.FILE_BYTES:,} bytes")
        return text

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
        names = sorted(name for name in files if _may_matter(name, _SUFFIXES))
        if any(map(_CONVERSATIONS.fullmatch, names)):
            is_whole_export = not _EXPORT_FILES.isdisjoint(files)
            if is_whole_export:
                folders.clear()
            names = _without_uploads(names, report, is_whole_export=is_whole_export)
        paths = (Path(parent, name) for name in names)
        yield from filter(Path.is_file, paths)


def opened(path: Path, report: Report, *, named: bool) -> Iterator[Source]:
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
        names = sorted(n for n in archive.namelist() if _may_matter(n.rpartition("/")[2], _JSON))
        if any(map(_CONVERSATIONS.fullmatch, names)):
            names = _without_uploads(names, report, is_whole_export=True)
        for name in names:
            member = partial(_member, archive, archive.getinfo(name))
            yield Source(Path(f"{path}/{name}"), member, source.saved, named=False)


def _without_uploads(names: list[str], report: Report, *, is_whole_export: bool) -> list[str]:
    """A chat app's export also holds the files that were uploaded to it, which anyone may have
    written. Whatever they look like, they are not the user's conversations."""
    if is_whole_export:
        kept = list(filter(_CONVERSATIONS.fullmatch, names))
    else:
        kept = [name for name in names if not name.startswith(("file-", "file_"))]
    report.left_out["uploads and other files of a chat app's export"] += len(names) - len(kept)
    return kept


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.file_size > limits.FILE_BYTES:
        raise InvalidInput(f"it unpacks to more than {limits.FILE_BYTES:,} bytes; unpack it first")
    try:
        return archive.open(member)
    except RuntimeError:
        raise InvalidInput("it has a password or an unusual compression; unpack it first") from None


def _may_matter(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")
