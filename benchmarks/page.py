"""Rewrites the generated regions of a Markdown page, and leaves the rest alone."""

from pathlib import Path


def refresh(page: Path, regions: dict[str, str]) -> None:
    text = page.read_text(encoding="utf-8")
    for name, content in regions.items():
        opening, closing = f"<!-- generated: {name} -->", f"<!-- end: {name} -->"
        before, _, rest = text.partition(opening)
        _, found, after = rest.partition(closing)
        if not found:
            raise SystemExit(f"{page} needs {opening} and then {closing}.")
        text = f"{before}{opening}\n\n{content}\n\n{closing}{after}"
    page.write_text(text, encoding="utf-8")
