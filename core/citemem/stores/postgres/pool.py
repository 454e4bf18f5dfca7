"""The pool of connections, which is made anew after a restart, a fork or `close`."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, ReadOnlySqlTransaction, SerializationFailure
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from citemem import limits
from citemem.errors import StoreError
from citemem.stores.blame import raised_by_store
from citemem.stores.postgres.url import Address

T = TypeVar("T")
Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]
Pool: TypeAlias = ConnectionPool[Connection]

MOST_CONNECTIONS = 10
MOST_READS = MOST_CONNECTIONS - 2
"""A read may run a user's slow retriever, so some connections are kept for writes."""
RESTART_SECONDS = 10.0
"""How long calls wait for a server that went away. After that, each tries once."""
_RETRY_SECONDS = 0.1
_all_pools: weakref.WeakSet[Connections] = weakref.WeakSet()
_parent_pools: list[Pool] = []
"""A parent's pools. A child neither uses nor closes them, as it shares their sockets."""


class Connections:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._pool: Pool | None = None
        self._closer: weakref.finalize[[], Connections] | None = None
        self._guard = threading.Lock()
        self._read_slots = threading.Semaphore(MOST_READS)
        self._readers: set[int] = set()
        self._has_connected = False
        self._lost_at: float | None = None
        _all_pools.add(self)

    def read(self, work: Callable[[Connection], T]) -> T:
        """Like `run`, but waits while `MOST_READS` other threads are reading."""
        if (thread := threading.get_ident()) in self._readers:  # a retriever may itself read
            return self.run(work)
        slots = self._read_slots
        if not slots.acquire(timeout=limits.LOCK_SECONDS):
            raise StoreError(f"Other reads held every connection to {self._address}. Try again.")
        self._readers.add(thread)
        try:
            return self.run(work)
        finally:
            self._readers.discard(thread)
            slots.release()

    def run(self, work: Callable[[Connection], T], in_doubt: Callable[[], bool] = bool) -> T:
        """Runs `work`, and again if its connection is lost. What it does not commit is undone.

        `in_doubt` tells whether a commit went unanswered, which is worth a longer wait.
        """
        first_loss = None
        while True:
            try:
                result = self._attempt(work)
            except psycopg.Error as error:
                if not raised_by_store(error):
                    raise
                doubt = "The write may or may not have been made." if in_doubt() else ""
                failure = self._address.failure(error, doubt)
                if not (self._has_connected and isinstance(error, _TransientError)):
                    break
            else:
                self._lost_at = None
                return result
            now = time.monotonic()
            self._lost_at = lost_at = self._lost_at or now
            # One more try is always due, since an idle connection may have died long ago.
            if first_loss is not None:
                doubt_deadline = first_loss + limits.LOCK_SECONDS
                if now > (doubt_deadline if doubt else min(lost_at, first_loss) + RESTART_SECONDS):
                    break
                time.sleep(_RETRY_SECONDS)
            first_loss = first_loss or now
        raise failure

    def close(self, only: Pool | None = None) -> None:
        with self._guard:
            if only not in (None, self._pool):
                return
            closer, self._closer, self._pool = self._closer, None, None
        if closer:
            closer()

    def forked(self) -> None:
        if self._pool and self._closer:
            self._closer.detach()
            _parent_pools.append(self._pool)
        self._pool, self._closer, self._guard = None, None, threading.Lock()
        self._read_slots, self._readers = threading.Semaphore(MOST_READS), set()

    def _attempt(self, work: Callable[[Connection], T]) -> T:
        try:
            pool = self._pool or self._open()
            connection = pool.getconn()
        except PoolTimeout:
            self.close(pool)
            raise
        except psycopg.OperationalError as error:
            raise _TransientError(str(error)) from None
        try:
            return work(connection)
        except psycopg.Error as error:
            if not raised_by_store(error):
                raise
            if isinstance(error, ReadOnlySqlTransaction):
                connection.close()  # after a failover, a new connection reaches the new primary
            if connection.closed or isinstance(error, DeadlockDetected | SerializationFailure):
                raise _TransientError(str(error)) from None
            raise
        finally:
            _end_transaction(connection)
            if connection.closed:  # the idle ones are likely to be dead too
                self.close(pool)
            pool.putconn(connection)

    def _open(self) -> Pool:
        # The pool connects in the background, where a refusal would only show as a timeout.
        with psycopg.connect(**self._address.options, autocommit=True) as probe:
            # A pooler makes up a process id, and may not keep prepared statements.
            row = probe.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
            direct = row == (probe.info.backend_pid,)
        options = {"autocommit": True, "prepare_threshold": 0 if direct else None}
        with self._guard:
            self._has_connected = True
            if self._pool is None:
                self._pool = ConnectionPool(
                    kwargs=self._address.options | options,
                    min_size=1,
                    max_size=MOST_CONNECTIONS,
                    timeout=limits.LOCK_SECONDS,
                    name="citemem",
                    num_workers=1,
                    open=True,
                )
                self._closer = weakref.finalize(self, self._pool.close)
            return self._pool


class _TransientError(psycopg.OperationalError):
    """A failure that is worth a retry."""


def _end_transaction(connection: Connection) -> None:
    with suppress(psycopg.Error):
        if connection.pgconn.transaction_status == TransactionStatus.INTRANS:
            # psycopg's own rollback also drops every prepared statement.
            connection.pgconn.exec_(b"ROLLBACK")
        elif connection.pgconn.transaction_status == TransactionStatus.INERROR:
            connection.rollback()
    if connection.pgconn.transaction_status != TransactionStatus.IDLE:
        connection.close()


def _in_child() -> None:
    for connections in list(_all_pools):
        connections.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
