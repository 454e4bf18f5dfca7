"""Rewriting the files that the index does not mirror, which are otherwise only appended to."""

from collections.abc import Callable

from citemem.formats import common
from citemem.model.entry import Entry
from citemem.model.json_object import Json
from citemem.protocols.store import Changes
from citemem.stores.files.disk import atomic, json_files, layout
from citemem.stores.files.disk.layout import Layout


def rewrite_history(paths: Layout, changes: Changes) -> None:
    if (rewrite := changes.rewrite_history) is None:
        return

    def revision(record: Json) -> Json | None:
        old = Entry.from_record(record)
        if (new := rewrite(old)) is None:
            return None
        return record if new == old else new.to_record()

    _rewrite_records(paths.path(layout.HISTORY), revision)


def rewrite_passes_and_shown(paths: Layout, changes: Changes) -> None:
    if changes.scrub_pass:
        _rewrite_records(paths.path(layout.PASSES), changes.scrub_pass)
    if changes.rewrite_shown:
        for name in atomic.listing(paths.path(layout.SHOWN)):
            path = paths.path(f"{layout.SHOWN}/{name}")
            records = changes.rewrite_shown(list(json_files.read_lines(path)))
            text = "".join(common.dump(record) + "\n" for record in records)
            if text != json_files.text_of(path):
                atomic.replace(path, text)


def _rewrite_records(path: str, rewrite: Callable[[Json], Json | None]) -> None:
    """A record that becomes None is dropped. A line that cannot be read stays."""

    def rewrite_line(line: str) -> str:
        try:
            new = rewrite(old := common.load(line))
        except ValueError:
            return line
        return line if new == old else "" if new is None else common.dump(new) + "\n"

    json_files.rewrite_lines(path, rewrite_line)
