"""Which entry an id means to an erasure, and which others are the same entry in all but name."""

from collections.abc import Iterable, Sequence

from citemem.entries import compound
from citemem.model.entry import Entry
from citemem.model.ids import digest, entry_key
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.link import Link, link_keys
from citemem.model.scope import Scope
from citemem.text.measure import canonical


def revisions_meant(id: str, scope: Scope, known: Sequence[Entry]) -> list[Entry]:
    """The revisions of the entry that the id means, of what was merged into it, and of twins."""
    named = [entry for entry in known if entry.id == id and scope.sees(entry.project)]
    if not named:
        return []
    # A current entry wins over a forgotten namesake, and a project's over a user-wide one.
    meant = max(reversed(named), key=lambda entry: (not entry.ended, entry.project is not None))
    last = {_life(entry): entry for entry in known}
    lives = {_life(meant)}
    while True:
        targets = [entry for entry in known if _life(entry) in lives]
        names = {(e.kind, e.project, e.id) for e in targets if last[_life(e)].id == e.id}
        texts = {(_words(entry), entry.project) for entry in targets}
        any_project = {words for words, _ in texts}
        more = {
            life
            for life, entry in last.items()
            if (entry.kind, entry.project, entry.merged_into) in names
            or (
                (
                    (_words(entry), entry.project) in texts
                    or (entry.ended and _words(entry) in any_project)
                )
                and not _has_own_claim(entry, targets)
            )
        }
        if more <= lives:
            return targets
        lives |= more


def _has_own_claim(entry: Entry, targets: Sequence[Entry]) -> bool:
    """Whether it is no twin, though it shows their sentence."""
    alike = [target for target in targets if _words(target) == _words(entry)]
    return all(compound.are_siblings(entry, target) for target in alike)


def _life(entry: Entry) -> tuple[str, str | None]:
    """Facts that were typed by hand can have one id, and so one identity, in two projects."""
    return entry.identity, entry.project if entry.kind == "fact" else None


def _words(entry: Entry) -> tuple[str, str]:
    return canonical(entry.heading), canonical(entry.text)


def with_same_words(targets: Sequence[Entry], known: Iterable[Entry]) -> list[Entry]:
    """The targets, and the earlier revisions of other entries that said just the same."""
    texts = set(map(_words, targets))
    alike = (e for e in known if e.ended and e not in targets and _words(e) in texts)
    return [*targets, *(entry for entry in alike if not _has_own_claim(entry, targets))]


def deleted_by_hand(
    id: str, scope: Scope, links: dict[str, Link], known: Sequence[Entry]
) -> set[str]:
    """The keys of the links that are all that is left of such an entry, or of an erased one."""
    projects = {None, scope.project, *(link.project for link in links.values())}
    keys = {entry_key(kind, id, p) for kind in ENTRY_KINDS for p in filter(scope.sees, projects)}
    named = {
        key
        for key, link in links.items()
        if (link.entry_key or key) in keys and scope.sees(link.project) and not link.superseded
    }
    return named - link_keys(known)


def own_links(
    links: dict[str, Link], identities: set[str], targets: Sequence[Entry], current: Sequence[Entry]
) -> dict[str, Link]:
    """Their own, those of their corrections, and any that version 0.1 stored under their keys."""
    others = {entry.key for entry in current if entry not in targets}
    keys = identities | ({entry.key for entry in targets} - others)
    return {k: link for k, link in links.items() if k in keys or link.entry_key in identities}


def reserved_ids(targets: Iterable[Entry], own: dict[str, Link]) -> dict[str, Link]:
    """Links that keep erased entries' ids from being given again, and let an erasure be rerun."""
    keys = {entry.key for entry in targets}
    keys.update(link.entry_key or key for key, link in own.items() if not link.superseded)
    return {digest("id", key): Link(entry_key=key) for key in keys}
