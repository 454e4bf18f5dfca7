"""LangGraph's `PostgresStore`, run in its own environment. A task on stdin, a result on stdout."""

import json
import sys
import time
from typing import Any

from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore

from benchmarks.embedder import DIMENSIONS, Embedder

MEASURED = ("memories", "measured")
_COPIES = (
    "INSERT INTO store(prefix, key, value) SELECT %s, key, value FROM store WHERE prefix = %s",
    "INSERT INTO store_vectors(prefix, key, field_name, embedding)"
    " SELECT %s, key, field_name, embedding FROM store_vectors WHERE prefix = %s",
)


def fill(store: PostgresStore, texts: dict[str, str], users: int) -> None:
    """The other users are copies of the measured one, to spare a million runs of the model."""
    store.setup()
    if not store.search(MEASURED, limit=1):
        store.batch([PutOp(MEASURED, id, {"text": text}) for id, text in texts.items()])
    for number in range(1, users):
        if store.get(namespace := ("memories", f"user-{number:04}"), next(iter(texts))) is None:
            with store.conn.transaction():
                for sql in _COPIES:
                    store.conn.execute(sql, (".".join(namespace), ".".join(MEASURED)))


def search(store: PostgresStore, embed: Embedder, questions: list[str]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {"search": [], "embedding": []}
    for question in questions[:20]:
        store.search(MEASURED, query=question, limit=10)
    for question in questions:
        start = time.perf_counter()
        hits = store.search(MEASURED, query=question, limit=10)
        middle = time.perf_counter()
        embed([question])
        found["embedding"].append(time.perf_counter() - middle)
        found["search"].append(middle - start)
        if len(hits) != 10:
            raise RuntimeError(f"LangGraph found {len(hits)} hits.")
    return found


def main(task: dict[str, Any]) -> None:
    embed = Embedder(task["model"])
    # "flat" is an exact search of the user's rows. The default is one HNSW index over all users.
    exact = {"ann_index_config": {"kind": "flat"}}
    index = {"dims": DIMENSIONS, "embed": embed, "fields": ["text"], **exact}
    with PostgresStore.from_conn_string(task["url"], index=index) as store:
        if "texts" in task:
            fill(store, task["texts"], task["users"])
        json.dump(
            search(store, embed, task["questions"]) if "questions" in task else {}, sys.stdout
        )


if __name__ == "__main__":
    main(json.load(sys.stdin))
