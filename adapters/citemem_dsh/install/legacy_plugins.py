"""Recognises the three older memory plugins in a profile, and carries their settings over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from citemem import InvalidInput
from citemem_dsh.config import PLUGIN_KEYS, SETTINGS, flattened, store_root
from citemem_dsh.events import Json

Keeps = Literal["facts", "lessons", "notes"]

_ROOT_KEY: dict[Keeps, str] = {"facts": "dir", "lessons": "memoryDir", "notes": "home"}
_EVERY_TOOL = "memory memory_search memory_get memory_record memory_expand memory_read"


@dataclass(frozen=True, slots=True)
class OlderPlugin:
    row: str
    package: str
    keeps: Keeps
    running: bool
    keys: Json
    """Its config, under dotted keys."""


def older_plugins(rows: Iterable[Json]) -> Iterator[OlderPlugin]:
    for row in rows:
        if row.get("group"):
            yield from older_plugins(row.get("config") or ())
        elif keeps := _keeps(row.get("id", ""), row.get("name", "")):
            keys = dict(flattened(row.get("config") or {}))
            running = keys.pop("enabled", True) is not False and row.get("disabled") is not True
            yield OlderPlugin(row.get("id", ""), row["name"], keeps, running, keys)


def _keeps(row: str, package: str) -> Keeps | None:
    # Two of the plugins use the row id `dsh-memory`, so the package decides first.
    if "@dsh-memory/" in package:
        return "notes"
    if row == "experience-memory" or "dsh-experience-memory" in package:
        return "lessons"
    return "facts" if "dsh-memory" in (row, package) else None


def carry_over_config(home: Path, plugins: list[OlderPlugin]) -> tuple[Json, list[str]]:
    """These plugins' config as citemem's, under dotted keys, and the keys that citemem lacks."""
    _refuse_two_stores(home, plugins)
    given = {key: value for plugin in plugins for key, value in plugin.keys.items()}
    keys = {key: value for key, value in given.items() if key in PLUGIN_KEYS or key in SETTINGS}
    dropped = [key for key in given if key not in keys]
    if any(plugin.keeps == "notes" for plugin in plugins):
        # Its users' instructions may name `memory_read`, which is otherwise off.
        keys.setdefault("tools", _EVERY_TOOL.split())
    elif plugins:
        keys["distill.enabled"] = False
    return keys, dropped


def _refuse_two_stores(home: Path, plugins: list[OlderPlugin]) -> None:
    roots: dict[Any, str] = {}
    for plugin in plugins:
        folder = plugin.keys.get(_ROOT_KEY[plugin.keeps])
        # A lessons file can be anywhere, and only DSH can evaluate a `!!js` path.
        if isinstance(folder, str) or (folder is None and plugin.keeps != "lessons"):
            roots[store_root(home, {"home": folder})] = plugin.package
    if len(roots) > 1:
        places = " and ".join(f"{package} uses {root}" for root, package in roots.items())
        raise InvalidInput(
            f"{places}, but citemem keeps one store. Move the files into one folder, point both "
            "plugins at it, and install again."
        )
