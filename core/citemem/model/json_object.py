"""The type of a record that is kept as JSON."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]
