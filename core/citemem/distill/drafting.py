"""The fields that a proposal asks for, in a new entry or in one that it changes."""

from datetime import tzinfo
from typing import Any

from citemem import clock, limits
from citemem.distill.reply import Proposal
from citemem.entries import consent, merging, revisions
from citemem.entries.language.time_limits import limits_to
from citemem.entries.provenance import Claim, Verdict
from citemem.entries.quotes import Excerpt
from citemem.errors import InvalidInput
from citemem.index.claims import content_words, related, shared_words
from citemem.model import validation
from citemem.model.entry import HEADINGS, Entry
from citemem.model.fields import checked_fields
from citemem.model.kinds import NOTE_TYPES, OUTCOMES, EntryKind
from citemem.text.markdown import fenced, trimmed
from citemem.text.patterns import has
from citemem.text.sentences import covering


def new_fields(kind: EntryKind, proposal: Proposal, quote: Excerpt) -> dict[str, Any]:
    body = proposal.body or proposal.summary
    if kind == "lesson":
        return checked_fields(
            kind,
            title=proposal.summary,
            text=_without_top_headings(body),
            keywords=proposal.keywords[:20] or revisions.keywords_of(proposal.summary),
            outcome=proposal.outcome if proposal.outcome in OUTCOMES else "unknown",
        )
    about_user = quote.message.role == "user" and has(r"\b(?:i|my)\b|我(?!们)", quote.text)
    type = "user" if about_user else "project"
    type = proposal.type if proposal.type in NOTE_TYPES else type
    return checked_fields(kind, description=proposal.summary, text=body, type=type)


def with_expiry(
    verdict: Verdict, proposal: Proposal, quote: Excerpt, zone: tzinfo | None
) -> Verdict:
    """Adds the proposed expiry if the evidence limits the whole entry to that day.

    An invented one would take a lasting fact out of the profile unseen, so it is only dropped.
    """
    said = clock.local(quote.message.at, zone)
    try:
        expires = checked_fields("note", said.tzinfo, expires=proposal.expires)["expires"]
    except InvalidInput:  # such as "never"
        return verdict
    if expires is None:
        return verdict
    text = quote.message.text
    sentences = " ".join(text[slice(*span)] for span in covering(text, quote.span))
    statement = verdict.evidence.accepted if verdict.evidence else sentences
    heading = next(
        verdict.fields[f] for f in ("title", "description", "text") if f in verdict.fields
    )
    subjects = [*filter(None, [proposal.summary]), *heading.split(merging.ALSO)]
    if not all(limits_to(statement, each, expires.date(), said.date()) for each in subjects):
        return verdict
    return verdict._replace(fields={**verdict.fields, "expires": expires})


def changed_fields(old: Entry, absorbed: list[Entry], proposal: Proposal) -> dict[str, Any]:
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
    fields = checked_fields(old.kind, text=body, **heading)
    if old.kind == "lesson":
        fields["keywords"] = validation.distinct(w for e in (old, *absorbed) for w in e.keywords)
        fields["outcome"] = proposal.outcome if proposal.outcome in OUTCOMES else old.outcome
    return fields


def adding_to(old: Entry, claim: Claim, verdict: Verdict) -> Verdict:
    """An update or a merge adds to an entry, so the user's own sentence must not displace it."""
    basis, evidence, field = verdict.basis, verdict.evidence, HEADINGS[old.kind]
    if not old.confirmed:
        # A claim that waited for the user's word now has it. What the agent learned stays whole.
        is_about_it = evidence is not None and related(claim.heading, evidence.accepted)
        if basis.standing == "confirmed" or (basis.confirmed and is_about_it and not old.learned):
            return verdict
        return Verdict(claim.fields, basis._replace(standing=old.standing, wording=""))
    wording = revisions.joined_wording(old.wording, basis.wording)
    fields = dict(verdict.fields)
    if basis.standing == "verbatim" and evidence and not consent.reports_change(evidence):
        known = content_words(f"{old.heading} {old.wording}")
        added = shared_words(claim.heading, evidence.accepted) - known
        longer = f"{old.heading}{merging.ALSO}: {evidence.own_sentence}"
        fields[field] = longer if added and len(longer) <= limits.HEADING_CHARS else old.heading
        if verdict.fields["text"] == evidence.own_sentence:  # there is no body beside it
            fields["text"] = fields[field] if old.text == old.heading else old.text
    if fields[field].startswith(old.heading):
        basis = basis._replace(standing=old.standing, wording=wording)
    return verdict._replace(fields=fields, basis=basis)


def changes_nothing(old: Entry, verdict: Verdict) -> bool:
    same = all(getattr(old, name) == value for name, value in verdict.fields.items())
    return same and old.standing == verdict.basis.standing


def _without_top_headings(body: str) -> str:
    """Models like level-one headings, which a lesson's body cannot have."""
    return "\n".join(
        f"#{line}" if line.startswith("# ") and not in_fence else line
        for line, in_fence in fenced(trimmed(body).split("\n"))
    )
