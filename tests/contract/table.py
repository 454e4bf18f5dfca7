"""Writes the table in docs/hosts.md from what the drivers declare.

python -m tests.contract.table
"""

import re
from pathlib import Path

from citemem.testing import FEATURES
from tests.contract.drivers import drivers

PAGE = Path(__file__).parents[2] / "docs" / "hosts.md"
_GENERATED = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)


def table():
    hosts, reasons = drivers(), {}

    def cell(host, feature):
        if feature not in host.cannot:
            return "yes"
        return f"no ({reasons.setdefault(host.cannot[feature], len(reasons) + 1)})"

    rows = [["", *(host.title for host in hosts)], ["---"] * (len(hosts) + 1)]
    rows += [[text, *(cell(host, name) for host in hosts)] for name, text in FEATURES.items()]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, "", *(f"{n}. {reason}" for reason, n in reasons.items()), ""])


def page():
    return _GENERATED.sub(lambda _: table(), PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
