"""The `memory` tool's `save`."""

from collections.abc import Sequence
from typing import Any

from citemem.entries import provenance, revisions
from citemem.errors import InvalidInput
from citemem.model.fields import checked_fields
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.render.hits import entry_line
from citemem.scoped_store import ScopedStore
from citemem.search.run import query_for, search
from citemem.text.secrets import redact

_ADVICE = (
    "If the user said it, save it again in their terms, with `quote` set to their exact words."
)


def save(
    store: ScopedStore, given: dict[str, Any], session: str | None, unlogged: Sequence[Message]
) -> str:
    if "content" not in given:
        raise InvalidInput("Missing: content.")
    fields = checked_fields("fact", text=given["content"], tags=given.get("tags", []))
    claim = " ".join([fields["text"], *fields["tags"]])
    recalled = [
        hit.text if hit.kind == "message" else f"{hit.heading}\n{hit.text}"
        for hit in search(store, query_for(store, claim, 10))
        if (hit.role == "tool" if hit.kind == "message" else not hit.confirmed)
    ]
    saving = provenance.Saving(claim, redact(given.get("quote", "")), session, unlogged, recalled)

    def job(reader: Reader, changes: Changes) -> str:
        old = revisions.find(store, reader, given["id"]) if "id" in given else None
        doubted = any(not fact.confirmed for fact in reader.restated(fields["text"]))
        basis, doubt = provenance.of_fact(reader, saving, doubted)
        if old is None:
            fact = revisions.save(store, reader, changes, fields, basis, given.get("scope", "user"))
        elif old.kind != "fact":
            raise InvalidInput(f"{old.id} is a {old.kind}, and save replaces only facts.")
        elif doubt and old.confirmed:
            raise InvalidInput(f"{old.id} was not replaced. {doubt} {_ADVICE}")
        else:
            keeps_tags = "tags" not in given and old.confirmed
            changed = {"text": fields["text"]} if keeps_tags else fields
            fact = revisions.revise(reader, changes, old, basis, **changed)
        if not fact.confirmed:
            left_out = "Saved as unconfirmed, and left out of your profile"
            return f"{left_out}: {entry_line(fact, store.settings.timezone)}\n{doubt} {_ADVICE}"
        cited = "" if fact.citations or not store.settings.keeps_transcripts else " (uncited)"
        line = entry_line(fact, store.settings.timezone)
        return f"{'Saved' if fact.rev == 1 else 'Updated'}{cited}: {line}"

    return store.write(job)
