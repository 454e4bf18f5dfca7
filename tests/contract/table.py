"""Writes the list in docs/hosts.md from what the drivers declare.

python -m tests.contract.table
"""

import re
from collections import defaultdict
from pathlib import Path

from citemem.testing import FEATURES
from tests.contract.drivers import drivers

PAGE = Path(__file__).parents[2] / "docs" / "hosts.md"
_GENERATED = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)


def table():
    """What every host does, then the reasons for each exception. Like hosts share a line."""
    hosts = defaultdict(list)
    for host in drivers():
        if host.cannot:
            hosts[" ".join(dict.fromkeys(host.cannot.values()))].append(host.title)
    exceptions = [f"- **{', '.join(titles)}:** {reasons}" for reasons, titles in hosts.items()]
    return "\n".join([f"Every host {'; '.join(FEATURES.values())}. Except:", "", *exceptions, ""])


def page():
    return _GENERATED.sub(lambda _: table(), PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
