"""The model that distils."""

from __future__ import annotations

from collections.abc import Callable

Completion = Callable[[str], str]
"""What distils: a prompt's text in, the reply's text out."""
