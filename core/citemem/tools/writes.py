"""The calls that change memory. Each reply says which result it got, and what would change it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from citemem import clock, limits
from citemem.entries import consent, facts, forgetting, provenance, revisions, siblings
from citemem.entries.exposure import Exposure
from citemem.entries.provenance import Claim, Verdict
from citemem.entries.quotes import find_quote
from citemem.errors import InvalidInput
from citemem.model.entry import HEADINGS, Entry, Hit
from citemem.model.fields import checked_fields
from citemem.protocols.store import Changes, Reader
from citemem.render.hits import day, entry_line
from citemem.render.profile import Profile, profile
from citemem.scoped_store import ScopedStore
from citemem.search.run import query_for, search
from citemem.text.secrets import redact
from citemem.tools.default_scope import default_scope
from citemem.tools.replies import Reply

Seen = Callable[[Reader], Exposure]
"""Reads what the calling model has seen."""

_QUOTE_THEM = "If the user said it, save it again with `quote` set to their exact words."
_ASK_THEM = "Ask the user, saying what you would change, and try again if they agree."
_NO_EXPIRY = (
    "`expires` was left off, since the user's words do not limit it to that date. If they did, "
    "quote that; if not, ask them."
)
_PROJECT_ONLY = "Kept for this project only, since the user said that it is about this one"
_MOST_NAMED = 3
_MOST_OTHER_WORDS = 8
"""A page could have a model give many, to hide much else."""


class NeedsUser(InvalidInput):
    """Nothing was changed, for want of the user's word."""


def save(store: ScopedStore, given: dict[str, Any], seen: Seen) -> Reply:
    if "content" not in given:
        raise InvalidInput("Missing: content.")
    given, quote = store.settings.redact.fields(given), redact(given.get("quote", ""))
    optional = {"tags": given.get("tags", []), "expires": given.get("expires")}
    fields = checked_fields("fact", store.settings.timezone, text=given["content"], **optional)
    wants_pin = any(map(_is_pin, fields["tags"]))
    fields["tags"] = [tag for tag in fields["tags"] if not _is_pin(tag)]
    claim = Claim("fact", fields, store.settings.redact(quote))
    similar = _similar(store, [claim])

    def job(reader: Reader, changes: Changes) -> tuple[Entry, Verdict, Profile, Changes]:
        exposure = replace(seen(reader), from_memory=similar)
        before = profile(reader, store.settings)
        old = revisions.find(store, reader, given["id"]) if "id" in given else None
        # Words that the transcript holds are safe, and a second redaction could change them.
        is_stored = quote != claim.quote and any(find_quote(quote, exposure.messages))
        quoted = replace(claim, quote=quote) if is_stored else claim
        verdict = provenance.judge(_in_place_of(old, quoted) if old else quoted, exposure)
        if "tags" in verdict.fields and wants_pin and consent.may_pin(exposure, verdict):
            verdict.fields["tags"] = [*verdict.fields["tags"], "pinned"]
        if old is None:
            scope = given.get("scope") or default_scope(
                store.scope.project, claim, verdict, exposure
            )
            entry = facts.save(store, reader, changes, verdict.fields, verdict.basis, scope)
        else:
            entry = _replace(store, reader, changes, old, verdict, exposure, "tags" in given)
        return entry, verdict, before, changes

    entry, verdict, before, changes = store.write(job)
    ended = changes.history
    is_update = "id" in given or any(old.confirmed and old.key == entry.key for old in ended)
    lines = [_outcome(store, entry, verdict, is_update)]
    if entry.project and not given.keys() & {"id", "scope"}:
        lines.append(f"{_PROJECT_ONLY}.")
    if entry.confirmed:
        if wants_pin and not entry.pinned:
            lines.append("It is not pinned, since the user did not ask for that.")
        if not entry.expired:
            lines += _pushed_out(store, entry, before, changes)
    lines += _set_aside(store, [other for other in changes.put if other.key != entry.key])
    lost_expiry = bool(fields["expires"]) and "expires" not in verdict.fields
    if lost_expiry:
        lines.append(_NO_EXPIRY)
    elif entry.expired:
        today = day(clock.now(), store.settings.timezone)
        lines.append(f"Today is {today}, so it has expired, and only search finds it.")
    return Reply("\n".join(lines), needs_user=lost_expiry or not entry.confirmed)


def record(store: ScopedStore, lessons: list[dict[str, Any]], seen: Seen) -> Reply:
    if not 0 < len(lessons) <= limits.LESSONS_PER_BATCH:
        raise InvalidInput(f"Give from 1 to {limits.LESSONS_PER_BATCH:,} lessons at a time.")
    lessons = list(map(store.settings.redact.fields, lessons))
    claims = [_lesson_claim(store, position, lesson) for position, lesson in enumerate(lessons)]
    similar = _similar(store, claims)

    def job(reader: Reader, changes: Changes) -> list[Entry]:
        exposure = replace(seen(reader), from_memory=similar)
        done: dict[str, Entry] = {}
        for lesson, claim in zip(lessons, claims, strict=True):
            if (id := lesson.get("id")) is None:
                verdict = provenance.judge(claim, exposure)
                project = store.scope.project
                scope = lesson.get("scope") or default_scope(project, claim, verdict, exposure)
                entry = revisions.record(
                    store, reader, changes, verdict.fields, verdict.basis, scope
                )
            elif (old := revisions.find(store, reader, id)).kind != "lesson" or id in done:
                raise InvalidInput(f"{id} is {'given twice' if id in done else 'not a lesson'}.")
            else:
                verdict = provenance.judge(replace(claim, builds_on=[old]), exposure)
                if not consent.may_replace(exposure, verdict, old):
                    raise NeedsUser(
                        f"{id} is confirmed, so only the user's own correction can replace it, and "
                        f"nothing was recorded. {_ASK_THEM} Or record a new lesson, without an id."
                    )
                entry = revisions.revise(reader, changes, old, verdict.basis, **verdict.fields)
            done[entry.id] = entry
        return list(done.values())

    done = store.write(job)
    lines = [f"Recorded {', '.join(lesson.id for lesson in done)}."]
    if ids := ", ".join(lesson.id for lesson in done if lesson.learned):
        lines.append(
            f"Kept as learned from your own work: {ids}. That is found and recalled; it becomes "
            "the user's word only if they state or confirm it."
        )
    if ids := ", ".join(lesson.id for lesson in done if lesson.verbatim):
        lines.append(f"Confirmed in the user's own sentences, with yours kept for search: {ids}.")
    for given, claim, lesson in zip(lessons, claims, done, strict=True):
        if lesson.project and not given.keys() & {"id", "scope"}:
            lines.append(f"{_PROJECT_ONLY}: {lesson.id}.")
        if claim.fields.get("expires") not in (None, lesson.expires):
            lines.append(f"{lesson.id}: {_NO_EXPIRY}")
    return Reply("\n".join(lines))


def forget(store: ScopedStore, given: dict[str, Any], session: str | None, seen: Seen) -> Reply:
    id, other_words = given["id"], given.get("other_words", [])[:_MOST_OTHER_WORDS]
    if "#" in id:
        raise InvalidInput(
            "A message cannot be forgotten by its ref. Save what it says as a fact, quoting the "
            f"user's request, and forget that. Or the user can run `citemem erase {id:.80}`."
        )
    if not store.read(lambda r: consent.may_forget(seen(r), revisions.find(store, r, id))):
        raise NeedsUser(
            f"{id} was not forgotten: it is confirmed, and memory did not see the user ask for "
            "that. Ask them whether to forget it, saying what it is, and try again if they agree."
        )
    cut = store.read(lambda r: siblings.without_claim(r, revisions.find(store, r, id)))
    entry = forgetting.forget(store, id, other_words, session)
    others = ", ".join(other.id for other in forgetting.restating(store, entry))
    also = f" These may say the same. Read them, and forget or correct any that do: {others}."
    done = f"Forgot {entry.kind} {entry.id}.{also if others else ''}"
    return Reply("\n".join([done, *_set_aside(store, [new for _, new in cut])]))


def _in_place_of(old: Entry, claim: Claim) -> Claim:
    if old.kind == "lesson":
        raise InvalidInput(f"{old.id} is a lesson, and save replaces only facts and notes.")
    if old.kind == "note":
        fields = checked_fields("note", description=claim.heading, text=claim.heading)
        claim = replace(claim, kind="note", fields=fields | {"expires": claim.fields["expires"]})
    return replace(claim, builds_on=[old])


def _replace(
    store: ScopedStore,
    reader: Reader,
    changes: Changes,
    old: Entry,
    verdict: Verdict,
    exposure: Exposure,
    has_tags: bool,
) -> Entry:
    if not consent.may_replace(exposure, verdict, old):
        unrelated = f"The `quote` is not about it. Save without an id, or: {_ASK_THEM}"
        why = f"{verdict.doubt} {_QUOTE_THEM}" if verdict.doubt else unrelated
        raise NeedsUser(f"{old.id} was not replaced, since it is confirmed. {why}")
    quoted = verdict.evidence.quote.message if verdict.evidence else None
    is_latest = quoted in exposure.user_messages[:1]
    if quoted and not is_latest and old.confirmed and revisions.is_newer(old, quoted.at):
        raise NeedsUser(f"{old.id} was not replaced: it is newer than the `quote`. {_ASK_THEM}")
    fields = dict(verdict.fields)
    if provenance.would_confirm_name(verdict, old):
        fact = {"text": fields[HEADINGS["note"]], "tags": [], "expires": fields.get("expires")}
        scope = "project" if old.project else "user"
        entry = facts.save(store, reader, changes, fact, verdict.basis, scope)
        revisions.end(changes, old, "merged", into=entry.id)
        return entry
    may_drop_tags = has_tags and (exposure.approved or exposure.is_clean())
    if old.kind == "fact" and old.confirmed and not may_drop_tags:
        fields["tags"] = list(dict.fromkeys([*old.tags, *fields["tags"]]))
    return revisions.revise(reader, changes, old, verdict.basis, **fields)


def _lesson_claim(store: ScopedStore, position: int, lesson: dict[str, Any]) -> Claim:
    names = "title", "keywords", "outcome", "expires"
    given = {name: lesson[name] for name in names if name in lesson}
    try:
        fields = checked_fields("lesson", store.settings.timezone, text=lesson["body"], **given)
    except InvalidInput as error:
        raise InvalidInput(f"entries[{position}]: {error} Nothing was recorded.") from None
    return Claim("lesson", fields, from_own_work=True)


def _similar(store: ScopedStore, claims: list[Claim]) -> list[Hit]:
    """What memory holds that is like the claims, and so may have put them in the model's mind."""
    found = (search(store, query_for(store, c.all_text, 10), spaces=True) for c in claims)
    return list(
        {
            hit.ref if hit.kind == "message" else hit.key: hit for hits in found for hit in hits
        }.values()
    )


def _outcome(store: ScopedStore, entry: Entry, verdict: Verdict, is_update: bool) -> str:
    line = entry_line(entry, store.settings.timezone)
    if not entry.confirmed:
        is_quoted = verdict.doubt == provenance.NOT_STATED
        advice = "Ask them" if is_quoted else f"{_QUOTE_THEM} If not, ask them"
        return (
            f"Saved as unconfirmed, and left out of your profile: {line}\n{verdict.doubt} "
            f"{advice}, and quote their answer."
        )
    if not verdict.basis.confirmed:
        return f"Already saved, and left as it was: {line}"
    uncited = " (uncited)" if store.settings.keeps_transcripts and not entry.citations else ""
    outcome = f"{'Updated' if is_update else 'Saved'}{uncited}: {line}"
    if entry.verbatim:
        return (
            f"{outcome}\nThe profile shows the user's own sentence, since yours says more or uses "
            "other words; yours is kept for search. That is enough. To have yours shown, ask the "
            "user, then save it with this id and their answer as the `quote`."
        )
    if verdict.basis.wording:
        return f"{outcome}\nTags that are not the user's words were left off."
    return outcome


def _set_aside(store: ScopedStore, cut: list[Entry]) -> list[str]:
    """Of the entries that showed the same sentence, those that could not keep a part of it."""
    return [
        "This came from the same sentence, and is now unconfirmed. Ask the user if it holds: "
        + entry_line(entry, store.settings.timezone)
        for entry in cut
        if not entry.confirmed
    ]


def _pushed_out(store: ScopedStore, entry: Entry, before: Profile, changes: Changes) -> list[str]:
    evicted = [old for old in changes.history if old.ended == "evicted"]
    after = store.read(lambda reader: profile(reader, store.settings))
    accounted = {entry.key, *after.shown, *(old.key for old in changes.history)}
    left = [line.text for key, line in before.shown.items() if key not in accounted]
    lines = []
    if evicted:
        named = "; ".join(
            entry_line(fact, store.settings.timezone) for fact in evicted[:_MOST_NAMED]
        )
        lines.append(f"Memory is full, so this pushed out {len(evicted)}, to the history: {named}")
    if left:
        named = "; ".join(left[:_MOST_NAMED])
        lines.append(
            f"The profile is full, so this pushed out {len(left)}, still found by search: {named}"
        )
    if entry.key not in after.shown and after.shown:
        lines.append("The profile is full, so it is not shown there. Search and recall find it.")
    return lines


def _is_pin(tag: str) -> bool:
    return tag.lower() == "pinned"
