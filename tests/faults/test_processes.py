import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from citemem import Memory, StoreError, limits
from citemem.stores.files.disk.layout import Layout
from tests.faults import crowd
from tests.talk import texts

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name == "nt", reason="needs fork, SIGKILL or resource limits")


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_eight_processes_with_threads_lose_nothing_and_repeat_no_id(home):
    writes, reads = crowd.run(home, rounds=2)
    assert writes == 160 and reads > 0


@posix
def test_no_acknowledged_write_is_lost_to_a_kill(tmp_path):
    landed = json.loads(python("-m", "tests.faults.kills", tmp_path, 60))
    assert landed.pop("acknowledged") > 60 == sum(landed.values())


@posix
def test_a_store_that_is_open_survives_a_fork(home):
    program = """if True:
        import os, sys
        from citemem import Memory
        memory = Memory(sys.argv[1])
        memory.save("Before")
        child = os.fork()
        for n in range(25):
            memory.save(f"{bool(child)} {n}")
        if not child:
            os._exit(0)
        assert os.wait()[1] == 0
        print(len(memory.entries()))
    """
    assert python("-c", program, home) == "51\n"


@posix
def test_meeting_many_users_does_not_use_up_file_handles(folder):
    program = """if True:
        import resource, sys
        from citemem import Memory
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        memory = Memory(sys.argv[1])
        views = [memory.scoped(user=f"u{n}") for n in range(150)]
        for view in views:
            view.save(f"Is {view.user}")
        print(sum(view.search(view.user)[0].text == f"Is {view.user}" for view in views))
    """
    assert python("-c", program, folder) == "150\n"


def test_a_lock_that_is_never_released_gives_a_clear_error(folder, monkeypatch):
    from filelock import FileLock

    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.2)
    with Memory(folder) as memory:
        memory.save("Likes tea.")
        held, release = threading.Event(), threading.Event()

        def hold():
            with FileLock(Layout(str(folder), None, "memory.md").lock_path()):
                held.set()
                release.wait()

        threading.Thread(target=hold).start()
        held.wait()
        try:
            with pytest.raises(StoreError, match="Another writer"):
                memory.save("Likes rain.")
            assert texts(memory.search("tea")) == ["Likes tea."]
        finally:
            release.set()


def test_the_default_install_opens_no_socket_and_loads_no_framework(tmp_path):
    program = """if True:
        import runpy, sys
        used = []
        sys.addaudithook(lambda event, _: event.startswith(("socket.", "subprocess.")) and used.append(event))
        runpy.run_path("examples/quickstart.py")
        from citemem import Memory
        memory = Memory(sys.argv[1])
        memory.log("s", [{"role": "user", "content": "Hello"}])
        memory.distill(lambda request: "{'entries': []}")
        memory.erase_user()
        print(used, [m for m in ("langchain_core", "llama_index", "mcp", "numpy") if m in sys.modules])
    """  # noqa: E501
    output = python("-c", program, tmp_path / "store")
    assert "I install with pnpm" in output and output.endswith("[] []\n")
