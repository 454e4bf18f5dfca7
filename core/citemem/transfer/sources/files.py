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
from itertools import filterfalse
from pathlib import Path
from typing import IO, NamedTuple

from citemem import clock, limits
from citemem.errors import InvalidInput
from citemem.stores.files.disk import layout
from citemem.transfer.report import Report

STDIN = Path("-")
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError)
_JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON, ".md", ".zip", ".zst", ".zstd")
_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")
_EXPORT_FILES = frozenset(
    ("chat.html", "export_manifest.json", "message_feedback.json", "user.json", "users.json")
)
# OpenAI's privacy portal sends an archive of archives: one of chats, and one of uploads.
_INNER_EXPORT = re.compile(r"(?:.*/)?Conversations__[^/]*\.zip")
_UPLOAD = re.compile(r"(?:.*/)?(?:Files__[^/]*\.zip|file[-_][A-Za-z0-9]{20}[^/]*)")
_ZIP, _ZSTANDARD = b"PK\x03\x04", b"\x28\xb5\x2f\xfd"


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
    return (path / layout.SETTINGS).is_file() or (path / layout.SPACES).is_dir()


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
        has_chats = any(map(_CONVERSATIONS.fullmatch, names))
        if is_export := has_chats and not _EXPORT_FILES.isdisjoint(files):
            folders.clear()
        paths = (Path(parent, n) for n in _without_uploads(names, report, is_export=is_export))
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
    if (start := source.start()) == _ZIP:
        yield from _members(source, report)
    elif start == _ZSTANDARD:
        yield source._replace(open=partial(_decompressed, source))
    else:
        yield source


def _members(source: Source, report: Report, *, is_inner: bool = False) -> Iterator[Source]:
    with source.open() as file, zipfile.ZipFile(file) as archive:
        listed = sorted(archive.namelist())
        inner = [] if is_inner else list(filter(_INNER_EXPORT.fullmatch, listed))
        names = [name for name in listed if _may_matter(name.rpartition("/")[2], _JSON)]
        is_export = any(map(_CONVERSATIONS.fullmatch, names))
        for name in inner or _without_uploads(names, report, is_export=is_export):
            unpack = partial(_member, archive, archive.getinfo(name))
            member = Source(Path(f"{source.path}/{name}"), unpack, source.saved, named=False)
            yield from _members(member, report, is_inner=True) if inner else [member]


def _decompressed(source: Source) -> IO[bytes]:
    """Codex compresses its older sessions."""
    import zstandard

    with source.open() as file:
        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            data = io.BufferedReader(stream).read(limits.FILE_BYTES + 1)
        except zstandard.ZstdError as error:
            raise InvalidInput(f"it cannot be unpacked ({error})") from None
    if len(data) > limits.FILE_BYTES:
        raise _too_large()
    return io.BytesIO(data)


def _without_uploads(names: list[str], report: Report, *, is_export: bool) -> list[str]:
    """A chat app's export also holds the files that were uploaded to it, which anyone may have
    written. Whatever they look like, they are not the user's conversations."""
    if is_export:
        kept = list(filter(_CONVERSATIONS.fullmatch, names))
    else:
        kept = list(filterfalse(_UPLOAD.fullmatch, names))
    report.left_out["uploads and other files of a chat app's export"] += len(names) - len(kept)
    return kept


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.file_size > limits.FILE_BYTES:
        raise _too_large()
    try:
        return archive.open(member)
    except RuntimeError:
        raise InvalidInput("it has a password or an unusual compression; unpack it first") from None


def _too_large() -> InvalidInput:
    return InvalidInput(f"it unpacks to more than {limits.FILE_BYTES:,} bytes; unpack it first")


def _may_matter(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")
