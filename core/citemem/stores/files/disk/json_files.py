"""The JSON files that the index does not mirror: state, the history and the distillation log."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from citemem.errors import StoreError
from citemem.formats.common import NOT_UTF8, Unreadable, dump, lines, load
from citemem.model.json_object import Json
from citemem.stores.files.disk import atomic


def text_of(path: str) -> str:
    try:
        return atomic.read(path)
    except UnicodeDecodeError:
        raise StoreError(f"{path}: {NOT_UTF8}") from None


def read_one(path: str) -> Json:
    try:
        return load(text) if (text := text_of(path)) else {}
    except Unreadable as error:
        raise StoreError(f"{path}: {error}. Mend it or delete it.") from None


def write_one(path: str, record: Json) -> None:
    atomic.replace(path, dump(record) + "\n")


def read_table(folder: str, key: str | None = None) -> dict[str, Json]:
    if key is not None:
        return {key: found} if (found := read_one(f"{folder}/{key}.json")) else {}
    keys = [name.removesuffix(".json") for name in atomic.listing(folder) if name.endswith(".json")]
    return {key: found for key in keys if (found := read_one(f"{folder}/{key}.json"))}


def read_lines(path: str) -> Iterator[Json]:
    """The readable records of a JSONL file."""
    return _records(text_of(path))


class GrowingFile:
    """Reads JSONL files, and parses only what the last one has gained. It shares the records."""

    def __init__(self) -> None:
        self._text = ""
        self._records: list[Json] = []

    def read(self, path: str) -> list[Json]:
        text = text_of(path)
        if not (self._text.endswith("\n") and text.startswith(self._text)):
            self._text, self._records = "", []
        self._records += _records(text[len(self._text) :])
        self._text = text
        return list(self._records)


def _records(text: str) -> Iterator[Json]:
    for line in lines(text):
        with suppress(Unreadable):
            yield load(line)


def append_lines(path: str, records: list[Json], *, durable: bool = True) -> None:
    if records:
        atomic.append(path, "".join(dump(record) + "\n" for record in records), durable=durable)


def add_missing_lines(path: str, wanted: list[str]) -> None:
    present = {line.strip() for line in text_of(path).splitlines()}
    if missing := [line for line in wanted if line not in present]:
        atomic.append(path, "\n".join(missing) + "\n")


def rewrite_lines(path: str, rewrite: Callable[[str], str]) -> None:
    stamp, old = atomic.stamp(path), text_of(path)
    if (new := "".join(map(rewrite, lines(old)))) != old:
        atomic.replace(path, new, stamp)
