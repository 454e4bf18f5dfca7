"""What an import or an export did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from citemem.errors import InvalidInput
from citemem.model.problem import Problem


class _Counts(dict[str, int]):
    """Not a `Counter`, which `dataclasses.asdict` garbles."""

    def __missing__(self, key: str) -> int:
        return 0

    def __iadd__(self, other: "_Counts") -> "_Counts":
        self.update({key: self[key] + count for key, count in other.items() if count})
        return self


@dataclass
class Report:
    sessions: int = 0
    messages: int = 0
    entries: int = 0
    present: int = 0
    """Messages and entries that the store already held."""
    gone: int = 0
    """Messages and entries that were forgotten or erased in the store, and stay so."""
    left_out: dict[str, int] = field(default_factory=_Counts)
    """What is skipped on purpose, counted by what it is."""
    remarks: list[str] = field(default_factory=list)
    """What was given a new name, or needs the user's eye."""
    problems: list[Problem] = field(default_factory=list)
    """What should have been taken and could not be."""
    missing_folders: list[str] = field(default_factory=list)
    """Folders that are not on this machine, and so became projects of their own."""

    def add(self, other: "Report") -> None:
        for name, value in vars(other).items():
            total = getattr(self, name)
            total += value
            setattr(self, name, total)

    def problem(self, where: str, what: object) -> None:
        self.problems.append(Problem(where, str(what)))

    @contextmanager
    def reading(self, where: str, what: str) -> Iterator[None]:
        """A record of an unexpected shape is reported, and costs only itself."""
        try:
            yield
        except InvalidInput as error:
            self.problem(where, error)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            self.problem(
                where, f"not {what} that can be read ({type(error).__name__}: {error!s:.60})"
            )
