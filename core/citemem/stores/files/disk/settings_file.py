"""The files that make a folder a store: `citemem.toml`, and the rules for git and for editors."""

import json
import os
from typing import Any

from citemem.errors import StoreError
from citemem.stores.files.disk import atomic, json_files, layout, locks, safe_names
from citemem.stores.files.disk.layout import Layout
from citemem.stores.files.disk.project_folders import ATTRIBUTES

FORMAT = 1
_IGNORED = [
    *(f"/{name}/" for name in (layout.SESSIONS, layout.INDEX, layout.STATE, layout.USERS)),
    *(layout.HISTORY, layout.PASSES, "*" + atomic.TEMPORARY),
]


class StoreSetup:
    """Writes these files when they are due. All users share them, so they have their own lock."""

    def __init__(self, home: str, lessons_file: str) -> None:
        self._home, self._lessons_file = home, lessons_file
        self._lock_path = os.path.join(home, layout.STATE, "locks", "setup.lock")
        self._settings_stamp = atomic.UNSURE

    def before_index(self) -> None:
        with locks.locked(self._lock_path):
            _write_git_files(self._home, self._lessons_file)

    def before_write(self, paths: Layout) -> None:
        settings = os.path.join(self._home, layout.SETTINGS)
        if atomic.stamp(settings) != self._settings_stamp:
            with locks.locked(self._lock_path):
                _write_git_files(self._home, self._lessons_file)
                _write_settings(self._home, self._lessons_file)
                self._settings_stamp = atomic.stamp(settings)
        named_by_folder = paths.user is None or paths.root.endswith(os.sep + paths.user)
        if not named_by_folder and not os.path.exists(path := paths.path(layout.USER_NAME)):
            json_files.write_one(path, {"name": paths.user})


def read_settings(home: str) -> dict[str, Any]:
    """The settings in `citemem.toml`. A later format is refused before anything is touched."""
    path = os.path.join(home, layout.SETTINGS)
    if not (text := json_files.text_of(path)):
        return {}
    import tomllib

    try:
        values = tomllib.loads("\n".join(text.splitlines()))
    except tomllib.TOMLDecodeError as error:
        raise StoreError(f"{path} is not valid TOML: {error}") from None
    version = values.pop("format", FORMAT)
    if str(version) != str(FORMAT):
        raise StoreError(
            f"{path} says format = {version!r}, and this citemem reads format {FORMAT}. "
            "Upgrade citemem to open it."
        )
    return values


def _write_settings(home: str, lessons_file: str) -> None:
    """Records the format, and where the lessons are so that every host finds them."""
    path = os.path.join(home, layout.SETTINGS)
    stamp, text = atomic.stamp(path), json_files.text_of(path)
    stored = read_settings(home)
    new = text or f"format = {FORMAT}\n"
    if lessons_file != layout.LESSONS and "lessons_file" not in stored:
        new = f"lessons_file = {json.dumps(lessons_file, ensure_ascii=False)}\n{new}"
    if new != text:
        atomic.replace(path, new, stamp)


def _write_git_files(home: str, lessons_file: str) -> None:
    """Git may see the owner's entries and settings, and never a transcript or another user.

    Where two clones changed an entry file, it keeps the lines of both, which `formats` sorts out.
    """
    json_files.add_missing_lines(os.path.join(home, ".gitignore"), _IGNORED)
    merged = [
        layout.FACTS,
        layout.RENAMES,
        layout.REMOVALS,
        layout.LESSONS,
        "*_memory.md",
        f"{layout.USER_NOTES}/*.md",
    ]
    if safe_names.is_safe(lessons_file) and lessons_file not in merged:
        merged.append(lessons_file)
    rules = [f"/{pattern} merge=union -whitespace" for pattern in merged]
    json_files.add_missing_lines(os.path.join(home, ATTRIBUTES), rules)
    # Merges rely on the white space that ends a body's lines, which a repository may have trimmed.
    if not os.path.lexists(path := os.path.join(home, layout.EDITOR_RULES)):
        atomic.append(path, "[*.md]\ntrim_trailing_whitespace = false\n")
