import json
import sys

import pytest

from citemem.errors import Error, InvalidInput
from citemem_dsh import install, uninstall
from citemem_dsh.install.profile import Profile
from tests.dsh.harness import need_dsh
from tests.dsh.older_plugins import FACTS, LESSONS, NOTES, add_older_plugin


@pytest.fixture
def profile(tmp_path):
    need_dsh()
    profile = Profile(tmp_path / "my home", "sdk")
    profile.rows()
    return profile


def files(profile):
    found = (path for path in profile.home.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found}


def row(profile, id):
    return next((row for row in profile.rows() if row["id"] == id), None)


def agree(question):
    return True


def test_install_needs_no_package_manager_and_can_be_repeated(tmp_path):
    need_dsh()
    profile = Profile(tmp_path, "headless")

    report = install("headless", home=tmp_path)
    first = files(profile)
    install("headless", home=tmp_path)

    assert row(profile, "citemem")["name"] == "citemem-dsh"
    assert files(profile) == first
    assert "spends tokens" in str(report)
    record = profile.folder / "node_modules/citemem-dsh/installed.json"
    assert json.loads(record.read_text())["python"] == sys.executable


@pytest.mark.parametrize(
    "patches",
    [
        None,
        "# Mine\n- id: timer  # why\n  disabled: !!js process.platform === 'win32'\n",
        "- id: dsh-memory\n  config:\n    maxBytes: 900\n",
    ],
)
def test_uninstall_leaves_the_profile_as_it_was_and_keeps_the_memories(profile, patches):
    add_older_plugin(profile, FACTS)
    if patches:
        profile.patch_file.write_text(patches)
    (profile.home / "memory.md").write_text("# A lesson {memory-1}\n")
    before = files(profile)

    install("sdk", home=profile.home, confirm=agree)
    install("sdk", home=profile.home)
    assert row(profile, "dsh-memory")["disabled"] is True
    report = uninstall("sdk", home=profile.home)

    assert files(profile) == before
    assert "Switched dsh-memory on again" in str(report)
    assert not uninstall("sdk", home=profile.home).done


def test_an_older_plugin_is_not_switched_off_without_consent(profile):
    add_older_plugin(profile, LESSONS)
    before, asked = files(profile), []

    report = install("sdk", home=profile.home, confirm=asked.append)

    assert not report.done
    assert "dsh-experience-memory would clash" in asked[0]
    assert files(profile) == before


def test_settings_carry_over_and_distillation_stays_off_for_those_who_never_had_it(profile):
    add_older_plugin(profile, FACTS, {"maxBytes": 900, "maxEntries": 40, "colour": "red"})
    add_older_plugin(profile, LESSONS)
    profile.patch_file.write_text(
        "- id: experience-memory\n  config:\n    memoryFile: !!js dshHomePath('lessons.md')\n"
    )

    report = install("sdk", home=profile.home, confirm=agree)

    config = row(profile, "citemem")["config"]
    assert str(config.pop("memoryFile")) == "dshHomePath('lessons.md')"
    assert config == {"maxBytes": 900, "maxEntries": 40, "distill": {"enabled": False}}
    assert profile.patch_file.read_text().count("!!js") == 2
    assert "no such setting: colour" in str(report)
    assert "Distillation is off" in str(report)


def test_the_plugin_that_distilled_keeps_its_model_and_its_tool(profile):
    add_older_plugin(profile, NOTES, {"enabled": True, "distill": {"model": "small"}})

    report = install("sdk", home=profile.home, confirm=agree)

    config = row(profile, "citemem")["config"]
    assert config["distill"] == {"model": "small"}
    assert "memory_read" in config["tools"]
    assert "Distillation is on" in str(report)


def test_a_plugin_that_is_already_off_still_hands_over_its_settings(profile):
    add_older_plugin(profile, NOTES, {"enabled": False, "maxIndexTokens": 300})

    assert install("sdk", home=profile.home).done

    config = row(profile, "citemem")["config"]
    assert config["maxIndexTokens"] == 300
    assert "enabled" not in config


def test_installing_again_keeps_the_users_config_and_can_switch_distillation(profile):
    install("sdk", home=profile.home)
    edited = "\ufeff- id: citemem\r\n  config: {maxBytes: 700}  # small\r\n"
    profile.patch_file.write_bytes(edited.encode())

    install("sdk", home=profile.home, distill=False)

    assert row(profile, "citemem")["config"] == {"maxBytes": 700, "distill": {"enabled": False}}
    assert "# small" in profile.patch_file.read_text()


def test_two_older_stores_are_not_silently_reduced_to_one(profile):
    add_older_plugin(profile, FACTS, {"dir": str(profile.home / "facts")})
    add_older_plugin(profile, ("notes", NOTES[1]))
    before = files(profile)

    with pytest.raises(InvalidInput, match="one store"):
        install("sdk", home=profile.home, confirm=agree)

    assert files(profile) == before


def test_an_older_plugin_added_to_every_profile_is_pointed_out(profile):
    (profile.home / "cordis.patch.yml").write_text("- insert: [{id: mem, name: dsh-memory}]\n")

    with pytest.raises(InvalidInput, match="every profile"):
        install("sdk", home=profile.home, confirm=agree)


@pytest.mark.parametrize(
    ("name", "complaint"), [("wbe", "does not exist"), ("../web", "not a profile"), ("", "not a")]
)
def test_a_wrong_profile_name_is_refused(profile, name, complaint):
    with pytest.raises(Error, match=complaint):
        install(name, home=profile.home)


def test_a_broken_patch_file_is_named_and_left_alone(profile):
    profile.patch_file.write_text("- id: [oops\n")
    before = files(profile)

    with pytest.raises(Error, match=r"cordis\.patch\.yml"):
        install("sdk", home=profile.home)

    assert files(profile) == before
