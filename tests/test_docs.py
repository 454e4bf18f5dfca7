"""The docs' examples run, their links lead somewhere, and their tables match the code."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from citemem import limits
from citemem.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
RUNNER = """
import ast, asyncio, sys
code = compile(sys.stdin.read(), sys.argv[1], "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if running := eval(code, {"__name__": "__main__"}):
    asyncio.run(running)
"""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", RUNNER, page.name],
        input="\n".join(examples(page)),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_every_setting_and_limit_is_documented_with_its_value():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    rows = dict(re.findall(r"^\| `(\w+)` \| ([^|]*) \|", page, re.M))
    values = {field.name: field.default for field in fields(Settings)}
    values |= {name: value for name, value in vars(limits).items() if name.isupper()}
    assert rows.keys() == values.keys()
    for name, value in values.items():
        assert not isinstance(value, int | float) or rows[name].startswith(f"{value:,.0f}"), name
