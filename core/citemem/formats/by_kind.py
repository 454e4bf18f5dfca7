"""The format of each kind of entry."""

from types import ModuleType

from citemem.formats import facts, lessons, notes

FORMATS: dict[str, ModuleType] = {"fact": facts, "lesson": lessons, "note": notes}
