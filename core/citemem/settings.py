"""The settings: keyword arguments of `Memory`, over the defaults that the store holds."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import tzinfo
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any

from citemem import clock
from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.citation import Citation
from citemem.model.kinds import KINDS, TOOLS, Kind
from citemem.model.message import Message
from citemem.redaction import Redactor
from citemem.text.measure import tokens, well_formed

if TYPE_CHECKING:
    from citemem.events import Event
    from citemem.model.space import Shared
    from citemem.protocols.retriever import Reranker, Retriever

_PREFIX = r"([A-Za-z][A-Za-z0-9_-]{0,39})?"
"""What every provider accepts at the start of a tool's name."""
_NO_REDACTION = Redactor()
_INSTRUCTIONS_SHARE = 4
"""`distill_instructions` may take a quarter of a request."""
_LEAST = {
    "max_bytes": 0,
    "max_index_tokens": 0,
    "max_recall_bytes": 0,
    "max_session_recall_bytes": 0,
    "max_expand_bytes": 256,
    "max_entries": 1,
    "keep_days": 1,
    "distill_tokens": 1500,
    "distill_after_messages": 1,
}


@dataclass(frozen=True)
class Settings:
    kinds: tuple[Kind, ...] = KINDS
    tools: tuple[str, ...] | None = None
    tool_prefix: str = ""
    max_bytes: int = 4096
    max_index_tokens: int = 800
    max_recall_bytes: int = 2048
    max_session_recall_bytes: int | None = None
    max_expand_bytes: int = 8192
    max_entries: int | None = None
    keep_days: int | None = None
    distill_tokens: int = 16_000
    distill_after_messages: int = 40
    distill_idle_seconds: float = 60.0
    distill_instructions: str = ""
    timezone: tzinfo | None = None
    trusted_tools: tuple[str, ...] = ()
    shared: tuple[Shared, ...] = ()
    skip_tools: tuple[str, ...] = ()
    redact: Redactor = _NO_REDACTION
    on_event: Callable[[Event], object] | None = None
    lessons_file: str = "memory.md"
    retriever: Retriever | str | None = None
    embedder: Any = None
    reranker: Reranker | None = None
    host_log: Callable[[Citation], Sequence[Message] | None] | None = None

    def __post_init__(self) -> None:
        if (
            needed := _INSTRUCTIONS_SHARE * tokens(self.distill_instructions)
        ) > self.distill_tokens:
            raise InvalidInput(
                "distill_instructions may take a quarter of distill_tokens. Shorten them, or raise "
                f"distill_tokens to {needed + 1:,.0f}."
            )

    @property
    def keeps_transcripts(self) -> bool:
        return "message" in self.kinds or "note" in self.kinds

    @property
    def is_plain(self) -> bool:
        """Only facts or only lessons: their tools explain themselves, and nothing is recalled."""
        return self.kinds in (("fact",), ("lesson",))

    @classmethod
    def of(cls, values: Mapping[str, Any], where: str = "") -> Settings:
        """Checked settings. `where` names the file that they came from."""
        try:
            return cls(**{name: _checked(name, value, where) for name, value in values.items()})
        except InvalidInput as error:
            raise InvalidInput(f"{where}: {error}" if where else str(error)) from None


def _checked(name: str, value: Any, where: str) -> Any:
    defaults = {field.name: field.default for field in fields(Settings)}
    if name not in defaults:
        raise InvalidInput(f"There is no setting {name!r}. There are: {', '.join(defaults)}.")
    if value is None:
        return defaults[name]
    if name in _LEAST:
        return validation.whole_number(name, value, _LEAST[name])
    if name == "tools":
        return validation.choices(name, value, TOOLS)
    if name == "tool_prefix" and not (isinstance(value, str) and re.fullmatch(_PREFIX, value)):
        raise InvalidInput(
            f"{name} must start with a letter, and be at most 40 letters, digits, _ or -; "
            f"got {value!r:.60}."
        )
    if name == "kinds":
        if not (kinds := validation.choices(name, value, KINDS)):
            raise InvalidInput(f"kinds needs at least one of {', '.join(KINDS)}.")
        return kinds
    if name == "reranker" and not callable(value):
        raise InvalidInput(f"reranker must be a function of a query and hits; got {value!r:.60}.")
    if name == "timezone":
        return clock.zone(value)
    if name in ("trusted_tools", "skip_tools"):
        return tuple(validation.labels(name, value))
    if name == "shared" and value != ():
        from citemem.model.space import checked_spaces

        return checked_spaces(value, os.path.dirname(where))
    if name in ("redact", "on_event") and (not callable(value) or iscoroutinefunction(value)):
        raise InvalidInput(f"{name} must be a function that is not async; got {value!r:.60}.")
    if name == "redact":
        return value if isinstance(value, Redactor) else Redactor(value)
    if name == "distill_instructions":
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be text; got {value!r:.60}.")
        return well_formed(value).strip()
    if name == "lessons_file":
        return validation.name(name, value)
    if name == "distill_idle_seconds" and not (isinstance(value, int | float) and value >= 0):
        raise InvalidInput(f"{name} must be a number of seconds; got {value!r:.60}.")
    if name == "retriever" and not hasattr(value, "search"):
        return validation.choice(
            "retriever, unless it has a search method,", value, ("ranked", "keywords")
        )
    return value
