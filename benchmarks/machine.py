"""Describes the hardware, and what is installed in each environment."""

import os
import platform
import re
import subprocess
from datetime import date
from pathlib import Path

from benchmarks.conversations import Json
from benchmarks.environments import Environments
from benchmarks.roster import REQUIREMENTS, RUNTIME


def hardware(environments: Environments) -> Json:
    processor, memory = platform.processor(), ""
    if platform.system() == "Linux":
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
        memory = f", {os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') / 2**30:.0f} GiB"
    ask = "import platform, sqlite3; print(platform.python_version(), sqlite3.sqlite_version)"
    python, sqlite = subprocess.check_output([environments.base, "-c", ask], text=True).split()
    return {
        "text": f"Measured on {date.today()}: {processor}, {os.cpu_count()} cores{memory}, "
        f"{platform.system()} {platform.machine()}, Python {python}, SQLite {sqlite}."
    }


def installed(environments: Environments, name: str) -> Json:
    folder = environments.packages(name)
    pinned = [each for each in REQUIREMENTS[name] if each not in RUNTIME and "==" in each]
    return {
        "bytes": sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()),
        "versions": ", ".join(pinned[:2]).replace("==", " ") or name,
    }
