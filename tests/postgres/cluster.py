"""A real PostgreSQL server in a folder, reached only through a socket in that folder."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

INSTALLED = Path("/opt/citemem-postgres/bin")
"""Where .ci/install-postgres puts a server that has pgvector, if Debian has none."""


def programs():
    """The folder of the server's programs: $CITEMEM_POSTGRES_BIN, or the first that is found."""
    on_path = shutil.which("initdb")
    folders = [
        os.environ.get("CITEMEM_POSTGRES_BIN"),
        INSTALLED,
        on_path and Path(on_path).resolve().parent,
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    ]
    return next((Path(f) for f in folders if f and shutil.which("initdb", path=f)), None)


def unprivileged():
    """Arguments for `subprocess`. PostgreSQL and PgBouncer refuse to run as root."""
    if not hasattr(os, "geteuid") or os.geteuid():
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Cluster:
    """Given a `folder`, the data is kept there. Otherwise it goes when the `with` block ends."""

    def __init__(self, folder=None, settings=None):
        self._kept = folder is not None
        # Not under pytest's folder: that is closed to other users, and too deep for a socket.
        self.folder = Path(folder or tempfile.mkdtemp(prefix="citemem-pg-")).resolve()
        self.data = self.folder / "data"
        self._settings = {
            "listen_addresses": "",
            "unix_socket_directories": self.folder,
            "port": 5432,
            **(settings or {}),
        }

    def url(self, database="postgres", user="postgres", port=5432):
        return f"postgresql://{user}@/{database}?host={quote(str(self.folder))}&port={port}"

    def start(self):
        # Not by pg_ctl, whose server would outlive an interrupted test run.
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen(**self._command("postgres"), stdout=log, stderr=log)
        ask = [programs() / "pg_isready", "-q", "-h", self.folder, "-p", "5432", "-U", "postgres"]
        while subprocess.run(ask).returncode:
            if self._process.poll() is not None:
                raise RuntimeError((self.folder / "server.log").read_text()[-2000:])
            time.sleep(0.05)

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--no-wait", "--mode", mode)
        self._process.wait()

    def __enter__(self):
        if not self.data.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if who := unprivileged():
                os.chown(self.folder, who["user"], who["group"])
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        lines = [f"{name} = '{value}'\n" for name, value in self._settings.items()]
        (self.data / "postgresql.auto.conf").write_text("".join(lines))
        self.start()
        return self

    def __exit__(self, *exception):
        if self._process.poll() is None:
            self.stop("fast" if self._kept else "immediate")
        if not self._kept:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _command(self, program, *arguments):
        command = [programs() / program, *arguments, "-D", self.data]
        return {"args": command, "cwd": self.folder, "stdin": subprocess.DEVNULL, **unprivileged()}

    def _run(self, program, *arguments):
        done = subprocess.run(**self._command(program, *arguments), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")
