"""What only a real process shows: pipes, terminals, encodings and imports."""

import os
import subprocess
import sys

import pytest

from citemem import Memory
from tests.core.transfer_samples import exchange, lived_in, write

COMMAND = [sys.executable, "-m", "citemem_cli"]


def run(*arguments, command=COMMAND, stdin=b"", **env):
    line = [*command, *map(str, arguments)]
    return subprocess.run(line, input=stdin, env=os.environ | env, capture_output=True, check=True)


def on_a_terminal(*arguments, **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    child = subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=theirs, stderr=theirs, env=env
    )
    os.close(theirs)
    seen = b""
    try:
        while chunk := os.read(ours, 4096):
            seen += chunk
    except OSError:  # how Linux says that the other side has closed
        pass
    os.close(ours)
    assert child.wait() == 0
    return seen.decode()


def test_searching_messages_imports_nothing_heavy(folder):
    with Memory(folder) as memory:
        memory.log("chat", exchange("I keep bees."))
        memory.search("bees")

    timing = [sys.executable, "-X", "importtime", *COMMAND[1:]]
    result = run("search", "bees", "--home", folder, command=timing)

    loaded = {
        line.split("|")[-1].strip().split(".")[0] for line in result.stderr.decode().split("\n")
    }
    heavy = {"rich", "pydantic", "filelock", "numpy", "psycopg", "starlette", "mcp", "llama_index"}
    assert b"I keep bees." in result.stdout and "click" in loaded
    assert not {name for name in loaded if name in heavy or name.startswith("lang")}


def test_colour_and_progress_are_only_for_a_terminal_that_wants_them(folder, tmp_path):
    Memory(folder).save("Keeps bees.")
    chat = write(tmp_path / "chat.json", exchange("Hello."))

    assert "\x1b[36m" in on_a_terminal("list", "--home", folder)
    assert "\x1b" not in on_a_terminal("list", "--home", folder, NO_COLOR="1")
    assert "Importing messages" in on_a_terminal("import", chat, "--home", folder)


def test_pipes_carry_utf8_whatever_the_locale(folder):
    legacy = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}

    run("save", "-", "--home", folder, stdin="我妹妹在成都学陶艺".encode(), **legacy)

    assert "我妹妹在成都学陶艺" in run("list", "--home", folder, **legacy).stdout.decode()


def test_a_reader_that_leaves_early_causes_no_traceback(folder):
    Memory(folder).log("chat", exchange(*["A long line. " * 999] * 50))

    for arguments in (["sessions", "chat"], ["export"]):
        line = [*COMMAND, *arguments, "--home", str(folder)]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            assert child.stdout.read(1)
            child.stdout.close()
            assert child.stderr.read() == b""


def test_a_store_moves_through_a_pipe_to_postgresql_and_back(folder, postgres_url, tmp_path):
    lived_in(Memory(folder))

    there = run("export", "--home", folder).stdout
    run("import", "-", "--home", postgres_url, stdin=there)
    run("import", "-", "--home", tmp_path / "b", stdin=run("export", "--home", postgres_url).stdout)

    for home in (postgres_url, tmp_path / "b"):
        assert b"I always use pnpm." in run("expand", "pm", "-A", "--home", home).stdout
    assert b"no problems" in run("doctor", "--home", postgres_url).stderr
