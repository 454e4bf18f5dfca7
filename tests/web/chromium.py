"""Starting the Chromium that is on PATH."""

import shutil

from tests.needs import missing

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def launch(playwright):
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not found:
        missing("chromium is not on PATH")
    return playwright.chromium.launch(executable_path=found, args=_QUIET)
