"""The JSON files that the index does not mirror: state, the history and the distillation log."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from citemem.errors import StoreError
from citemem.stores.files import disk
from citemem.stores.files.formats import fields
from citemem.stores.protocol import Json


def text_of(path: str) -> str:
    try:
        return disk.read(path)
    except UnicodeDecodeError:
        raise StoreError(f"{path}: {fields.NOT_UTF8}") from None


def read_one(path: str) -> Json:
    try:
        return fields.load(text_of(path) or "{}")
    except fields.Unreadable as error:
        raise StoreError(f"{path}: {error}. Mend it or delete it.") from None


def write_one(path: str, record: Json) -> None:
    disk.replace(path, fields.dump(record) + "\n")


def read_table(folder: str, key: str | None = None) -> dict[str, Json]:
    names = disk.listing(folder) if key is None else [key + ".json"]
    keys = [name.removesuffix(".json") for name in names if name.endswith(".json")]
    return {key: found for key in keys if (found := read_one(os.path.join(folder, key + ".json")))}


def read_lines(path: str) -> Iterator[Json]:
    """The readable records of a JSONL file."""
    for line in fields.lines(text_of(path)):
        with suppress(fields.Unreadable):
            yield fields.load(line)


def append_lines(path: str, records: list[Json]) -> None:
    if records:
        disk.append(path, "".join(fields.dump(record) + "\n" for record in records))


def rewrite_lines(path: str, rewrite: Callable[[str], str]) -> None:
    stamp, old = disk.stamp(path), text_of(path)
    if (new := "".join(map(rewrite, fields.lines(old)))) != old:
        disk.replace(path, new, stamp)
