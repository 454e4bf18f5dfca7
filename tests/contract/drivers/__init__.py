"""A module for each host, with a `DRIVERS` list."""

import importlib
from pathlib import Path


def drivers():
    """Every driver, the bare core first."""
    names = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return [
        driver
        for name in sorted(names, key=lambda name: name != "core")
        for driver in importlib.import_module(f"{__name__}.{name}").DRIVERS
    ]
