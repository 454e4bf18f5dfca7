import subprocess
import sys
from pathlib import Path

from citemem_dsh.config import PLUGIN_KEYS, SETTINGS
from tests.dsh.harness import need_dsh

ROOT = Path(__file__).parents[2]


def test_every_config_key_is_documented():
    page = (ROOT / "docs/dsh.md").read_text(encoding="utf-8")

    assert [key for key in [*PLUGIN_KEYS, *SETTINGS] if f"`{key}`" not in page] == []


def test_the_example_shows_a_fact_and_recall_reaching_the_model():
    need_dsh()

    shown = subprocess.check_output([sys.executable, ROOT / "examples/dsh_agent.py"], text=True)

    assert "Prefers short answers." in shown
    assert "moved to port 6543" in shown
