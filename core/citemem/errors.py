"""Every error that citemem raises on purpose."""


class Error(Exception):
    """The root of citemem's errors."""


class InvalidInput(Error, ValueError):
    """An argument or setting was refused, and nothing was written."""


class NotFound(Error, LookupError):
    """No entry or message in this view has that id."""


class ScopeError(Error, ValueError):
    """It is not clear whose memory is meant."""


class Conflict(Error):
    """The entry changed after the caller read it."""


class CutOff(Error):
    """A distilling model's reply stopped before its end. `max_tokens` is its cap, if known."""

    def __init__(self, max_tokens: int | None = None) -> None:
        super().__init__(max_tokens)
        self.max_tokens = max_tokens


class RedactError(Error):
    """The application's `redact` function failed, so the text was neither stored nor sent."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return f"Your redact function {self.fault}, so the text was neither stored nor sent."


class StoreError(Error):
    """The store could not be read or written."""


class MissingExtra(Error, ImportError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs citemem's '{extra}' extra. In citemem's folder, run: "
            f'pip install ".[{extra}]"'
        )
