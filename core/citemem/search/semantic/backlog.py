"""Embedding the documents that have no vectors yet, in the caller's thread or in the background."""

from __future__ import annotations

import atexit
import logging
import threading
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from citemem import forks
from citemem.errors import StoreError
from citemem.index.document import searched_text
from citemem.search.semantic.embedder import EmbeddingFailed
from citemem.search.semantic.parts import parts

if TYPE_CHECKING:
    from citemem.index.vectors import Embedded
    from citemem.model.scope import Scope
    from citemem.protocols.store import Changes, Reader
    from citemem.scoped_store import ScopedStore
    from citemem.search.semantic.embedder import Embedder, Matrix

_BATCH = 256
"""The most texts that the model is sent at once."""
_BACKGROUND_BATCH = 48
"""Fewer, so that other users and `stop` soon get their turn."""
_STOP_SECONDS = 3

_log = logging.getLogger("citemem")


class Backlog:
    """Its thread exists only while there is work. What is left undone stays noted in the store."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._lock = forks.thread_lock()
        self._queue: dict[Scope, tuple[ScopedStore, threading.Event]] = {}
        self._thread: threading.Thread | None = None
        self._busy: WeakValueDictionary[str | None, threading.Lock] = WeakValueDictionary()
        """By user, the lock of a batch that is being embedded."""
        self._refused: set[int] = set()
        """Hashes of the texts that the model refused once, while it took others."""

    def embed_all(self, store: ScopedStore) -> None:
        """Returns once everything that the scope sees has its vectors."""
        while self._embed_batch(store, _BATCH):
            pass

    def embed_soon(self, store: ScopedStore) -> threading.Event:
        """Starts on the scope in the background. The event is set once it is done or failed."""
        with self._lock:
            _, done = self._queue.setdefault(store.scope, (store, threading.Event()))
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="citemem-embed", daemon=True)
                self._thread.start()
                # A model's native code may crash if the interpreter ends under it.
                atexit.register(self.stop)
        return done

    def stop(self) -> None:
        """Lets the batch in hand finish, so that even a short-lived process makes progress."""
        with self._lock:
            thread, self._thread = self._thread, None
            self._queue.clear()
            atexit.unregister(self.stop)
        if thread:
            thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        while work := self._take_work():
            store, done = work
            try:
                more = self._embed_batch(store, _BACKGROUND_BATCH)
            except Exception as error:
                _log.warning("Embedding stopped, and the next search will try again: %s", error)
                store.reporter().outage("embed", error)
                more = False
            with self._lock:
                if more and self._thread is threading.current_thread():
                    self._queue.setdefault(store.scope, work)
                else:
                    done.set()

    def _take_work(self) -> tuple[ScopedStore, threading.Event] | None:
        with self._lock:
            if self._thread is not threading.current_thread():
                return None
            if self._queue:
                return self._queue.pop(next(iter(self._queue)))
            self._thread = None
            atexit.unregister(self.stop)
            return None

    def _embed_batch(self, store: ScopedStore, size: int) -> bool:
        """Embeds about `size` parts. False if that was all."""
        with self._lock:
            busy = self._busy.setdefault(store.scope.user, forks.thread_lock())
        with busy:  # or two threads would send the model the same texts
            keys, texts = store.read(partial(self._missing, size))
            redacted = store.read(partial(_redacted, texts)) if store.settings.redact else ()
            batch: dict[int, list[str]] = {}
            for key, text in texts.items():
                if sum(map(len, batch.values())) < size:
                    batch[key] = parts(text if key in redacted else store.settings.redact(text))
            if not batch:
                return False
            embedded = self._embedded(batch, size)
            store.write(partial(self._save, texts, embedded))
            if len(batch) == len(texts) and len(keys) < size:
                return False
            if embedded and store.read(partial(self._missing, size)) == (keys, texts):
                raise StoreError("The store did not keep the vectors that it was given.")
            return True

    def _missing(self, limit: int, reader: Reader) -> tuple[list[int], dict[int, str]]:
        keys = reader.index.vectors(self.embedder.name).missing(limit)
        return keys, _texts(keys, reader)

    def _embedded(self, batch: dict[int, list[str]], size: int) -> dict[int, Embedded]:
        distinct = list(dict.fromkeys(part for each in batch.values() for part in each))
        vectors: dict[str, Matrix] = {}
        for start in range(0, len(distinct), size):
            vectors |= self._vectors(distinct[start : start + size])
        return {
            key: self.embedder.document([vectors[part] for part in each])
            for key, each in batch.items()
            if vectors.keys() >= set(each)
        }

    def _vectors(self, texts: list[str]) -> dict[str, Matrix]:
        """A text that the model refuses is left out. If it is refused again, it is left blank."""
        try:
            return dict(zip(texts, self.embedder.texts(texts), strict=True))
        except EmbeddingFailed as error:
            self.embedder.check()
            if half := len(texts) // 2:
                return self._vectors(texts[:half]) | self._vectors(texts[half:])
            if hash(texts[0]) in self._refused:
                _log.warning("%s Only its words will find the text that it refuses.", error)
                return {texts[0]: self.embedder.blank()}
            _log.warning("%s That text will be tried again.", error)
            self._refused.add(hash(texts[0]))
            return {}

    def _save(
        self, texts: dict[int, str], made: dict[int, Embedded], reader: Reader, changes: Changes
    ) -> None:
        # Meanwhile a text may have changed, or a rebuilt index given its key to another.
        current = _texts(made, reader)
        if unchanged := {key: made[key] for key in current if current[key] == texts[key]}:
            changes.vectors[self.embedder.name] = unchanged


def _redacted(keys: Collection[int], reader: Reader) -> set[int]:
    """Other texts may have been typed into a file, or stored by a program without `redact`."""
    hits = reader.index.hits(keys) if keys else {}
    return {key for key, hit in hits.items() if hit.kind == "message" and hit.redacted}


def _texts(keys: Collection[int], reader: Reader) -> dict[int, str]:
    hits = reader.index.hits(keys) if keys else {}
    return {key: searched_text(hit) for key, hit in hits.items()}
