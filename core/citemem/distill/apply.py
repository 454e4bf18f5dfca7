"""Checking each proposal against what was said, and applying it to current data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from citemem import limits
from citemem.distill.reply import Proposal
from citemem.entries import citations, provenance, quotes, revisions
from citemem.entries.revisions import Basis
from citemem.errors import InvalidInput
from citemem.model import validation
from citemem.model.entry import Entry
from citemem.model.fields import checked_fields
from citemem.model.ids import entry_key
from citemem.model.json_object import Json
from citemem.model.kinds import NOTE_TYPES, OUTCOMES
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.text.markdown import fenced, trimmed
from citemem.text.measure import canonical
from citemem.text.secrets import redact
from citemem.transcripts.turns import leading_up_to


class Refused(Exception):
    """The reason holds nothing that the model wrote, so erasure can leave it in the log."""


@dataclass
class Applying:
    store: ScopedStore
    reader: Reader
    changes: Changes
    messages: Sequence[Message]
    """The window's messages that have been neither forgotten nor erased since it was sent."""
    shown: Sequence[Entry]
    """The entries as the model saw them."""
    _changed: dict[str, Entry | None] = field(default_factory=dict)
    """What this pass has changed so far, by id, which the reader does not see."""

    def apply(self, proposal: Proposal) -> Json:
        """Returns what changed, or raises `Refused` having changed nothing."""
        if proposal.action not in ("add", "update", "contradict", "merge"):
            raise Refused("the action is not add, update, contradict or merge")
        found = self._evidence(proposal)
        if proposal.action == "add" and not proposal.summary:  # the words can stand for themselves
            proposal = proposal._replace(summary=found.message.text[slice(*found.span)])
        action, targets = proposal.action, self._targets(proposal)
        # What an unconfirmed entry says stays in it, unless it is contradicted.
        doubted = [f"{e.heading}\n{e.text}" for e in targets if not e.confirmed]
        claims = [f"{proposal.summary}\n{proposal.body}"]
        if action != "contradict":
            claims += doubted
        own_word = all(provenance.is_users_word(c, found, self._around, doubted) for c in claims)
        basis = Basis([found.message], found.span, own_word)
        try:
            if action == "add" and not targets:
                entry = self._add(proposal, basis)
            else:
                action = "update" if action == "add" else action
                entry = self._change(action, targets, proposal, basis)
        except InvalidInput:
            raise Refused("its text is blank, too long or not fit for its kind") from None
        self._changed[entry.id] = entry
        return {"action": action, "kind": entry.kind, "id": entry.id, "rev": entry.rev}

    @cached_property
    def _around(self) -> list[Message]:
        """The window and what came before, where a planted instruction may have come in."""
        return [*leading_up_to(self.reader, self.messages[0])[:-1], *self.messages]

    def _evidence(self, proposal: Proposal) -> quotes.Found:
        if not proposal.quote:
            raise Refused("it has no quote")
        if provenance.too_slight(proposal.quote):
            raise Refused("the quote is too slight to be evidence")
        # The model is not asked who said it: the message in which the quote is found decides.
        ordered = sorted(self.messages, key=lambda message: (message.role != "user", -message.seq))
        if not (found := quotes.find_quote(proposal.quote, ordered)):
            raise Refused("the quote is not in the messages")
        return found

    def _targets(self, proposal: Proposal) -> list[Entry]:
        if proposal.action == "add":
            same = canonical(proposal.summary)
            known = [*filter(None, self._changed.values()), *self.shown]
            twins = [entry.id for entry in known if canonical(entry.heading) == same]
            return [self._current(id) for id in twins[:1]]
        ids = proposal.ids or [proposal.name]
        if (len(ids) > 1) != (proposal.action == "merge"):
            raise Refused("a merge needs two or more ids, and other changes need one")
        return [self._current(id) for id in ids]

    def _current(self, id: str) -> Entry:
        seen = next((entry for entry in self.shown if entry.id == id), None)
        if id in self._changed:
            entry = self._changed[id]
        elif seen:
            entry = seen if self.reader.entry(id) == seen else None
        else:
            raise Refused("it names an entry that the model was not shown")
        if entry is None:
            raise Refused("the entry was changed or forgotten meanwhile")
        return entry

    def _add(self, proposal: Proposal, basis: Basis) -> Entry:
        kind = "lesson" if proposal.type == "lesson" else "note"
        if kind not in self.store.settings.kinds:
            raise Refused(f"{kind}s are switched off")
        by_user, body = basis.messages[0].role == "user", proposal.body or proposal.summary
        if kind == "lesson":
            fields = checked_fields(
                kind,
                title=proposal.summary,
                text=_without_top_headings(body),
                keywords=proposal.keywords[:20] or revisions.keywords_of(proposal.summary),
                outcome=proposal.outcome if proposal.outcome in OUTCOMES else "unknown",
            )
            fields["id"] = revisions.next_lesson_id(self.reader, self.changes)
        else:
            type = proposal.type if proposal.type in NOTE_TYPES else "project"
            if type != "project" and not by_user:
                raise Refused("a preference or instruction needs a quote from the user")
            fields = checked_fields(kind, description=proposal.summary, text=body, type=type)
            fields["project"] = None if type == "user" else self.store.scope.project
            fields["id"] = self._unused_name(
                _slug(proposal.name) or _slug(proposal.summary) or "note"
            )
        return revisions.create(self.reader, self.changes, basis, kind=kind, **fields)

    def _change(self, action: str, targets: list[Entry], proposal: Proposal, basis: Basis) -> Entry:
        old, *absorbed = targets
        if not basis.confirmed and any(entry.confirmed for entry in targets):
            raise Refused("only the user's words can change a confirmed entry")
        if any((entry.kind, entry.project) != (old.kind, old.project) for entry in absorbed):
            raise Refused("only entries of one kind and one scope can be merged")
        newest = max(entry.as_of for entry in targets)
        stale = basis.messages[0].at < newest
        if action == "contradict" and (stale or not proposal.summary):
            raise Refused("the entry is newer than the message" if stale else "it has no summary")
        # An older message may add its evidence, but the words stay those of the newer claim.
        if stale and absorbed:
            old, *absorbed = sorted(targets, key=lambda entry: entry.as_of, reverse=True)
        fields: dict[str, Any] = {"said": newest} if stale else _rewritten(old, absorbed, proposal)
        if stale and not old.confirmed:
            basis = basis._replace(confirmed=False)
        if absorbed:
            fields["citations"] = citations.merged(*(entry.citations for entry in absorbed))
            for labels in ("tags", "keywords"):
                fields[labels] = validation.distinct(w for e in targets for w in getattr(e, labels))
        for entry in absorbed:
            revisions.end(self.changes, entry, "merged", into=old.id)
            self._changed[entry.id] = None
        return revisions.revise(self.reader, self.changes, old, basis, **fields)

    def _unused_name(self, name: str) -> str:
        """An id is never used twice, and must not look like one of another kind."""
        if re.fullmatch(r"memory(-\d+)?|[0-9a-f]{8}", name):
            name = f"note-{name}"
        projects, number, id = {None, self.store.scope.project}, 1, name
        while (
            id in self._changed
            or self.reader.entry(id)
            or any(self.reader.ties(entry_key("note", id, project)) for project in projects)
        ):
            number += 1
            id = f"{name}-{number}"
        return id


def _rewritten(old: Entry, absorbed: list[Entry], proposal: Proposal) -> dict[str, Any]:
    summary = proposal.summary or old.heading
    if old.kind == "fact":
        return checked_fields("fact", text=summary)
    # Only a contradiction takes detail away.
    earlier = [] if proposal.action == "contradict" else [old, *absorbed]
    parts = dict.fromkeys([*(e.text for e in earlier if e.text != e.heading), proposal.body])
    kept = [part for part in parts if part and not any(part in p for p in parts if p != part)]
    body = "\n\n".join(kept) or summary
    body = _without_top_headings(body) if old.kind == "lesson" else body
    heading = {"title" if old.kind == "lesson" else "description": summary}
    outcome = (
        {"outcome": proposal.outcome}
        if old.kind == "lesson" and proposal.outcome in OUTCOMES
        else {}
    )
    return checked_fields(old.kind, text=body, **heading, **outcome)


def _without_top_headings(body: str) -> str:
    """Models like level-one headings, which a lesson's body cannot have."""
    return "\n".join(
        f"#{line}" if line.startswith("# ") and not in_fence else line
        for line, in_fence in fenced(trimmed(body).split("\n"))
    )


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", redact(text[: limits.HEADING_CHARS]).lower())
    return "-".join(words[:6])[:48].strip("-")
