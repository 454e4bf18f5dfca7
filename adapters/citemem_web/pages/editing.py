"""Editing an entry, and publishing a copy of it."""

from collections.abc import Mapping

from citemem import Conflict, Entry, Error
from citemem.kit import digest
from citemem_web import fields
from citemem_web.pages.entry import current
from citemem_web.request import Page, Redirect, Visit


def form(visit: Visit) -> Page | Redirect:
    """The URL says what the person started from: Back loads the page anew, with what they typed."""
    entry = current(visit)
    read = _read(visit, entry)
    if "_version" not in visit.query:
        return Redirect(visit.to_entry(entry, "edit", **read))
    return _form(entry, _texts(visit, entry), {name: visit.query.get(name, "") for name in read})


def save(visit: Visit) -> Page | Redirect:
    """A refusal shows the form again, as it was typed. So does the error page, if it is gone."""
    entry = current(visit)
    done = Redirect(visit.to_entry(entry, done="saved"))
    sent = digest(*(part for pair in visit.form.items() for part in pair))
    if visit.site.saved.get(sent) == entry.version:  # a second click
        return done
    read = {name: visit.form.get(name, "") for name in _read(visit, entry)}
    stored = _texts(visit, entry)
    # A field that was left alone follows the latest version, so that saving spares it.
    typed = stored | {
        name: value
        for name, value in visit.form.items()
        if name in stored and digest(value) != read[f"_{name}"]
    }
    if not (edits := fields.edits(entry, typed, visit.memory.settings.timezone)):
        return Redirect(visit.to_entry(entry))
    try:
        memory = visit.within(entry.project)
        saved = memory.update(entry.id, version=read["_version"], session=None, **edits)
    except Conflict:
        clash = fields.changes(entry.kind, stored, typed)
        return _form(entry, typed, _read(visit, entry), 409, clash=clash)
    except Error as error:
        return _form(entry, typed, read, 400, error=error)
    visit.site.saved.keep(saved.version, sent)
    return done


def publishing(visit: Visit) -> Page:
    entry = current(visit)
    return _form(entry, _texts(visit, entry), {}, template="publish")


def publish(visit: Visit) -> Page | Redirect:
    """A new text is all that the core takes as leave to publish the user's own words."""
    entry, space = current(visit), visit.form.get("_to", "")
    typed = {name: visit.form.get(name, value) for name, value in _texts(visit, entry).items()}
    edits = fields.edits(entry, typed, visit.memory.settings.timezone)
    if "description" in edits and not typed["text"]:  # a note of one line
        edits["text"] = edits["description"]
    if "text" in edits:  # The core would make up a new heading, but the person has seen this one.
        edits |= {name: typed[name] for name in typed.keys() & {"title", "description"}}
    try:
        copy = visit.within(entry.project).publish(entry.id, to=space, **edits)
    except Error as error:
        return _form(entry, typed, {}, 400, template="publish", error=error)
    return Redirect(visit.link("entry", id=copy.id, done="published"))


def _texts(visit: Visit, entry: Entry) -> dict[str, str]:
    return fields.texts(entry, visit.memory.settings.timezone)


def _read(visit: Visit, entry: Entry) -> dict[str, str]:
    """The form's hidden fields, which say what the person started from."""
    each = {f"_{name}": digest(value) for name, value in _texts(visit, entry).items()}
    return {"_version": entry.version, **each}


def _form(
    entry: Entry,
    typed: Mapping[str, str],
    read: Mapping[str, str],
    status: int = 200,
    template: str = "edit",
    **why: object,
) -> Page:
    values = {"entry": entry, "fields": fields.inputs(entry.kind), "typed": typed, "read": read}
    return Page(template, {**values, "clash": None, "error": None, **why}, status)
