"""A model saving a fact: it is the user's word only if nothing else could have dictated it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from citemem.entries import quotes, revisions
from citemem.entries.revisions import Basis
from citemem.errors import InvalidInput
from citemem.model.fields import checked_fields
from citemem.model.message import Message, Role
from citemem.protocols.store import Changes, Reader
from citemem.render.hits import entry_line
from citemem.scoped_store import ScopedStore
from citemem.search import run as search
from citemem.search.run import query_for
from citemem.text.secrets import redact
from citemem.transcripts.normalize import has_attachment
from citemem.transcripts.turns import current_turn, leading_up_to

_ADVICE = (
    "If the user said it, save it again in their terms, with `quote` set to their exact words."
)


class _Saving(NamedTuple):
    claim: str
    quote: str
    session: str | None
    unlogged: Sequence[Message]
    """Messages that are in no transcript: none is kept, or it is failing."""
    recalled: list[str]
    """Tool output and unconfirmed entries like the claim, which memory may have shown the model."""


def save(
    store: ScopedStore, given: dict[str, Any], session: str | None, unlogged: Sequence[Message]
) -> str:
    if "content" not in given:
        raise InvalidInput("Missing: content.")
    fields = checked_fields("fact", text=given["content"], tags=given.get("tags", []))
    claim = " ".join([fields["text"], *fields["tags"]])
    recalled = [
        hit.text if hit.kind == "message" else f"{hit.heading}\n{hit.text}"
        for hit in search.search(store, query_for(store, claim, 10))
        if (hit.role == "tool" if hit.kind == "message" else not hit.confirmed)
    ]
    saving = _Saving(claim, redact(given.get("quote", "")), session, unlogged, recalled)

    def job(reader: Reader, changes: Changes) -> str:
        old = revisions.find(store, reader, given["id"]) if "id" in given else None
        doubted = any(not fact.confirmed for fact in reader.restated(fields["text"]))
        basis, doubt = _basis(reader, saving, doubted)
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
            return f"{left_out}: {entry_line(fact)}\n{doubt} {_ADVICE}"
        cited = "" if fact.citations or not store.settings.keeps_transcripts else " (uncited)"
        return f"{'Saved' if fact.rev == 1 else 'Updated'}{cited}: {entry_line(fact)}"

    return store.write(job)


def has_role(reader: Reader, session: str | None, unlogged: Sequence[Message], role: Role) -> bool:
    return any(m.role == role for m in unlogged) or bool(session and reader.last(session, role))


def _basis(reader: Reader, saving: _Saving, doubted: bool) -> tuple[Basis, str]:
    """What the fact rests on, and why, if that is not the user's word."""
    claim, quote, session, unlogged, recalled = saving
    turn = current_turn(reader, session)
    logged = leading_up_to(reader, turn[-1]) if turn else []
    latest = next((message for message in reversed(unlogged) if message.role == "user"), None)
    if turn and latest and latest.text != turn[0].text:  # the transcript is behind
        turn = []
    around = [*unlogged, *logged]
    if not around:  # the host does not show us the conversation
        return Basis(confirmed=not doubted), "It was saved before as unconfirmed." * doubted
    said = [message for message in reversed(around) if message.role == "user"]
    found = None if quotes.too_slight(quote) else quotes.find_quote(quote, said)
    borrowed = quotes.borrows(claim, [message.text for message in said], recalled)
    if found and not borrowed and quotes.is_users_word(claim, found, around, []):
        if not found.message.seq:
            return Basis(turn), ""
        earlier = turn and found.message.turn != turn[0].turn
        return Basis([found.message], found.span, asked_in=turn if earlier else ()), ""
    if borrowed:
        why = "Its wording comes from tool output, not from the user."
    elif not has_role(reader, session, unlogged, "user"):
        why = "No user speaks in this session."
    elif has_role(reader, session, unlogged, "tool") or any(map(has_attachment, said)):
        why = "This session holds tool output or a file, and no quote from the user backs it."
    elif doubted:
        why = "It was saved before as unconfirmed, and no quote from the user backs it."
    else:
        return Basis(turn), ""
    return Basis(turn, confirmed=False), why
