import sys
import tempfile

import pytest


@pytest.fixture
def drafts(tmp_path, monkeypatch):
    (folder := tmp_path / "my drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return lambda: list(folder.iterdir())


@pytest.fixture
def editor(tmp_path, monkeypatch, drafts):
    """Makes $EDITOR a script that changes `text`."""

    def use(script):
        (path := tmp_path / "editor.py").write_text(
            "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\nstatus = 0\n"
            f"text = path.read_text('utf-8')\n{script}\n"
            "path.write_bytes(text.encode())\nsys.exit(status)\n"
        )
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{path}"')

    return use


def test_an_edit_makes_a_revision_and_leaves_no_draft(citemem, memory, editor, drafts):
    memory.record("Pin it", "Note: sort.\n\ntitle: not a label", ["ci"])
    editor(
        r"text = '\ufeff' + text.replace('keywords: ci', 'Keywords: ci, Locale')"
        r".replace('sort', 'uniq').replace('\n', '\r\n')"
    )

    assert citemem("edit", "memory-1").status == 0

    lesson = memory.get("memory-1")
    assert (lesson.title, lesson.keywords, lesson.rev) == ("Pin it", ["ci", "locale"], 2)
    assert (lesson.text, drafts()) == ("Note: uniq.\n\ntitle: not a label", [])


def test_an_untouched_draft_changes_nothing(citemem, memory, editor, drafts):
    fact = memory.save("Keeps bees.", tags=["a, b"])
    editor("")

    assert "Nothing was changed" in citemem("edit", fact.id).err
    assert (memory.get(fact.id), drafts()) == (fact, [])


def test_a_stale_edit_is_refused_and_can_be_resumed(citemem, memory, editor, drafts):
    id = memory.save("Drinks tea.").id
    editor(
        f"import citemem; citemem.Memory().update({id!r}, text='Drinks coffee.')\n"
        "text = text.replace('tea', 'green tea')"
    )

    refused = citemem("edit", id)

    [draft] = drafts()
    assert refused.status == 1 and f"--resume {draft}" in refused.err
    assert memory.get(id).text == "Drinks coffee."
    editor("")
    assert citemem("edit", id, "--resume", draft).status == 0
    assert (memory.get(id).text, drafts()) == ("Drinks green tea.", [])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("text = text.replace('unknown', 'great')", "outcome"),
        ("text = text.replace('outcome', 'outcom')", "'outcom: unknown'"),
        ("status = 1", "status 1"),
    ],
)
def test_a_failed_edit_keeps_what_was_typed(citemem, memory, editor, drafts, script, cause):
    lesson = memory.record("Pin it", "Body.", ["ci"])
    editor(f"text += 'An hour of typing.'\n{script}")

    result = citemem("edit", lesson.id)

    assert result.status == 1 and cause in result.err
    assert "An hour of typing." in drafts()[0].read_text()
    assert memory.get(lesson.id) == lesson


def test_an_expiry_and_metadata_are_added_kept_and_cleared(citemem, memory, editor):
    fact = memory.save("Hold deliveries.")
    editor(r"""text = 'expires: 2031-03-05\nmetadata: {"n": 1}\n' + text""")
    assert citemem("edit", fact.id).status == 0
    editor("text = text.replace('Hold', 'Keep')")
    assert citemem("edit", fact.id).status == 0
    edited = memory.get(fact.id)
    assert (str(edited.expires.date()), edited.metadata) == ("2031-03-05", {"n": 1})
    editor("text = text.replace('}', '')")
    assert "metadata must be JSON" in citemem("edit", fact.id).err
    editor("import re; text = re.sub('(expires|metadata):.*', r'\\1:', text)")
    assert citemem("edit", fact.id).status == 0
    assert (memory.get(fact.id).expires, memory.get(fact.id).metadata) == (None, {})
