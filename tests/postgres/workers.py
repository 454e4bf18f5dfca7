"""Other processes on the same store."""

import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager

_OPENING = """
import sys
from citemem import Error, Memory
memory, number = Memory(sys.argv[1], user="ada"), int(sys.argv[2])
print("ready", flush=True)
sys.stdin.readline()
"""


@contextmanager
def workers(count, url, script):
    """Processes that start the script at one moment. It has `memory` and its own `number`."""
    with ExitStack() as stack:
        started = []
        for number in range(count):
            command = [sys.executable, "-c", _OPENING + textwrap.dedent(script), url, str(number)]
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
            started.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in started:
            assert process.stdout.readline() == "ready\n"
        for process in started:
            print(file=process.stdin, flush=True)
        yield started


def outputs(processes):
    """Closes their input, and returns the words that they printed."""
    for process in processes:
        process.stdin.close()
    words = [word for process in processes for word in process.stdout.read().split()]
    assert [process.wait() for process in processes] == [0] * len(processes)
    return words
