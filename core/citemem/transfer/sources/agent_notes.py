"""The Markdown that coding agents read at a session's start. Each section becomes a note.

People write `CLAUDE.md` and its like. An agent writes `MEMORY.md` and the files that it links to,
so those notes count as learned, not as the user's word.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from citemem import clock, limits
from citemem.model.entry import Entry
from citemem.model.ids import digest
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import one_line
from citemem.text.secrets import redact

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
_CREATED = clock.EPOCH + timedelta(milliseconds=1)
"""A merge knows an entry by its name and exact creation time. A section keeps both when edited."""
_INDEX = "MEMORY.md"
_CLIENT_FOLDERS = (".claude", ".codex", ".gemini")
_HEADING = re.compile(r" {0,3}#{1,3}[ \t]+(\S.*)")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_DESCRIPTION = re.compile(r"(?m)^description:[ \t]*(?:[>|]-?)?(.*(?:\n[ \t].*)*)")
_LINK = re.compile(r"\s*[-*] \[[^\]]*\]\(([\w.-]{1,200}\.md)\)")


def recognises(path: Path, *, named: bool) -> bool:
    """In a folder the name must be exact, since `docs/agents.md` is some other page."""
    names = (*_INSTRUCTIONS, _INDEX)
    is_renamed = named and path.name.upper().endswith(tuple(name.upper() for name in names))
    return path.name in names or is_renamed or _is_topic(path)


def _is_topic(path: Path) -> bool:
    folder = path.absolute().parent
    return path.suffix == ".md" and folder.name == "memory" and (folder / _INDEX).is_file()


def directory(path: Path) -> str | None:
    """The folder whose project the file speaks of, or None if it holds for every project."""
    folder = path.absolute().parent
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        return _working_directory(folder.parent)
    if folder.name in _CLIENT_FOLDERS and folder.parent == Path.home():
        return None
    is_in_repository = any((each / ".git").exists() for each in (folder, *folder.parents))
    return str(folder) if is_in_repository else None


def _working_directory(sessions: Path) -> str:
    """Claude Code names this folder after a path in a way that cannot be undone."""
    for path in sorted(sessions.glob("*.jsonl")):
        with suppress(OSError, ValueError, AttributeError), path.open(encoding="utf-8") as file:
            for line in islice(file, 50):
                if isinstance(found := json.loads(line).get("cwd"), str):
                    return found
    return sessions.name


def notes(text: str, path: Path, saved: datetime, project: str | None) -> Iterator[Entry]:
    used_names: set[str] = set()
    by_agent = path.name.upper().endswith(_INDEX.upper()) or _is_topic(path)
    for heading, body in _sections(redact(trimmed(text)), path):
        name = "-".join(re.findall(r"[^\W_]+", heading.lower()))[:60].strip("-") or "section"
        while name in used_names:
            name = f"{name[:50]}-{digest(name, size=2)}"
        used_names.add(name)
        summary = one_line(re.sub(r"(?m)^\s*(?:[-*+]|#+) ", "", body[: limits.HEADING_CHARS]))
        yield Entry(
            kind="note",
            id=name,
            description=_shortened(f"{heading}: {summary}"),
            text=body,
            type="project" if project else "user",
            project=project,
            created=_CREATED,
            updated=saved,
            confirmed=not by_agent,
            learned=by_agent,
        )


def _sections(text: str, path: Path) -> Iterator[tuple[str, str]]:
    if header := _FRONT_MATTER.match(text):
        text = trimmed(text[header.end() :])
        if description := _DESCRIPTION.search(header[1]):  # one topic, which stays whole
            yield path.stem, trimmed(one_line(description[1]).strip("\"' ") + "\n\n" + text)
            return
    sections: list[tuple[str, list[str]]] = [(path.stem, [])]
    for line, is_code in fenced(text.split("\n")):
        if not is_code and (heading := _HEADING.match(line)):
            sections.append((one_line(heading[1].rstrip("# \t")), []))
        elif not ((link := _LINK.match(line)) and _is_topic(path.parent / link[1])):
            sections[-1][1].append(line)
    for title, lines in sections:
        if body := trimmed("\n".join(lines)):
            yield title, body


def _shortened(line: str, most: int = 200) -> str:
    return line if len(line) <= most else line[: most - 1] + "…"
