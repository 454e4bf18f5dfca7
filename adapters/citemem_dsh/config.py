"""Maps the plugin's config, whose keys include the older plugins', to a `Memory`."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from citemem import Citation, InvalidInput, Memory, Message
from citemem_dsh import logs

_NUMBER = (int, float)

SETTINGS = {
    "maxBytes": "max_bytes",
    "maxEntries": "max_entries",
    "maxIndexTokens": "max_index_tokens",
    "maxSessionRecallBytes": "max_session_recall_bytes",
    "maxExpandBytes": "max_expand_bytes",
    "maxRecallBytes": "max_recall_bytes",
    "kinds": "kinds",
    "tools": "tools",
    "toolPrefix": "tool_prefix",
    "trustedTools": "trusted_tools",
    "shared": "shared",
    "skipTools": "skip_tools",
    "timezone": "timezone",
    "embedder": "embedder",
    "keepDays": "keep_days",
    "distill.maxTranscriptTokens": "distill_tokens",
    "distill.instructions": "distill_instructions",
    "distill.idleSeconds": "distill_idle_seconds",
    "distill.afterMessages": "distill_after_messages",
}
"""The keys that are the core's settings under another name. The core checks their values."""

PLUGIN_KEYS: dict[str, tuple[type, ...]] = {
    "enabled": (bool,),
    "python": (str,),
    "timeoutMs": _NUMBER,
    "home": (str,),
    "dir": (str,),
    "memoryDir": (str,),
    "memoryFile": (str,),
    "user": (str,),
    "project": (str,),
    "remember": (bool,),
    "recall.enabled": (bool,),
    # Accepted and unused: no prompt is ever served from a cache that could be stale.
    "recall.cacheMs": _NUMBER,
    "distill.enabled": (bool,),
    "distill.provider": (str,),
    "distill.model": (str,),
    "distill.maxTokens": (int,),
    "distill.temperature": _NUMBER,
}

_TYPE_NAMES = {bool: "true or false", str: "text", int: "a number"}
_ROOT_KEYS = ("home", "dir", "memoryDir")


def dsh_home(home: str | os.PathLike[str] | None = None) -> Path:
    """The given folder, else `$DSH_HOME`, else `~/.dsh`."""
    return _path(home or os.environ.get("DSH_HOME", "").strip() or "~/.dsh")


def open_memory(
    home: str | os.PathLike[str] | None = None,
    config: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Memory:
    """Open the store that the plugin uses with this config. `settings` go to `Memory`."""
    folder, keys = dsh_home(home), checked(config or {})
    root = store_root(folder, keys)
    options = {name: keys[key] for key, name in SETTINGS.items() if key in keys}
    options |= {key: keys[key] for key in ("user", "project") if key in keys}
    if keys.get("recall.enabled") is False:
        options |= {"max_index_tokens": 0, "max_recall_bytes": 0}
    if isinstance(root, Path) and (lessons := _lessons_file(folder, root, keys)):
        options["lessons_file"] = lessons
    options |= settings
    options.setdefault("single_user", options.get("user") is None)

    def project_of(directory: str) -> str | None:
        # A directory that has since been moved no longer says which repository it was.
        known = "project" not in keys and os.path.isdir(directory)
        return memory.in_directory(directory).project if known else None

    def host_log(citation: Citation) -> list[Message] | None:
        return logs.cited(folder, citation, project_of)

    memory = Memory(root, host_log=host_log, **options)
    return memory


def checked(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config under dotted keys. A misspelt key is refused, not ignored."""
    keys = dict(flattened(config))
    for key, value in keys.items():
        if key in PLUGIN_KEYS and type(value) not in PLUGIN_KEYS[key]:
            expected = _TYPE_NAMES[PLUGIN_KEYS[key][0]]
            raise InvalidInput(f"The config key {key} must be {expected}, not {value!r}.")
        if key not in PLUGIN_KEYS and key not in SETTINGS:
            known = ", ".join(sorted({*PLUGIN_KEYS, *SETTINGS}))
            raise InvalidInput(f"Unknown config key {key!r}. The keys are: {known}.")
    return keys


def flattened(config: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", each) for inner, each in flattened(value))
        elif value is not None:
            yield key, value


def store_root(home: Path, keys: Mapping[str, Any]) -> Path | str:
    """The store's folder or URL. Each older plugin had its own key for it."""
    named = {key: keys[key] for key in _ROOT_KEYS if keys.get(key)}
    roots = {value if "://" in value else _path(value) for value in named.values()}
    if len(roots) > 1:
        raise InvalidInput(
            f"The config keys {' and '.join(named)} name different places, but citemem keeps "
            "one store. Move the files into one folder and keep one key."
        )
    return roots.pop() if roots else home / "memory"


def _lessons_file(home: Path, root: Path, keys: Mapping[str, Any]) -> str | None:
    """The lessons file to use, or None if the store's own setting applies."""
    if keys.get("memoryFile"):
        return str(_path(keys["memoryFile"]))
    if _records_lessons_file(root):
        return None
    in_home, in_store = home / "memory.md", root / "memory.md"
    if root != home / "memory":
        return str(in_home) if in_home.exists() and not in_store.exists() else None
    inside = [path.name for path in (in_store, root / "global_memory.md") if path.exists()]
    return inside[0] if inside and not in_home.exists() else "../memory.md"


def _records_lessons_file(root: Path) -> bool:
    try:
        return "lessons_file" in tomllib.loads((root / "citemem.toml").read_text("utf-8-sig"))
    except (OSError, ValueError):
        # The store reports a settings file that it cannot read.
        return False


def _path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))
