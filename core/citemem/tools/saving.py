"""A model saving a fact: it is the user's word only if nothing else could have dictated it."""

from collections.abc import Sequence
from typing import Any

from citemem import entries, evidence, forms, transcript
from citemem.entries import Basis
from citemem.errors import InvalidInput
from citemem.lines import entry_line
from citemem.model import Message, Role
from citemem.redact import redact
from citemem.stores.protocol import Changes, Reader
from citemem.view import View

_ROLES: tuple[Role, Role] = ("user", "tool")
_QUOTED_WITHIN = 400
"""How many messages back a quote is looked for."""


def save(
    view: View, given: dict[str, Any], session: str | None, unlogged: Sequence[Message]
) -> str:
    """`unlogged` holds messages that are in no transcript: none is kept, or it is failing."""
    if "content" not in given:
        raise InvalidInput("Missing: content.")
    fields = forms.checked("fact", text=given["content"], tags=given.get("tags", []))
    quote = redact(given.get("quote", ""))

    def job(reader: Reader, changes: Changes) -> str:
        basis, doubt = _basis(
            reader, session, unlogged, " ".join([fields["text"], *fields["tags"]]), quote
        )
        if "id" not in given:
            fact = entries.save(view, reader, changes, fields, basis, given.get("scope", "user"))
        elif (old := entries.find(view, reader, given["id"])).kind != "fact":
            raise InvalidInput(f"{old.id} is a {old.kind}, and save replaces only facts.")
        elif doubt and old.confirmed:
            raise InvalidInput(f"{old.id} was not replaced. {doubt}")
        else:
            changed = fields if "tags" in given else {"text": fields["text"]}
            fact = entries.revise(reader, changes, old, basis, **changed)
        if not fact.confirmed:
            return (
                f"Saved as unconfirmed, and left out of your profile: {entry_line(fact)}\n{doubt}"
            )
        cited = "" if fact.citations or not view.settings.keeps_transcripts else " (uncited)"
        return f"{'Saved' if fact.rev == 1 else 'Updated'}{cited}: {entry_line(fact)}"

    return view.write(job)


def _basis(
    reader: Reader, session: str | None, unlogged: Sequence[Message], claim: str, quote: str
) -> tuple[Basis, str]:
    """What the fact rests on, and if that is not the user's word, what to tell the model."""
    turn, logged = transcript.current_turn(reader, session), []
    if not turn and not unlogged:
        return Basis(), ""
    heard, outside = (
        any(m.role == role for m in unlogged) or bool(session and reader.last(session, role))
        for role in _ROLES
    )
    if turn and quote:
        logged = [
            message
            for message in reader.messages(turn[0].session, turn[-1].seq - _QUOTED_WITHIN)
            if reader.scope.sees(message.project)
            and (not message.hidden or message.turn == turn[0].turn)
        ]
    latest = next((message for message in reversed(unlogged) if message.role == "user"), None)
    if turn and latest and latest.text != turn[0].text:  # the transcript is behind
        turn = []
    said = [message for message in reversed([*unlogged, *logged]) if message.role == "user"]
    found = None if evidence.too_slight(quote) else evidence.find_quote(quote, said)
    if found and not evidence.borrows_from_tools(claim, found, [*logged, *unlogged]):
        return Basis([found.message], found.span) if found.message.seq else Basis(turn), ""
    if heard and not outside:
        return Basis(turn), ""
    if found:
        why = "The fact's wording comes from tool output, not from the quote."
    elif quote:
        why = "The quote is too slight, or is not in the user's messages."
    else:
        why = "This session holds tool output." if heard else "No user speaks in this session."
    advice = "If the user said it, save it again with `quote` set to their exact words."
    return Basis(turn, confirmed=False), f"{why} {advice}"
