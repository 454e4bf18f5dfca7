"""When the records that people typed or edited in one file were first seen.

A file's own date moves on with every write, so each record's is kept in `_state/typed/`.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from citemem import clock
from citemem.errors import InvalidInput, StoreError
from citemem.model.ids import digest
from citemem.stores.files.disk import json_files, layout
from citemem.stores.files.disk.layout import Layout


class TypedDates:
    """Records are named by their digest."""

    def __init__(self, paths: Layout, file: str) -> None:
        self._file = paths.path(file)
        self._path = paths.path(f"{layout.STATE}/typed/{digest(file)}.json")
        self._new: dict[str, datetime] = {}

    def __contains__(self, record: str) -> bool:
        return record in self._saved

    def of(self, record: str) -> datetime:
        return self._saved.get(record) or self._file_date

    def keep(self, record: str) -> datetime:
        return self._new.setdefault(record, self.of(record))

    def save(self, present: Collection[str] | None) -> None:
        """Given all the records that the file has, this drops the dates of others."""
        dates = {
            record: date
            for record, date in (self._saved | self._new).items()
            if present is None or record in present
        }
        if dates != self._saved:
            with suppress(OSError):  # a store that cannot be written is still read
                json_files.write_one(self._path, {r: clock.iso(d) for r, d in dates.items()})

    @cached_property
    def _saved(self) -> dict[str, datetime]:
        with suppress(StoreError, InvalidInput):
            return {r: clock.parse(d) for r, d in json_files.read_one(self._path).items()}
        return {}

    @cached_property
    def _file_date(self) -> datetime:
        with suppress(OSError, InvalidInput):
            modified = datetime.fromtimestamp(os.stat(self._file).st_mtime)
            return min(clock.parse(modified), clock.now())
        return clock.now()
