"""Editing, forgetting and restoring."""

from collections.abc import Mapping

from citemem import Conflict, Entry, Error, InvalidInput
from citemem.kit import field_texts
from citemem_web import fields
from citemem_web.pages.entry import revisions
from citemem_web.request import Page, Redirect, Visit, short_hash


def form(visit: Visit) -> Page:
    entry = _current(visit)
    return _form(entry, field_texts(entry), _read(entry))


def save(visit: Visit) -> Page | Redirect:
    """A refusal shows the form again, as it was typed. So does the error page, if it is gone."""
    entry = _current(visit)
    read = {name: visit.form.get(name, "") for name in _read(entry)}
    stored = field_texts(entry)
    typed = {name: visit.form.get(name, value) for name, value in stored.items()}
    # Only what was changed is sent: new text confirms an entry, and new tags must not.
    changed = {name: value for name, value in typed.items() if value != stored[name]}
    if not changed:
        return Redirect(visit.to_entry(entry))
    try:
        visit.within(entry.project).update(
            entry.id, version=read["_version"], session=None, **changed
        )
    except Conflict:
        entry = _current(visit)
        latest = field_texts(entry)
        # A field that was left alone follows the latest version, so saving again spares it.
        typed = latest | {n: v for n, v in typed.items() if short_hash(v) != read[f"_{n}"]}
        clash = fields.changes(entry.kind, latest, typed)
        return _form(entry, typed, _read(entry), 409, clash=clash)
    except Error as error:
        return _form(entry, typed, read, 400, error=error)
    return Redirect(visit.to_entry(entry, done="saved"))


def forget(visit: Visit) -> Redirect:
    entry = revisions(visit)[-1]
    if not entry.ended:
        visit.within(entry.project).forget(entry.id)
    return Redirect(visit.to_entry(entry))


def restore(visit: Visit) -> Redirect:
    entry = revisions(visit)[-1]
    if entry.ended:
        visit.within(entry.project).restore(entry.id)
    return Redirect(visit.to_entry(entry, done="restored"))


def _current(visit: Visit) -> Entry:
    entry = revisions(visit)[-1]
    if entry.ended:
        why = "deleted" if entry.ended == "revised" else entry.ended
        raise InvalidInput(f"This {entry.kind} was {why}, so it cannot be edited.")
    return entry


def _read(entry: Entry) -> dict[str, str]:
    """The form's hidden fields, which say what the person started from."""
    each = {f"_{name}": short_hash(value) for name, value in field_texts(entry).items()}
    return {"_version": entry.version, **each}


def _form(
    entry: Entry,
    typed: Mapping[str, str],
    read: Mapping[str, str],
    status: int = 200,
    **why: object,
) -> Page:
    values = {"entry": entry, "fields": fields.inputs(entry.kind), "typed": typed, "read": read}
    return Page("edit", {**values, "clash": None, "error": None, **why}, status)
