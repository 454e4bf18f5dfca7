"""A DSH profile's two files, edited so that their comments and `!!js` values survive."""

from __future__ import annotations

import io
import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citemem import Error, InvalidInput
from citemem_dsh.events import Json


@dataclass(frozen=True, slots=True)
class Profile:
    home: Path
    name: str

    def __post_init__(self) -> None:
        if self.name in ("", "..") or Path(self.name).name != self.name:
            raise InvalidInput(f"{self.name!r} is not a profile's name. Try web or headless.")

    @property
    def folder(self) -> Path:
        return self.home / "profiles" / self.name

    @property
    def manifest_file(self) -> Path:
        return self.folder / "package.json"

    @property
    def patch_file(self) -> Path:
        return self.folder / "cordis.patch.yml"

    def rows(self) -> list[Json]:
        """The plugins that DSH would load. Asking creates a profile that DSH ships."""
        search = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
        dsh = shutil.which("dsh", path=search)
        if dsh is None:
            raise Error("The dsh command was not found. Put it on PATH and try again.")
        process = subprocess.run(
            [dsh, f"--profile={self.name}", "--dump-config"],
            env={**os.environ, "DSH_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if process.returncode:
            lines = [line for line in process.stderr.splitlines() if not line.startswith("    at ")]
            raise Error(f"DSH could not open the profile {self.name}:\n" + "\n".join(lines))
        return _rows(process.stdout, "DSH's list of plugins")

    def manifest(self) -> Json:
        try:
            manifest: Json = json.loads(self.manifest_file.read_bytes())
        except ValueError as error:
            raise InvalidInput(f"{self.manifest_file} is not JSON: {error}") from error
        return manifest

    def write_manifest(self, manifest: Json) -> None:
        _replace(self.manifest_file, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")

    def patches(self) -> list[Json]:
        exists = self.patch_file.exists()
        return _rows(self.patch_file.read_bytes() if exists else "[]", self.patch_file)

    def home_wide_rows(self) -> list[Json]:
        """The plugins that the home's own patch file adds to every profile."""
        path = self.home / "cordis.patch.yml"
        patches = _rows(path.read_bytes(), path) if path.exists() else []
        return [row for patch in patches for row in patch.get("insert", ())]

    def write_patches(self, patches: Any) -> None:
        """Takes the list that `patches` returned, which carries the file's comments."""
        if patches == self.patches():
            return
        text = io.StringIO()
        if patches:
            patches.fa.set_block_style()
            _yaml().dump(patches, text)
        else:
            # ruamel.yaml cannot write an emptied list that has comments.
            lines = self.patch_file.read_text("utf-8-sig").splitlines()
            text.writelines([*(line + "\n" for line in lines if line.startswith("#")), "[]\n"])
        _replace(self.patch_file, text.getvalue())


def _yaml() -> Any:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=2, offset=0)
    return yaml


def _rows(text: str | bytes, source: object) -> list[Json]:
    from ruamel.yaml.error import YAMLError

    try:
        rows = _yaml().load(text)
    except YAMLError as error:
        raise InvalidInput(f"{source} is not YAML: {error}") from error
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InvalidInput(f"{source} must hold a list of rows. An empty one is written [].")
    return rows


def _replace(path: Path, text: str) -> None:
    """A running DSH watches these files, so it must never see half of one."""
    path = path.resolve()
    draft = path.with_name(path.name + ".citemem")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
