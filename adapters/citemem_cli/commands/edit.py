"""Editing an entry in the user's editor. The draft is deleted only once it has been stored."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from citemem import Error, InvalidInput, Memory
from citemem.kit import FIELDS, field_texts, iso_time, trimmed
from citemem_cli import terminal

if TYPE_CHECKING:
    from citemem import Entry

_LABELLED = re.compile(r"\s*(\w+)\s*[:：](.*)")


@argument("id")
@option(
    "--resume",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Go on from the draft that a refused edit left.",
)
def edit(memory: Memory, id: str, resume: Path | None) -> None:
    """Edit an entry in $VISUAL or $EDITOR.

    If the entry changes meanwhile, or the edit is not valid, it is refused and your draft is kept.
    """
    entry = memory.get(id)
    original = _as_draft(entry)
    path = resume or _new_draft(original)
    try:
        _run_editor(path)
        before, after = (_fields(entry.kind, text) for text in (original, _read(path)))
        changed: dict[str, Any] = {k: v for k, v in after.items() if v != before.get(k, "")}
        if "metadata" in changed:
            changed["metadata"] = _metadata(changed["metadata"])
        if changed:
            entry = memory.update(entry.id, version=entry.version, **changed)
    except (Error, OSError, KeyboardInterrupt):
        if path.exists() and (resume or path.read_bytes() != original.encode()):
            terminal.remark(f"Your draft is kept. To go on from it, add: --resume {path}")
        else:
            path.unlink(missing_ok=True)
        raise
    # A file that the user named, and that is not one of our drafts, is theirs to delete.
    if path.name.startswith("citemem-"):
        path.unlink()
    terminal.remark(
        f"Saved revision {entry.rev} of {entry.id}."
        if changed
        else "Nothing was changed. An editor with its own window must wait, like `code --wait`."
    )


def _as_draft(entry: "Entry") -> str:
    labelled = field_texts(entry)
    text = labelled.pop("text")
    if entry.expires:
        labelled["expires"] = iso_time(entry.expires)
    if entry.metadata:
        labelled["metadata"] = json.dumps(entry.metadata, ensure_ascii=False)
    return "\n".join([*(f"{name}: {value}" for name, value in labelled.items()), "", text, ""])


def _fields(kind: str, draft: str) -> dict[str, str]:
    """The labelled lines at the top, and the text under them. A label that is gone is unchanged."""
    lines, found = trimmed(draft).split("\n"), dict[str, str]()
    labels = [field.name for field in FIELDS[kind] if field.name != "text"]
    labels += ["expires", "metadata"]
    while lines and (match := _LABELLED.fullmatch(lines[0])):
        label = match[1].lower()
        if label not in labels or label in found:
            if found and len(lines) > 1 and "" in lines:
                raise InvalidInput(
                    f"The line {lines[0]!r:.60} is not one of {', '.join(labels)}, once "
                    "each. Leave a blank line before the text."
                )
            break
        found[label] = match[2].strip()
        del lines[0]
    return {**found, "text": trimmed("\n".join(lines))}


def _metadata(text: str) -> object:
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f'metadata must be JSON, like {{"a": 1}}: {error}.') from None


def _new_draft(text: str) -> Path:
    import tempfile

    descriptor, name = tempfile.mkstemp(prefix="citemem-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode())
    return Path(name)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("The draft is not UTF-8 text. Save it again as UTF-8.") from None


def _run_editor(path: Path) -> None:
    import subprocess

    windows = os.name == "nt"
    editor = (
        os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if windows else "vi")
    )
    # The setting is a shell command, as it is for git.
    name = f'"{path.absolute()}"' if windows else shlex.quote(str(path.absolute()))
    if status := subprocess.run(f"{editor} {name}", shell=True, check=False).returncode:
        raise Error(f"The editor ({editor}) ended with status {status}, so nothing was changed.")
