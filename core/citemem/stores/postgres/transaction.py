"""One transaction on one user's rows.

Nothing is set for longer than the transaction, so a pooler may hand the connection on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from psycopg import ProgrammingError

from citemem import limits
from citemem.index import terms
from citemem.index.keys import CODE_BITS, SEQ_BITS
from citemem.model.scope import Scope
from citemem.stores.postgres import encoding, migrations
from citemem.stores.postgres.pool import Connection

Row = tuple[Any, ...]
SEEN = "(%(everywhere)s OR place IN (0, %(place)s::bigint))"
"""The condition that a row is in the transaction's scope."""
OWN = "owner = %(owner)s::uuid"
SPACE_MARK = "\ud800"
"""Opens the name under which a space owns rows. It is not valid Unicode, so no user's has it."""

# Every statement here has an index, whatever the statistics of a young table suggest.
_PLANS = (
    "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off;"
    "SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;"
)
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED;"
    f"SET LOCAL lock_timeout = {int(limits.LOCK_SECONDS * 1000)};"
    # A worker that hangs, or whose machine is cut off, must not hold its user for ever.
    "SET LOCAL idle_in_transaction_session_timeout = '2min';"
)
_USER = "generation, terms, numbers, indexed, name"


def terms_version() -> str:
    return encoding.hashed(f"{terms.VERSION}/{SEQ_BITS}/{CODE_BITS}")


@dataclass(slots=True)
class User:
    """The user's row. A write holds its lock, and saves it at the end."""

    generation: str
    terms: str
    """The `terms_version` of the index."""
    numbers: int
    """The last number given to a session, an entry or a position."""
    indexed: int
    """How many documents were ever added to the index."""
    name: bytes | None = None
    """None for the store's owner, and for a user who was erased."""

    def next_number(self) -> int:
        self.numbers += 1
        return self.numbers


class Transaction:
    """Statements may use `%(owner)s`, `OWN` and `SEEN` without giving their values."""

    began: datetime
    """By the server's clock. Only a write has it."""

    def __init__(
        self, connection: Connection, schema: str, scope: Scope, space: str | None = None
    ) -> None:
        self.connection, self.schema, self.scope, self._space = connection, schema, scope, space
        self.owner_name = scope.user if space is None else SPACE_MARK + space
        self.user = User("", terms_version(), 0, 0)
        self.empty = False
        """There are no tables, or nothing of this user's, so every query finds nothing."""
        self._owner = encoding.hashed(self.owner_name)
        self._values = {
            "owner": self._owner,
            "place": str(encoding.place(scope.project)),
            "everywhere": scope.every_project,
        }
        self._cursor = connection.cursor(binary=True)
        self._queued: list[tuple[str, dict[str, Any]]] = []

    def read(self) -> Transaction:
        sql = f"SELECT version, {_USER} FROM citemem_version LEFT JOIN users ON owner = "
        row = self._begin(_READ, f"{sql}'{self._owner}'", create=False)
        if row and row[0] is not None:
            self.user = User(*row)
        else:
            self.empty = True
        return self

    def write(self) -> Transaction:
        """Waits for the user's other writers."""
        self.began, *user = self._begin(
            _WRITE,
            f"INSERT INTO users(owner, terms) VALUES ('{self._owner}', '{self.user.terms}')"
            " ON CONFLICT(owner) DO UPDATE SET numbers = users.numbers"
            f" RETURNING (SELECT version FROM citemem_version), now(), {_USER}",
        )
        self.user = User(*user)
        return self

    def unlocked(self, *, create: bool) -> Transaction:
        """For rows that the user's lock does not guard."""
        sql = "SELECT version, true FROM citemem_version"
        self.empty = not self._begin(_WRITE, sql, create=create)
        return self

    def for_every_project(self) -> Transaction:
        """The same transaction, for reading with a scope that sees every project."""
        self.flush()
        scope = replace(self.scope, every_project=True)
        whole = Transaction(self.connection, self.schema, scope, self._space)
        whole.user, whole.empty = self.user, self.empty
        return whole

    def rows(self, sql: str, **values: Any) -> list[Row]:
        if self.empty:
            return []
        self.flush()
        return self._cursor.execute(sql, self._values | values).fetchall()

    def queue(self, sql: str, **values: Any) -> None:
        """Runs a statement before the next query or the commit, in one trip with its like."""
        self._queued.append((sql, self._values | values))

    def insert(self, table: str, shape: str, rows: Sequence[Row], conflict: str = "") -> None:
        """Queues rows for the user. `shape` is like "key bigint, text bytea"."""
        if rows:
            sql, forms = _insertion(table, shape, conflict)
            given = zip(forms, zip(*rows, strict=True), strict=True)
            self.queue(sql, **{name: form(column) for (name, form), column in given})

    def flush(self) -> None:
        queued, self._queued = self._queued, []
        if len(queued) == 1:
            self._cursor.execute(*queued[0])
        elif queued:
            with self.connection.pipeline():
                for statement in queued:
                    self._cursor.execute(*statement)

    def commit(self) -> None:
        self.flush()
        self.connection.commit()

    def _begin(self, begin: str, query: str, *, create: bool = True) -> Row:
        """The query's row, less its first column, the schema's version. Empty with no tables."""
        sql = f'{begin} SET LOCAL search_path = "{self.schema}"; {_PLANS} {query}'
        try:
            row = self._last_row(sql)
        except ProgrammingError:
            row = ()
        if row and row[0] == len(migrations.MIGRATIONS):
            return row[1:]
        self.connection.rollback()
        if not migrations.version(self.connection, self.schema) and not create:
            return ()
        migrations.migrate(self.connection, self.schema)
        return self._last_row(sql)[1:]

    def _last_row(self, sql: str) -> Row:
        cursor = self.connection.execute(sql, prepare=False)
        while cursor.nextset():
            pass
        return cursor.fetchone() or ()


@lru_cache
def _insertion(table: str, shape: str, conflict: str) -> tuple[str, list[tuple[str, Any]]]:
    names, types = zip(*(column.split() for column in shape.split(",")), strict=True)
    arrays = ", ".join(f"%(_{name})s::{type}[]" for name, type in zip(names, types, strict=True))
    sql = (
        f"INSERT INTO {table}(owner, {', '.join(names)})"
        f" SELECT %(owner)s::uuid, * FROM unnest({arrays}) {conflict}"
    )
    forms = [encoding.byte_array if type == "bytea" else encoding.array for type in types]
    return sql, [(f"_{name}", form) for name, form in zip(names, forms, strict=True)]


def each(table: str, selected: str, column: str, type: str, condition: str = "true") -> str:
    """A query for the user's rows whose `column` is one of `%(each)s`: always a probe for each."""
    return (
        f"SELECT found.* FROM unnest(%(each)s::{type}[]) AS wanted, LATERAL (SELECT {selected}"
        f" FROM {table} WHERE {OWN} AND {column} = wanted AND {condition} OFFSET 0) AS found"
    )
