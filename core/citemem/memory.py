"""`Memory`, the front door.

What a search does not need is imported on first use, so that a short-lived process starts quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from citemem.index.filters import filter_of
from citemem.model import validation
from citemem.model.entry import Entry, Hit
from citemem.model.fields import checked_fields
from citemem.model.kinds import ENTRY_KINDS
from citemem.model.message import Message, Session
from citemem.model.problem import Problem
from citemem.prompt import build as prompt
from citemem.prompt.build import Budget, Prompt
from citemem.scoping.resolve import label
from citemem.search import run as search
from citemem.search.run import query_for
from citemem.tools import schemas
from citemem.transcripts import append as transcript
from citemem.transcripts import normalize
from citemem.view import View

if TYPE_CHECKING:
    from citemem.distill.asking import Pass
    from citemem.distill.estimate import Estimate
    from citemem.entries import citations, erasure
    from citemem.entries.forgetting import HiddenSentence
    from citemem.entries.listing import Listing
    from citemem.entries.moving import Moved
    from citemem.model.json_object import Json
    from citemem.prompt.given import Shown


class Memory(View):
    """One user's memory in one store, as one project sees it. Safe across threads and processes."""

    def space(self, name: str) -> Memory:
        """The shared space itself, to read, write, forget and erase in."""
        from citemem.space_memory import SpaceMemory

        return SpaceMemory(self, name)

    def spaces(self) -> list[str]:
        """The names of the spaces in the `shared` setting, and of those that the store holds."""
        from citemem.spaces.opening import names

        return names(self._store)

    def publish(
        self, /, id: str, *, to: str | Memory, text: str | None = None, **fields: Any
    ) -> Entry:
        """Copies an entry into a space, with `text` and any other fields in place of its own.

        The copy has no citations, metadata or project, and with `text`, none of the entry's other
        words. Publishing again replaces it, and its history.
        """
        from citemem.spaces.publishing import publish

        return publish(self._store, id, to, fields if text is None else {**fields, "text": text})

    def log(
        self, session: str, messages: Iterable[object], *, history: bool = False
    ) -> list[Message]:
        """Appends to a session, and returns what was new. `history`: this is all of it, resent."""
        calls = self._runtime.live(self._store, session := label("session", session)).calls
        drafts = normalize.drafts(self._store, session, self.project, messages, calls=calls)
        return transcript.log(self._apply_retention(), session, drafts, history=history)

    def save(
        self,
        text: str,
        *,
        tags: Sequence[str] = (),
        session: str | None = None,
        scope: str = "user",
        expires: date | timedelta | str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Entry:
        """Saves a fact, citing the session's current turn. Restating a fact updates it."""
        from citemem.entries.facts import save
        from citemem.entries.revisions import turn_basis

        given = {"text": text, "tags": tags or (), "expires": expires, "metadata": metadata}
        given = self.settings.redact.fields(given)
        fields, store = checked_fields("fact", self.settings.timezone, **given), self._store
        return store.write(lambda r, c: save(store, r, c, fields, turn_basis(r, session), scope))

    def record(
        self,
        title: str,
        body: str,
        keywords: Sequence[str] | None = None,
        outcome: str = "unknown",
        *,
        session: str | None = None,
        scope: str = "user",
        expires: date | timedelta | str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Entry:
        """Records a lesson, citing the session's current turn. Keywords default to the title's."""
        from citemem.entries.revisions import keywords_of, record, turn_basis

        given = {"title": title, "text": body, "keywords": keywords, "metadata": metadata}
        given = self.settings.redact.fields(given)
        if keywords is None:
            given["keywords"] = keywords_of(str(given["title"]))
        zone, store = self.settings.timezone, self._store
        fields = checked_fields("lesson", zone, **given, outcome=outcome, expires=expires)
        return store.write(lambda r, c: record(store, r, c, fields, turn_basis(r, session), scope))

    def distill(self, model: Callable[[str], str], session: str | None = None) -> list[Pass]:
        """Distils the new messages of one session, or of all. A pass that failed has an `error`."""
        from citemem.distill.run import distill

        return distill(self._apply_retention(), model, session)

    def estimate_distill(self, session: str | None = None) -> Estimate:
        """How many calls and input tokens `distill` would take now. It asks no model."""
        from citemem.distill.estimate import estimate

        return estimate(self._store, session)

    def tidy(
        self, model: Callable[[str], str], *, advance: Callable[[int], None] = lambda count: None
    ) -> list[Pass]:
        """Merges repeated entries and retires contradicted ones. `restore` undoes either.

        `advance` is told of each request that is done with.
        """
        from citemem.distill.tidy.run import tidy

        return tidy(self._store, model, advance)

    def estimate_tidy(self) -> Estimate:
        from citemem.distill.tidy.run import estimate

        return estimate(self._store)

    def undistilled(self) -> list[str]:
        """The sessions that have messages for `distill`, oldest first."""
        from citemem.distill.cursors import pending

        return list(dict.fromkeys(session.id for session, _ in self._store.read(pending)))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        kinds: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        roles: Sequence[str] | None = None,
        now: datetime | None = None,
        wait: bool = True,
    ) -> list[Hit]:
        """Entries and messages, best first. `now` is what "last week" is counted from.

        With `wait=False`, as in a turn, an embedder's backlog is left to the background.
        """
        zone, report = self.settings.timezone, self._store.reporter()
        chosen = filter_of(zone, tags=tags, where=where, since=since, until=until, roles=roles)
        asked = query_for(self._store, query, limit, kinds, now, wait=wait, filter=chosen)
        found = search.search(self._apply_retention(), asked, spaces=True)
        report.recall("search", found)
        return found

    def embed(self) -> None:
        """Returns once the embedder, if there is one, has embedded all that this view sees."""
        if meanings := search.meanings(self._store):
            meanings.embed(self._store)

    def get(self, id: str) -> Entry:
        from citemem.entries.revisions import get

        return get(self._store, id)

    def entries(
        self,
        kind: str | Sequence[str] | None = None,
        *,
        containing: str = "",
        confirmed: bool | None = None,
        tags: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Entry]:
        """The user's own, newest first: none of a shared space's.

        `containing` is looked for in headings, tags and keywords, in any case.
        """
        listing = self._listing(
            kind, containing, confirmed, tags=tags, where=where, since=since, until=until
        )
        return listing.page(self._store, limit, offset)

    def count(
        self,
        kind: str | Sequence[str] | None = None,
        *,
        containing: str = "",
        confirmed: bool | None = None,
        tags: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> int:
        """How many `entries` there are."""
        listing = self._listing(
            kind, containing, confirmed, tags=tags, where=where, since=since, until=until
        )
        return listing.total(self._store)

    def sessions(self) -> list[Session]:
        """Most recently active first."""
        return self._store.read(lambda reader: reader.sessions())

    def messages(self, session: str, start: int = 1, end: int | None = None) -> list[Message]:
        """An inclusive range of a session's transcript, without forgotten sentences."""
        name = label("session", session)
        start = validation.whole_number("start", start, 0)
        end = None if end is None else validation.whole_number("end", end, 0)
        found = self._store.read(lambda r: r.messages(r.session_named(name) or name, start, end))
        return [m for m in found if self._store.scope.sees(m.project) and not m.hidden]

    def shown(self, session: str) -> list[Shown]:
        """What memory gave the session's model, turn by turn, less what was forgotten since."""
        from citemem.prompt.given import given

        return given(self._store, label("session", session))

    def likely_source(self, id: str) -> citations.Passage | None:
        """The tool output that an entry may have been copied from, whether or not it cites that.

        Its `quote` is the sentence most like the entry. With none, it is the last that was read.
        """
        from citemem.entries.dictation import likely_source

        return likely_source(self._store, id)

    def expand(
        self, id: str, context: int = 0, *, citation: int | None = None
    ) -> citations.Expansion:
        """The messages that an entry cites, or the one a ref names, with `context` on each side.

        `citation` picks one of an entry's citations, counted from 0.
        """
        from citemem.entries import citations

        return citations.expand(self._store, id, context, citation, for_model=False)

    def prompt(
        self,
        query: str = "",
        *,
        session: str | None = None,
        visible: int | None = None,
        now: datetime | None = None,
    ) -> Prompt:
        """What to tell a model. Recall skips `session`, or only its last `visible` messages."""
        name = None if session is None else label("session", session)
        visible = None if visible is None else validation.whole_number("visible", visible, 0)
        return prompt.prompt(self._apply_retention(), query, name, visible, now)

    def budgets(self, made: Prompt) -> list[Budget]:
        """How much of each budget the prompt uses."""
        return prompt.usage(self._store, made)

    def tools(self) -> list[schemas.Tool]:
        return schemas.tools(self.settings)

    def call(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        session: str | None = None,
        approved: bool = False,
    ) -> str:
        """Runs a tool and returns its text. A failure is text too, starting with "Error:".

        `approved` says that the user saw this call and agreed to it, which makes it their word.
        """
        from citemem.tools.handlers import Call

        own = None if session is None else label("session", session)
        return Call(self._store, own, approved=approved).run(name, arguments).text

    def update(
        self, /, id: str, *, session: str | None = None, version: str | None = None, **fields: Any
    ) -> Entry:
        """Makes a new revision. Given the `version` that was read, it refuses if that is stale."""
        from citemem.entries.editing import update

        return update(self._store, id, fields, session, version)

    def confirm(self, id: str, *, version: str | None = None) -> Entry:
        """Accepts an entry, as it stands, as the user's word. `version` is as for `update`."""
        from citemem.entries.editing import confirm

        return confirm(self._store, id, version)

    def history(self, id: str) -> list[Entry]:
        """Every revision, oldest first. Each has an `ended`, except a current one."""
        from citemem.entries.forgetting import revisions

        self._store.refuse_shared(validation.name("id", id))
        return self._store.read(lambda reader: revisions(reader, id))

    def forget(self, id: str, *, other_words: Sequence[str] = ()) -> Entry:
        """Takes an entry, and the sentences that carry its claim, out of every read.

        So go those that say one of `other_words` of the user, as "my Zoloft" for sertraline.
        """
        from citemem.entries.forgetting import forget

        return forget(self._store, id, other_words)

    def preview_forget(self, id: str, *, other_words: Sequence[str] = ()) -> list[HiddenSentence]:
        """The sentences that `forget` would hide, oldest first."""
        from citemem.entries.forgetting import preview

        return preview(self._store, id, other_words)

    def forgotten(self, kind: str | Sequence[str] | None = None) -> list[Entry]:
        """What `restore` can bring back."""
        from citemem.entries.forgetting import forgotten

        kinds = ENTRY_KINDS if kind is None else self._entry_kinds(kind)
        return [entry for entry in self._store.read(forgotten) if entry.kind in kinds]

    def restore(self, id: str) -> Entry:
        from citemem.entries.forgetting import restore

        self._store.refuse_shared(validation.name("id", id))
        return restore(self._store, id)

    def erase(self, id: str) -> erasure.Erased:
        """Removes an entry for good, with its history, cited messages and clear restatements.

        Given a message's ref, it removes that message.
        """
        from citemem.spaces import erasing

        return erasing.erase(self._store, id)

    def erase_session(self, session: str) -> erasure.Erased:
        from citemem.spaces import erasing

        self._runtime.erased(self.user, name := label("session", session))
        return erasing.erase_session(self._store, name)

    def erase_user(self) -> erasure.Erased:
        """Removes all that this user has, in every project. Other users are spared."""
        from citemem.spaces import erasing

        self._runtime.erased(self.user)
        return erasing.erase_user(self._store)

    def users(self) -> list[str]:
        return self._store.backend.users()

    def projects(self) -> list[str]:
        return self._store.whole_user().read(lambda reader: reader.projects())

    def merge_projects(self, old: str, into: str) -> Moved:
        """Moves all that one project has into another. Its repositories follow."""
        from citemem.entries.moving import move_project

        return move_project(self._store, old, into, merge=True)

    def rename_project(self, old: str, new: str) -> Moved:
        """The same, but it refuses a name that a project already has."""
        from citemem.entries.moving import move_project

        return move_project(self._store, old, new, merge=False)

    def passes(self) -> list[Json]:
        """The distillation log, oldest first."""

        found = self._store.read(lambda reader: reader.passes())
        return [record for record in found if self._store.scope.sees(record.get("project"))]

    def problems(self) -> list[Problem]:
        """Unreadable lines, loose permissions, broken citations and failed passes, anywhere."""
        from citemem.doctor import problems

        return problems(self._store)

    def reindex(self) -> None:
        self._store.backend.reindex(self._store.scope)

    def __repr__(self) -> str:
        return f"Memory(user={self.user!r}, project={self.project!r})"

    def _listing(
        self,
        kind: str | Sequence[str] | None,
        containing: str,
        confirmed: bool | None,
        **filters: Any,
    ) -> Listing:
        from citemem.entries.listing import Listing

        chosen = filter_of(self.settings.timezone, **filters)
        return Listing(self._entry_kinds(kind), containing, confirmed, chosen)

    def _entry_kinds(self, kind: str | Sequence[str] | None) -> Sequence[str]:
        return (
            self.settings.kinds if kind is None else validation.choices("kinds", kind, ENTRY_KINDS)
        )
