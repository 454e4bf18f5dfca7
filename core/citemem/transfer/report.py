"""What an import or an export did."""

from collections import Counter
from dataclasses import dataclass, field

from citemem.model.problem import Problem


@dataclass
class Report:
    sessions: int = 0
    messages: int = 0
    entries: int = 0
    present: int = 0
    """Messages and entries that the store already held."""
    gone: int = 0
    """Messages and entries that were forgotten or erased in the store, and stay so."""
    left_out: Counter[str] = field(default_factory=Counter)
    """What is skipped on purpose, counted by what it is."""
    remarks: list[str] = field(default_factory=list)
    """What was given a new name, or needs the user's eye."""
    problems: list[Problem] = field(default_factory=list)
    """What should have been taken and could not be."""

    def add(self, other: "Report") -> None:
        for name, value in vars(other).items():
            total = getattr(self, name)
            total += value
            setattr(self, name, total)

    def problem(self, where: str, what: object) -> None:
        self.problems.append(Problem(where, str(what)))
