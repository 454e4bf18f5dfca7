"""citemem as a plugin for DeepSeek Harness (DSH).

DSH loads the JavaScript in `bundle/`, which starts `python -m citemem_dsh` and relays to it.
"""

from citemem_dsh.config import dsh_home, open_memory
from citemem_dsh.install.installer import BUNDLE, Report, install, uninstall
from citemem_dsh.logs import SessionLog, find_logs, read_log

__all__ = [
    "BUNDLE",
    "Report",
    "SessionLog",
    "dsh_home",
    "find_logs",
    "install",
    "open_memory",
    "read_log",
    "uninstall",
]
