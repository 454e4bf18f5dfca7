import os
import shutil
import subprocess
import sys
from pathlib import Path

import citemem

CONFTEST = """
from own_loop import Core


def pytest_citemem_drivers():
    return [Core]
"""


def run_suite(folder, driver_source):
    (folder / "own_loop.py").write_text(driver_source)
    (folder / "conftest.py").write_text(CONFTEST)
    arguments = ["-p", "citemem.testing.plugin", "--pyargs", "citemem.testing.suite"]
    command = [sys.executable, "-m", "pytest", "-q", *arguments, "-k", "test_scope"]
    # A copy, so that pytest does not find this project's conftest.py above the suite.
    site = folder / "site-packages"
    shutil.copytree(Path(citemem.__file__).parent, site / "citemem", dirs_exist_ok=True)
    environment = {**os.environ, "PYTHONPATH": str(site), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment.pop("PYTEST_ADDOPTS", None)
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_an_adapter_in_another_project_runs_the_suite_and_is_held_to_it(tmp_path):
    source = (Path(__file__).parent / "drivers" / "core.py").read_text("utf-8")
    good = run_suite(tmp_path, source)
    assert good.returncode == 0 and " passed" in good.stdout, good.stdout + good.stderr

    careless = source.replace("user=user,", 'user="everyone",')
    assert "FAILED" in run_suite(tmp_path, careless).stdout
