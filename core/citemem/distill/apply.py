"""Checking each proposal against what was said, and applying it to current data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from citemem import limits
from citemem.distill import drafting
from citemem.distill.reply import Proposal
from citemem.entries import citations, consent, provenance, revisions, siblings
from citemem.entries.exposure import Exposure, in_session
from citemem.entries.language.assent import is_courtesy
from citemem.entries.language.restating import names
from citemem.entries.language.speech import only_asks
from citemem.entries.provenance import Claim, Verdict
from citemem.entries.quotes import Excerpt, find_quote
from citemem.errors import InvalidInput
from citemem.hiding import linking
from citemem.model import validation
from citemem.model.entry import HEADINGS, Entry
from citemem.model.ids import digest, entry_key
from citemem.model.json_object import Json
from citemem.model.kinds import EntryKind
from citemem.model.message import Message
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.text.measure import canonical
from citemem.text.secrets import redact
from citemem.text.sentences import covering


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
        if not proposal.quote:
            raise Refused("it has no quote")
        users_first = sorted(
            self.messages, key=lambda message: (message.role != "user", -message.seq)
        )
        if not (quote := next(find_quote(proposal.quote, users_first), None)):
            raise Refused("the quote is not in the messages")
        if proposal.action == "add" and not proposal.summary:  # the words can stand for themselves
            proposal = proposal._replace(summary=quote.text)
        action, targets = proposal.action, self._targets(proposal)
        try:
            if action == "add" and not targets:
                entry = self._add(proposal, quote)
            else:
                entry = self._change(targets, proposal, quote)
        except InvalidInput:
            raise Refused("its text is blank, too long or not fit for its kind") from None
        self._changed[entry.id] = entry
        action = "update" if action == "add" and entry.rev > 1 else action
        return {"action": action, "kind": entry.kind, "id": entry.id, "rev": entry.rev}

    @cached_property
    def _seen(self) -> Exposure:
        """The window and what came before, where a planted instruction may have come in."""
        first, last = self.messages[0], self.messages[-1]
        stretch = first.seq, last.seq
        seen = in_session(self.reader, self.store.settings, first.session, stretch=stretch)
        return replace(seen, from_memory=self.shown)

    def _judge(self, claim: Claim, quote: Excerpt) -> Verdict:
        verdict = provenance.judge(claim, self._seen)
        if not verdict.basis.confirmed and is_courtesy(quote.text):
            raise Refused("the quote is too slight to be evidence")
        text = quote.message.text
        asks = all(only_asks(text[slice(*span)]) for span in covering(text, quote.span))
        if asks and verdict.basis.standing == "unconfirmed":
            raise Refused("the quote is only a question or a passing request")
        return verdict

    def _targets(self, proposal: Proposal) -> list[Entry]:
        if proposal.action == "add":
            return self._with_heading(proposal.summary)[:1]
        ids = proposal.ids or [proposal.name]
        if (len(ids) > 1) != (proposal.action == "merge"):
            raise Refused("a merge needs two or more ids, and other changes need one")
        return [self._current(id) for id in ids]

    def _with_heading(self, heading: str) -> list[Entry]:
        known = [*filter(None, self._changed.values()), *self.shown]
        twins = dict.fromkeys(e.id for e in known if canonical(e.heading) == canonical(heading))
        return [self._current(id) for id in twins]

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

    def _add(self, proposal: Proposal, quote: Excerpt) -> Entry:
        kind: EntryKind = "lesson" if proposal.type == "lesson" else "note"
        if kind not in self.store.settings.kinds:
            raise Refused(f"{kind}s are switched off")
        fields = drafting.new_fields(kind, proposal, quote)
        # What the user asked or pasted is no finding of the agent's.
        is_finding = fields.get("type") == "project" and quote.message.role != "user"
        own_work = kind == "lesson" or is_finding
        verdict = self._judge(Claim(kind, fields, proposal.quote, own_work), quote)
        if verdict.basis.standing == "unconfirmed" and quote.message.role != "user":
            raise Refused("a preference or instruction needs a quote from the user")
        verdict = drafting.with_expiry(verdict, proposal, quote, self.store.settings.timezone)
        if verdict.basis.standing == "verbatim":
            twins = [e for e in self._with_heading(verdict.fields[HEADINGS[kind]]) if e.confirmed]
            if twin := siblings.with_claim(verdict.basis.wording, twins):
                return self._restate(twin, verdict)
        # A lesson holds its project's names and paths, so it stays there.
        project = None if fields.get("type") == "user" else self.store.scope.project
        return self._create(kind, project, proposal.name, verdict)

    def _create(self, kind: EntryKind, project: str | None, name: str, verdict: Verdict) -> Entry:
        if kind == "lesson":
            id = revisions.next_lesson_id(self.reader, self.changes)
        else:
            heading, name = verdict.fields["description"], _slug(name)
            fits = names(name, heading, clean=self._seen.is_clean(name))
            if not name or (verdict.basis.confirmed and not fits):
                name = f"note-{digest(heading, size=3)}"
            id = self._unused_name(name)
        fields = {**verdict.fields, "kind": kind, "id": id, "project": project}
        return revisions.create(self.reader, self.changes, verdict.basis, **fields)

    def _change(self, targets: list[Entry], proposal: Proposal, quote: Excerpt) -> Entry:
        old, *absorbed = sorted(targets, key=lambda entry: not entry.confirmed)
        contradicts = proposal.action == "contradict"
        if any((entry.kind, entry.project) != (old.kind, old.project) for entry in absorbed):
            raise Refused("only entries of one kind and one scope can be merged")
        if any(entry.expires != old.expires for entry in absorbed):
            raise Refused("entries that expire at different times cannot be merged")
        stale = any(revisions.is_newer(entry, quote.message.at) for entry in targets)
        if contradicts and (stale or not proposal.summary):
            raise Refused("the entry is newer than the message" if stale else "it has no summary")
        if stale:  # an older message may add its evidence, but the words stay the newer claim's
            old, *absorbed = sorted(targets, key=lambda e: (e.confirmed, e.as_of), reverse=True)
            proposal = proposal._replace(summary="", body="", outcome="", expires="")
        own_work = old.kind == "lesson" or old.type == "project"
        fields = drafting.changed_fields(old, absorbed, proposal)
        claim = Claim(old.kind, fields, proposal.quote, own_work, targets)
        verdict = self._judge(claim, quote)
        if not all(consent.may_replace(self._seen, verdict, entry) for entry in targets):
            raise Refused("only the user's words can change a confirmed entry")
        project = self.store.scope.project
        is_shared_lesson = old.kind == "lesson" and old.project != project and not old.confirmed
        if is_shared_lesson and (old.title, old.text) != (fields["title"], fields["text"]):
            return self._create("lesson", project, "", verdict)
        if contradicts:  # an expiry belongs to one claim
            verdict = verdict._replace(fields={**verdict.fields, "expires": None})
        else:
            verdict = drafting.adding_to(old, claim, verdict)
        verdict = drafting.with_expiry(verdict, proposal, quote, self.store.settings.timezone)
        if not absorbed and drafting.changes_nothing(old, verdict):
            return self._restate(old, verdict)
        if stale:
            verdict = verdict._replace(basis=verdict.basis._replace(said=old.as_of))
        return self._revise(old, absorbed, verdict)

    def _restate(self, old: Entry, verdict: Verdict) -> Entry:
        body = verdict.fields["text"]
        added = [] if body in (old.text, old.heading) else [body]
        wording = revisions.joined_wording(old.wording, verdict.basis.wording, *added)
        fields: dict[str, Any] = {"wording": wording}
        if expires := verdict.fields.get("expires"):
            fields["expires"] = expires
        return revisions.restate(self.reader, self.changes, old, verdict.basis, **fields)

    def _revise(self, old: Entry, absorbed: list[Entry], verdict: Verdict) -> Entry:
        if provenance.would_confirm_name(verdict, old):
            verdict = verdict._replace(fields={"type": old.type, **verdict.fields})
            entry, absorbed = self._create("note", old.project, "", verdict), [old, *absorbed]
        else:
            fields = dict(verdict.fields)
            # Only what was confirmed already may be carried into a confirmed entry.
            kept = [e for e in (old, *absorbed) if e.confirmed or not verdict.basis.confirmed]
            fields["tags"] = validation.distinct(tag for entry in kept for tag in entry.tags)
            fields["metadata"] = {k: v for e in (*absorbed, old) for k, v in e.metadata.items()}
            fields["citations"] = citations.merged(*(entry.citations for entry in absorbed))
            entry = revisions.revise(self.reader, self.changes, old, verdict.basis, **fields)
        for each in absorbed:
            revisions.end(self.changes, each, "merged", into=entry.id)
            self._changed[each.id] = None
        return entry

    @cached_property
    def _used_keys(self) -> set[str]:
        return linking.used_keys(self.reader)

    def _unused_name(self, name: str) -> str:
        """An id is never used twice, and must not look like one of another kind."""
        if re.fullmatch(r"memory(-\d+)?|[0-9a-f]{8}", name):
            name = f"note-{name}"
        projects, number, id = {None, self.store.scope.project}, 1, name
        while (
            id in self._changed
            or self.reader.entry(id)
            or any(entry_key("note", id, project) in self._used_keys for project in projects)
        ):
            number += 1
            id = f"{name}-{number}"
        return id


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", redact(text[: limits.HEADING_CHARS]).lower())
    return "-".join(words[:6])[:48].strip("-")
