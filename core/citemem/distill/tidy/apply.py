"""Checking what the model proposes to tidy. It only points: the rules choose which entry stays."""

import re
from dataclasses import dataclass, field, replace

from citemem.distill.apply import Refused
from citemem.distill.reply import Proposal
from citemem.distill.tidy.request import Batch, subject
from citemem.entries import compound, consent, merging, revisions
from citemem.entries.quotes import find_quote
from citemem.errors import InvalidInput
from citemem.hiding import finding
from citemem.index.claims import content_words, is_negated, related
from citemem.model.entry import Entry
from citemem.model.fields import FIELDS, checked_fields
from citemem.model.json_object import Json
from citemem.model.message import Message
from citemem.model.metadata import same_metadata
from citemem.protocols.store import Changes, Reader

_NAME_OR_NUMBER = r"(?<=[\w,] )[A-Z][a-z]\w*|\b\d\w*"
_TRUST = {"unconfirmed": 0, "learned": 1, "verbatim": 2, "confirmed": 2}


@dataclass
class Tidying:
    reader: Reader
    changes: Changes
    shown: Batch
    _changed: dict[str, Entry | None] = field(default_factory=dict)
    """What this pass has changed so far, by id, which the reader does not see."""

    def apply(self, proposal: Proposal) -> list[Json]:
        """Returns what changed, or raises `Refused` having changed nothing."""
        if proposal.action not in ("merge", "contradict"):
            raise Refused("the action is not merge or contradict")
        entries = list(map(self._current, proposal.ids))
        if proposal.action == "merge":
            return self._merge(entries)
        return self._retire(entries, self._quoted(proposal))

    def _current(self, id: str) -> Entry:
        seen = next((entry for entry, _ in self.shown if entry.id == id), None)
        if seen is None:
            raise Refused("it names an entry that the model was not shown")
        entry = self._changed.get(id, seen if self.reader.entry(id) == seen else None)
        if entry is None:
            raise Refused("the entry was changed or forgotten meanwhile")
        return entry

    def _merge(self, entries: list[Entry]) -> list[Json]:
        if len(entries) < 2:
            raise Refused("a merge needs two or more ids")
        ids = {entry.id for entry in entries}
        edited = {each.id for each, _ in self.shown if each.id in ids and self._was_edited(each)}

        def claim_to_stay(entry: Entry) -> tuple[object, ...]:
            covered = sum(merging.covers(entry, other) for other in entries)
            return _TRUST[entry.standing], entry.pinned, entry.id in edited, covered, entry.as_of

        keeper, *others = sorted(entries, key=claim_to_stay, reverse=True)
        merged = keeper
        for other in others:
            self._check_ending(other, keeper)
            _check_merge(merged, other)
            # Either way, words that a person took out would come back.
            if (keeper.id in edited and not merging.covers(keeper, other)) or (
                other.id in edited and not merging.covers(other, keeper)
            ):
                raise Refused("it would change the words of an entry that a person edited")
            merged = replace(merged, **merging.added_fields(merged, other))
        _check_size(merged)
        for other in others:
            keeper = merging.merge(self.reader, self.changes, keeper, other)
            self._changed |= {other.id: None, keeper.id: keeper}
        return [_change("merge", keeper), *(_change("absorb", other) for other in others)]

    def _quoted(self, proposal: Proposal) -> Entry:
        """The entry that holds the quote. It may be among the ids, if it is not the only one."""
        if not content_words(proposal.quote):
            raise Refused("it has no quote")
        lines = [Message(entry.id, 0, "user", line, entry.as_of) for entry, line in self.shown]
        holders = [found.message for found in find_quote(proposal.quote, lines)]
        if not (holders := [each for each in holders if [each.session] != proposal.ids]):
            raise Refused("the quote is not in another entry")
        return self._current(max(holders, key=lambda each: each.at).session)

    def _retire(self, entries: list[Entry], witness: Entry) -> list[Json]:
        if not (outdated := [entry for entry in entries if entry != witness]):
            raise Refused("it names no entry")
        # Outside text in the request may have steered the model.
        is_clean = all(entry.confirmed for entry, _ in self.shown)
        for old in outdated:
            self._check_ending(old, witness)
            _check_contradiction(old, witness, is_clean=is_clean)
        for old in outdated:
            revisions.supersede(self.reader, self.changes, old, witness, witness.citations)
            revisions.end(self.changes, old, "outdated")
            self._changed[old.id] = None
        return [_change("retire", old) for old in outdated]

    def _check_ending(self, entry: Entry, keeper: Entry) -> None:
        """What holds for any entry that is to end in favour of another."""
        if _TRUST[keeper.standing] < _TRUST[entry.standing] or (entry.pinned and not keeper.pinned):
            raise Refused("an entry cannot give way to a less trusted or unpinned one")
        ended = (old for old in self.reader.history(entry.id) if old.identity == entry.identity)
        if any(old.ended in ("merged", "outdated") for old in ended):
            raise Refused("a person restored the entry after it was tidied away")

    def _was_edited(self, entry: Entry) -> bool:
        """Whether it has changed since it was made, and no cited message is its present source."""
        if entry.updated == entry.created:
            return False
        cited = (
            message for each in entry.citations for message in finding.cited(self.reader, each)
        )
        return not any(message.at == entry.said for message in cited)


def _check_merge(keeper: Entry, other: Entry) -> None:
    if (keeper.kind == "lesson") != (other.kind == "lesson"):
        raise Refused("a lesson can be merged only with a lesson")
    if compound.are_siblings(keeper, other):
        raise Refused("the entries stand for different claims of one sentence")
    if not _have_one_subject(keeper, other):
        raise Refused("the entries have no subject in common")
    outcomes = {keeper.outcome, other.outcome} - {"unknown"}
    if is_negated(keeper.heading) != is_negated(other.heading) or len(outcomes) > 1:
        raise Refused("the entries disagree")
    # A weak model takes "Lives in Leeds" and "Lives in Cork" for one claim.
    if _names_something_else(keeper, other) and _names_something_else(other, keeper):
        raise Refused("the entries have different names or numbers")
    if keeper.expires != other.expires or not same_metadata(
        keeper.metadata | other.metadata, other.metadata | keeper.metadata
    ):
        raise Refused("the entries differ in their expiry or metadata")
    if _TRUST[other.standing] < _TRUST[keeper.standing] and not merging.covers(keeper, other):
        raise Refused("the less trusted entry says more")


def _names_something_else(entry: Entry, other: Entry) -> bool:
    names = re.findall(_NAME_OR_NUMBER, entry.heading)
    return not {name.lower() for name in names} <= set(re.findall(r"\w+", other.heading.lower()))


def _check_size(entry: Entry) -> None:
    names = ["metadata", *(each.name for each in FIELDS[entry.kind] if not each.choices)]
    try:
        checked_fields(entry.kind, **{n: getattr(entry, n) for n in names if getattr(entry, n)})
    except InvalidInput:
        raise Refused("the merged entry would be too long") from None


def _check_contradiction(old: Entry, witness: Entry, *, is_clean: bool) -> None:
    was_never_said = old.standing == "unconfirmed" and witness.confirmed
    if not (was_never_said or _is_later(witness, old)):
        raise Refused("the quoted entry is not newer than the one that it would retire")
    if witness.expires and (old.expires is None or old.expires > witness.expires):
        raise Refused("the quoted entry expires before the one that it would retire")
    if not old.verbatim and compound.corrected_parts(old, witness) != compound.parts(old):
        raise Refused("the entry also says something that the quoted one does not bear on")
    # "Moved to Cork" shares no word with "Lives in Leeds".
    reports_change = is_clean and not old.pinned and consent.tells_of_change(witness.heading)
    if not (reports_change or _have_one_subject(old, witness)):
        raise Refused("the entries have no subject in common")


def _is_later(entry: Entry, other: Entry) -> bool:
    """Messages that were logged together have one time, and only their numbers tell."""
    if entry.as_of == other.as_of and entry.citations and other.citations:
        own, theirs = entry.citations[-1], other.citations[-1]
        return own.session == theirs.session and own.start > theirs.end
    return revisions.is_newer(entry, other.as_of)


def _have_one_subject(entry: Entry, other: Entry) -> bool:
    return related(subject(entry), subject(other))


def _change(action: str, entry: Entry) -> Json:
    return {"action": action, "kind": entry.kind, "id": entry.id, "rev": entry.rev}
