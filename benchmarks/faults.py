"""Longer runs of the fault tests.

uv run --group test python -m benchmarks.faults
"""

import argparse
import json
import subprocess
import sys
from tempfile import TemporaryDirectory

from citemem import Memory
from tests.faults import crowd


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--users", type=int, default=10_000)
    options = parser.parse_args()
    print("| Run | Result |\n| --- | --- |")

    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tests.faults.kills", folder, str(options.kills)]
        landed = json.loads(subprocess.check_output(command))
    checked = landed.pop("acknowledged")
    where = ", ".join(f"{count} {step}" for step, count in sorted(landed.items()))
    print(
        f"| {options.kills} kills ({where}) | all {checked:,} acknowledged steps held |", flush=True
    )

    with TemporaryDirectory() as folder:
        writes, reads = crowd.run(folder, options.rounds)
    print(
        f"| 8 writing processes | all {writes:,} writes held; {reads:,} reads saw none in part |",
        flush=True,
    )

    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        for number in range(options.users):
            view = memory.scoped(user=f"user-{number}")
            view.log("chat", [{"role": "user", "content": f"My number is n{number}"}])
            assert view.search(f"n{number}")
        assert len(memory.users()) == options.users
    print(f"| {options.users:,} users, with 256 file handles | each wrote and found a message |")


if __name__ == "__main__":
    main()
