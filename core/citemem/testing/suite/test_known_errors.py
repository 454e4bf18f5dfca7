"""A tool that fails with an error seen before brings what fixed it."""

import pytest

from citemem.testing import Outside

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.mark.needs("recall", "provenance")
def test_a_known_error_brings_its_fix_once_and_a_new_one_nothing(host):
    host.say("Run it.", Outside(ERROR, failed=True), "Fixed by installing pyyaml.", session="old")
    script = [Outside(text, failed=True) for text in (ERROR.replace("yaml", "toml"), ERROR, ERROR)]

    _, new, known, again = host.say("Go.", *script, session="a")

    assert "<memory-recall>" not in new.text
    assert "pyyaml" in known.text.partition("<memory-recall>")[2]
    assert again.text.count("<memory-recall>") == 1
    assert "grows" in host.cannot or again.text.startswith(known.text)
