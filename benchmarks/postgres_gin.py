"""What it costs to fetch a query's postings from the store, and from a GIN index of its terms."""

import time
from collections.abc import Sequence
from functools import partial

import psycopg

from citemem import Memory
from citemem.index.document import document
from citemem.index.terms import content_terms
from citemem.protocols.store import Reader

_FETCH = (
    "SELECT term, (SELECT string_agg(int8send(key), '') FROM gin WHERE terms @> ARRAY[term])"
    " FROM unnest(%s::text[]) AS term"
)


def time_postings(url: str, user: str, questions: Sequence[str]) -> list[list[float]]:
    """Seconds for each question: packed, then GIN. GIN's table holds this user alone."""
    packed, gin = [], []
    with Memory(url, user=user) as memory, psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SET temp_buffers = '256MB'; SET enable_seqscan = off; SET jit = off")
        connection.execute('CREATE TEMPORARY TABLE gin(key bigserial, terms text[] COLLATE "C")')
        with connection.cursor().copy("COPY gin(terms) FROM STDIN") as copy:
            for session in memory.sessions():
                for message in memory.messages(session.id):
                    copy.write_row([list(document(message).terms)])
        connection.execute("CREATE INDEX ON gin USING gin(terms)")
        connection.execute("VACUUM ANALYZE gin")
        for terms in [sorted(content_terms(question)) for question in questions] * 2:
            packed.append(memory._store.read(partial(_packed, terms)))
            start = time.perf_counter()
            connection.execute(_FETCH, [terms], binary=True).fetchall()
            gin.append(time.perf_counter() - start)
    return [seconds[len(questions) :] for seconds in (packed, gin)]


def _packed(terms: list[str], reader: Reader) -> float:
    start = time.perf_counter()
    reader.index.postings(terms, ["message"])
    return time.perf_counter() - start
