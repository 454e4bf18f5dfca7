import gc
import io
import json
import logging
from typing import NamedTuple

import pytest

from citemem_cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The working directory: a repository whose project is example.com/ada/shop."""
    config = tmp_path / "shop" / ".git" / "config"
    config.parent.mkdir(parents=True)
    config.write_text('[remote "origin"]\nurl = https://example.com/ada/shop.git\n')
    monkeypatch.chdir(tmp_path / "shop")
    return "example.com/ada/shop"


@pytest.fixture
def home(folder):
    """The command line is the same on any store, and `test_process.py` tries PostgreSQL."""
    return str(folder)


@pytest.fixture
def citemem(home, shop, capsys, monkeypatch, tmp_path):
    """Runs a command in this process, which is quicker. `test_process.py` starts real ones."""
    monkeypatch.setenv("CITEMEM_HOME", home)
    monkeypatch.setattr("citemem_agents.local_files.folder", lambda: tmp_path / "config")
    logger, thresholds = logging.getLogger("citemem"), gc.get_threshold()

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        try:
            with pytest.raises(SystemExit) as ended:
                main(list(map(str, arguments)))
        finally:
            gc.set_threshold(*thresholds)
            logger.handlers.clear()
            logger.setLevel(logging.NOTSET)
        return Result(ended.value.code, *capsys.readouterr())

    return run
