"""What the hooks keep on this machine, in `~/.config/citemem`. None of it is what anyone said.

It is not in the store, which may be on a server, out of order, or cloned from someone else. No
variable moves it, because Codex starts an MCP server without the user's environment.
"""

import json
import os
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def folder() -> Path:
    return Path.home() / ".config" / "citemem"


def read(path: Path) -> Json:
    """Empty if there is no such file. Raises an `InvalidInput` that names a damaged one."""
    try:
        text = path.read_text("utf-8-sig")
        value = json.loads(text) if text.strip() else {}
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise damaged(path, f"it is not valid JSON in UTF-8 ({error})") from None
    if not isinstance(value, dict):
        raise damaged(path, "it must hold a JSON object")
    return value


def damaged(path: Path, cause: str) -> Exception:
    from citemem import InvalidInput

    return InvalidInput(f"{path}: {cause}. Mend it and try again; nothing was changed.")


def write(path: Path, value: Json) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    """Whole or not at all. A link and the file's mode stay; a new file is only its owner's."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode("utf-8", "backslashreplace"))
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
