"""Adds the bundle to a DSH profile, and takes it out again, without a package manager."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from citemem import InvalidInput
from citemem.kit import redact
from citemem_dsh.config import dsh_home, flattened
from citemem_dsh.events import Json
from citemem_dsh.install.legacy_plugins import OlderPlugin, carry_over_config, older_plugins
from citemem_dsh.install.profile import Profile

BUNDLE = Path(__file__).parent.with_name("bundle")
"""The folder to give to `dsh plugin add`."""

_PACKAGE = "citemem-dsh"
_ROW = "citemem"
_RECORD = "installed.json"


@dataclass(frozen=True, slots=True)
class Report:
    done: bool
    """False if nothing was changed."""
    lines: list[str]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def install(
    profile: str,
    *,
    home: str | os.PathLike[str] | None = None,
    confirm: Callable[[str], bool] = lambda question: False,
    distill: bool | None = None,
) -> Report:
    """Set the plugin up to run with this Python. Repeating it updates the bundle.

    `confirm` is asked before an older memory plugin is switched off; on a no, nothing changes.
    `distill` turns distillation on or off, whatever the profile had.
    """
    target = Profile(dsh_home(home), profile)
    rows = target.rows()
    installed = _row(rows, _ROW)
    older = list(older_plugins(rows))
    clashing = [plugin for plugin in older if plugin.running]
    keys, dropped = carry_over_config(target.home, clashing or ([] if installed else older))
    for plugin in clashing:
        _check_reachable(target, plugin)
        if not confirm(
            f"{plugin.package} would clash with citemem, which reads the same files. "
            "Switch it off and carry its settings over?"
        ):
            return Report(False, [f"Nothing was installed, because {plugin.package} stays on."])

    present = dict(flattened((installed or {}).get("config") or {}))
    added = {key: value for key, value in keys.items() if key not in present}
    if distill is not None:
        added["distill.enabled"] = distill
    patches, manifest = target.patches(), target.manifest()
    for plugin in clashing:
        _patch_for(patches, plugin.row)["disabled"] = True
    _configure(patches, added)

    switched_off = {
        *_install_record(target).get("switchedOff", ()),
        *(each.row for each in clashing),
    }
    _copy_bundle(target, {"python": sys.executable, "switchedOff": sorted(switched_off)})
    target.write_patches(patches)
    manifest.setdefault("dependencies", {})[_PACKAGE] = f"file:./{_PACKAGE}"
    if _PACKAGE not in _bundles(manifest):
        _bundles(manifest).append(_PACKAGE)
    target.write_manifest(manifest)
    return Report(True, list(_summary(target, clashing, added, dropped)))


def uninstall(profile: str, *, home: str | os.PathLike[str] | None = None) -> Report:
    """Undo `install`, switching on again what it switched off. Every memory is kept."""
    target = Profile(dsh_home(home), profile)
    manifest = target.manifest() if target.manifest_file.exists() else {}
    if _PACKAGE not in _bundles(manifest):
        return Report(False, [f"citemem is not installed in {target.folder}."])

    patches = target.patches()
    lines = [f"Removed citemem from the profile {profile}. Every memory is kept."]
    for row in _install_record(target).get("switchedOff", ()):
        if (patch := _row(patches, row)) and patch.get("disabled") is True:
            del patch["disabled"]
            if list(patch) == ["id"]:
                patches.remove(patch)
            lines.append(f"Switched {row} on again.")
    while patch := _row(patches, _ROW):
        patches.remove(patch)
        if keys := dict(flattened(patch.get("config") or {})):
            lines.append(f"Its settings were: {_describe_keys(keys)}.")

    _bundles(manifest).remove(_PACKAGE)
    manifest.get("dependencies", {}).pop(_PACKAGE, None)
    target.write_manifest(manifest)
    target.write_patches(patches)
    for folder in _copies(target):
        _remove(folder)
    return Report(True, lines)


def _summary(
    target: Profile, replaced: list[OlderPlugin], added: Json, dropped: list[str]
) -> Iterator[str]:
    yield f"Installed citemem in the profile {target.name}, to run with {sys.executable}."
    for plugin in replaced:
        yield f"Switched off {plugin.package}. Its {plugin.keeps} open where they are."
    if added:
        yield f"Set in {target.patch_file}: {_describe_keys(added)}."
    if dropped:
        yield f"Not carried over, as citemem has no such setting: {', '.join(dropped)}."
    row = _row(target.rows(), _ROW)
    if row is None:
        yield "But DSH does not load it. It needs DSH 0.2 or later."
    elif dict(flattened(row.get("config") or {})).get("distill.enabled") is False:
        yield "Distillation is off, so citemem makes no model calls. --distill turns it on."
    else:
        yield (
            "Distillation is on: citemem asks each session's model to pick out what is worth "
            "keeping, which spends tokens. --no-distill turns it off."
        )
    yield "Restart DSH to load it."


def _describe_keys(keys: Json) -> str:
    return redact(", ".join(f"{key} = {json.dumps(keys[key], default=str)}" for key in keys))


def _check_reachable(target: Profile, plugin: OlderPlugin) -> None:
    """A patch finds a row by its id, and only in a layer that DSH applies before it."""
    if not plugin.row:
        raise InvalidInput(f"The row of {plugin.package} has no id. Remove it and install again.")
    if _row(target.home_wide_rows(), plugin.row):
        raise InvalidInput(
            f"{plugin.package} is added to every profile by {target.home / 'cordis.patch.yml'}, "
            "so one profile cannot switch it off. Give it `disabled: true` there and install "
            "again; its settings will be carried over."
        )


def _row(rows: list[Json], id: str) -> Json | None:
    """The last row with this id, which is the one that takes effect."""
    return next((row for row in reversed(rows) if row.get("id") == id), None)


def _patch_for(patches: list[Json], id: str) -> Json:
    if (patch := _row(patches, id)) is None:
        patches.append(patch := {"id": id})
    return patch


def _configure(patches: list[Json], keys: Json) -> None:
    for key, value in keys.items():
        section = _patch_for(patches, _ROW)
        *groups, name = ["config", *key.split(".")]
        for group in groups:
            section[group] = section.get(group) or {}
            section = section[group]
        section[name] = value


def _bundles(manifest: Json) -> list[str]:
    bundles: list[str] = (
        manifest.setdefault("dsh", {}).setdefault("profile", {}).setdefault("bundles", [])
    )
    return bundles


def _copies(target: Profile) -> tuple[Path, Path]:
    """DSH loads the second. If pnpm is run later, it makes that again from the first."""
    return target.folder / _PACKAGE, target.folder / "node_modules" / _PACKAGE


def _copy_bundle(target: Profile, record: Json) -> None:
    for folder in _copies(target):
        # pnpm links files, so writing over them would change the folder they came from.
        _remove(folder)
        shutil.copytree(BUNDLE, folder)
        (folder / _RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _install_record(target: Profile) -> Json:
    path = _copies(target)[0] / _RECORD
    return json.loads(path.read_bytes()) if path.exists() else {}


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
