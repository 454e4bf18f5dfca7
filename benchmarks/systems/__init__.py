"""Each system under test, behind one small interface. A module imports only its own system."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]


class System(Protocol):
    def load(self, conversation: Json) -> None:
        """Stores everything, by the system's fastest public route, and leaves it on disk."""

    def write(self, message: Json) -> None:
        """Stores one message, and leaves it on disk."""

    def search(self, question: Json, k: int) -> list[str]:
        """The ids of the best `k` hits."""

    def close(self) -> None: ...


def open_system(module: str, folder: Path, **options: Any) -> System:
    system: System = import_module(f"{__name__}.{module}").Driver(folder, **options)
    return system
