"""For tests that need a program which `.ci/run` installs and a laptop may not have."""

import os

import pytest

MODEL = "Xenova/all-MiniLM-L6-v2"
"""The real embedder, which is downloaded when a test first needs it."""


def missing(reason):
    """Skips the test, except in CI, where nothing may be missing."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)
