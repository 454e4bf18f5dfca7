"""Finding which project holds an entry, since notes of two projects can share a name."""

from citemem.entries.forgetting import forgotten
from citemem.errors import InvalidInput
from citemem.protocols.store import Reader


def project_holding(reader: Reader, id: str) -> str | None:
    """The project of the note with this name, current or forgotten; else the reader's own."""
    own = reader.scope.project
    known = [*reader.entries(["note"]), *forgotten(reader, id)]
    projects = {entry.project for entry in known if entry.kind == "note" and entry.id == id}
    if own in projects or not projects:
        return own
    if len(projects) > 1:
        names = ", ".join(sorted(project or "the user" for project in projects))
        raise InvalidInput(f"{id} names a note of each of: {names}. Choose a project.")
    return projects.pop()
