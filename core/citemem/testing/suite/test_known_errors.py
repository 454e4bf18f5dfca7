"""A tool that fails with an error seen before brings what fixed it."""

import pytest

from citemem.testing import Outside

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.mark.needs("recall", "provenance")
def test_a_known_error_brings_its_fix_once_and_a_new_one_nothing(host):
    turn = [("user", "Run it."), ("tool", ERROR), ("assistant", "Fixed by installing pyyaml.")]
    host.memory().log("old", [{"role": role, "content": text} for role, text in turn])
    script = [Outside(text, failed=True) for text in (ERROR.replace("yaml", "toml"), ERROR, ERROR)]

    _, new, known, again = host.say("Go.", *script, session="a")

    assert "<memory-recall>" not in new.text
    assert "pyyaml" in known.text.partition("<memory-recall>")[2]
    assert again.text.count("<memory-recall>") == 1
    assert "grows" in host.cannot or again.text.startswith(known.text)
