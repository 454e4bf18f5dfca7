"""Why a hook last failed. A hook must not disturb its host, so `citemem doctor` tells instead."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from citemem_agents import local_files
from citemem_agents.setup import Setup

_MOST_CHARS = 600


def record(
    setup: Setup | None, client: str, step: str, causes: list[str], undistilled: str | None = None
) -> None:
    """Replaces what this step last reported. `setup` is None if that itself was the fault.

    A failure that left a session `undistilled` is over once anything has distilled that.
    """
    with suppress(OSError, RuntimeError):  # with no home folder, there is nowhere to tell
        path = _folder(setup) / f"{client} {step}.json"
        if not causes:
            path.unlink(missing_ok=True)
            return
        from citemem.kit import one_line, redact

        cause = one_line(redact("; ".join(dict.fromkeys(causes))))[:_MOST_CHARS]
        at = time.strftime("%Y-%m-%d %H:%M")
        local_files.write(path, {"at": at, "cause": cause, "undistilled": undistilled})


def recorded(setup: Setup, undistilled: Collection[str]) -> list[tuple[str, str]]:
    """Where and what, for each step whose latest run failed."""
    found = []
    for path in sorted([*_folder(None).glob("*.json"), *_folder(setup).glob("*.json")]):
        with suppress(ValueError, KeyError):
            failure = local_files.read(path)
            where, session = f"{path.stem}, {failure['at']}", failure.get("undistilled")
            if session is None:
                found.append((where, failure["cause"]))
            elif session in undistilled:
                retry = f"citemem distill -A {session}, with --model or --command"
                found.append((where, f"{failure['cause']} (to retry: {retry})"))
    return found


def _folder(setup: Setup | None) -> Path:
    return (setup.folder if setup else local_files.folder()) / "failures"
