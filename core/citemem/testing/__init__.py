"""The contract suite, which holds any adapter to the promises that citemem's own hosts keep.

Write a `Driver`, return it from the `pytest_citemem_drivers` hook in a `conftest.py`, and run
`pytest -p citemem.testing.plugin --pyargs citemem.testing.suite`.
"""

from citemem.testing.driver import FEATURES, Call, Driver, Outside, Request, Script, Step, call

__all__ = ["FEATURES", "Call", "Driver", "Outside", "Request", "Script", "Step", "call"]
