"""Why a hook last failed. A hook must not disturb its host, so `citemem doctor` tells instead."""

import time
from contextlib import suppress
from pathlib import Path

from citemem_agents import local_files
from citemem_agents.setup import Setup

_MOST_CHARS = 600


def record(setup: Setup | None, client: str, step: str, causes: list[str]) -> None:
    """Replaces what this step last reported. `setup` is None if that itself was the fault."""
    with suppress(OSError, RuntimeError):  # with no home folder, there is nowhere to tell
        path = _folder(setup) / f"{client} {step}.json"
        if not causes:
            path.unlink(missing_ok=True)
            return
        from citemem.kit import one_line, redact

        cause = one_line(redact("; ".join(dict.fromkeys(causes))))[:_MOST_CHARS]
        local_files.write(path, {"at": time.strftime("%Y-%m-%d %H:%M"), "cause": cause})


def recorded(setup: Setup) -> list[tuple[str, str]]:
    """Where and what, for each step whose latest run failed."""
    found = []
    for path in sorted([*_folder(None).glob("*.json"), *_folder(setup).glob("*.json")]):
        with suppress(ValueError, KeyError):
            failure = local_files.read(path)
            found.append((f"{path.stem}, {failure['at']}", failure["cause"]))
    return found


def _folder(setup: Setup | None) -> Path:
    return (setup.folder if setup else local_files.folder()) / "failures"
