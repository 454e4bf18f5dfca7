"""Reading the tables that other packages ship."""

import os
from importlib.util import find_spec


def read(package: str, path: str) -> str:
    """A text file of a package, which is not imported: that would take 15 ms of a start-up."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"citemem needs the package {package}.", name=package)
    with open(os.path.join(os.path.dirname(spec.origin), path), encoding="utf-8") as file:
        return file.read()
