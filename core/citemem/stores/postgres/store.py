"""The PostgreSQL store. Each job is one transaction, and a user's writes take turns."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from copy import copy
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from citemem.model.problem import Problem
from citemem.model.scope import Scope
from citemem.protocols.store import Changes, Reader
from citemem.stores.postgres import commit_receipts, index_writer, leases, writer
from citemem.stores.postgres.pool import Connection, Connections
from citemem.stores.postgres.reader import OutdatedIndex, PostgresReader
from citemem.stores.postgres.transaction import OWN, SPACE_MARK, Row, Transaction, terms_version
from citemem.stores.postgres.url import Address

T = TypeVar("T")
_SAVE_USER = (
    "UPDATE users SET name = %(name)s::bytea, generation = %(generation)s, terms = %(terms)s,"
    f" numbers = %(numbers)s::bigint, indexed = %(indexed)s::bigint WHERE {OWN}"
)


class PostgresStore:
    """It connects at the first call, and makes its tables at the first write."""

    settings_source = "the database"

    def __init__(self, url: str) -> None:
        address = Address(url)
        self._schema, self._connections = address.schema, Connections(address)
        self._space: str | None = None

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    def read(self, scope: Scope, job: Callable[[Reader], T]) -> T:
        with suppress(OutdatedIndex):
            return self._read(scope, lambda tx: job(PostgresReader(tx)))
        # Rebuild the index and read under one lock, or another version could rebuild it between.
        return self.write(scope, lambda reader, _: job(reader))

    def write(self, scope: Scope, job: Callable[[Reader, Changes], T]) -> T:
        return self._write(scope, job, reindex=False)

    def lease(self, scope: Scope, key: str) -> AbstractContextManager[bool]:
        return leases.lease(partial(self._statement, scope, create=True), key)

    def users(self) -> list[str]:
        return [name for name in self._owners() if not name.startswith(SPACE_MARK)]

    def space(self, name: str) -> "PostgresStore":
        space = copy(self)
        space._space = name
        return space

    def spaces(self) -> list[str]:
        return [name[1:] for name in self._owners() if name.startswith(SPACE_MARK)]

    def problems(self, scope: Scope) -> list[Problem]:
        return []

    def reindex(self, scope: Scope) -> None:
        if not self._read(scope, lambda tx: tx.empty):
            self._write(scope, lambda reader, changes: None, reindex=True)

    def close(self) -> None:
        self._connections.close()

    def _owners(self) -> list[str]:
        sql = "SELECT name FROM users WHERE name IS NOT NULL"
        found = self._statement(Scope(), sql, create=False)
        return sorted(name.decode("utf-8", "surrogatepass") for (name,) in found)

    def _read(self, scope: Scope, job: Callable[[Transaction], T]) -> T:
        def work(connection: Connection) -> T:
            return job(Transaction(connection, self._schema, scope, self._space).read())

        return self._connections.read(work)

    def _write(self, scope: Scope, job: Callable[[Reader, Changes], T], *, reindex: bool) -> T:
        unanswered: list[tuple[commit_receipts.Receipt, T]] = []

        def work(connection: Connection) -> T:
            tx = Transaction(connection, self._schema, scope, self._space).write()
            if unanswered and commit_receipts.committed(tx, unanswered[0][0]):
                return unanswered[0][1]
            unanswered.clear()
            if rebuilt := reindex or tx.user.terms != terms_version():
                index_writer.rebuild(tx)
            changes = Changes()
            result = job(PostgresReader(tx), changes)
            if rebuilt or changes != Changes():
                writer.apply(tx, changes)
                tx.queue(_SAVE_USER, **asdict(tx.user))
                receipt = commit_receipts.issue(tx)
                tx.flush()
                unanswered.append((receipt, result))
                tx.commit()
            return result

        return self._connections.run(work, in_doubt=lambda: bool(unanswered))

    def _statement(self, scope: Scope, sql: str, *, create: bool, **values: Any) -> list[Row]:
        def work(connection: Connection) -> list[Row]:
            tx = Transaction(connection, self._schema, scope, self._space).unlocked(create=create)
            found = tx.rows(sql, **values)
            tx.commit()
            return found

        return self._connections.run(work)
