"""The tables, and the numbered migrations that make them.

Every key starts with `owner`, a hash of the user's name. Text that comes from outside is `bytea`
in UTF-8, since `text` refuses NUL. A name can outgrow an index entry, so keys hold its hash.
"""

from citemem.errors import StoreError
from citemem.model.ids import digest
from citemem.stores.postgres.pool import Connection

_FIRST = """
CREATE TABLE users(
    owner uuid PRIMARY KEY, name bytea, generation text NOT NULL DEFAULT '', terms text NOT NULL,
    numbers bigint NOT NULL DEFAULT 0, indexed bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);
CREATE TABLE receipts(owner uuid, at timestamptz, token uuid, PRIMARY KEY(owner, at, token));
CREATE TABLE leases(
    owner uuid, key uuid, holder uuid NOT NULL, expires timestamptz NOT NULL,
    PRIMARY KEY(owner, key)
);

CREATE TABLE entries(
    owner uuid, entry_key text, key bigint, id uuid, kind smallint, place bigint, project bytea,
    confirmed boolean, pinned boolean, updated bigint, position bigint, canonical uuid,
    searchable bytea, json bytea, PRIMARY KEY(owner, entry_key)
);
CREATE UNIQUE INDEX entries_by_key ON entries(owner, key);
CREATE INDEX entries_by_id ON entries(owner, id);
CREATE INDEX entries_by_text ON entries(owner, canonical) WHERE canonical IS NOT NULL;
CREATE INDEX entries_by_age ON entries(owner, kind, pinned, updated, position) WHERE confirmed;
CREATE TABLE history(
    owner uuid, id uuid, version text, entry_key text, position bigint, json bytea,
    PRIMARY KEY(owner, id, version)
);
CREATE TABLE sessions(
    owner uuid, session uuid, place bigint, number bigint, name bytea, handle bytea, project bytea,
    messages integer, last_seq integer, started bigint, ended bigint,
    PRIMARY KEY(owner, session, place)
);
CREATE INDEX sessions_by_handle ON sessions(owner, handle);
CREATE TABLE messages(
    owner uuid, key bigint, place bigint, turn integer, hidden boolean, role text, at text,
    said text, sent text, session bytea, project bytea, name bytea, given_id bytea, text bytea,
    PRIMARY KEY(owner, key)
);
CREATE INDEX messages_by_mark ON messages(owner, sent, key) WHERE sent IS NOT NULL;
CREATE TABLE ties(owner uuid, entry_key text, turns bytea, PRIMARY KEY(owner, entry_key));
CREATE TABLE tied(
    owner uuid, session uuid, turn integer, entry_key text,
    PRIMARY KEY(owner, session, turn, entry_key)
);
CREATE TABLE state(owner uuid, shelf text, key text, json bytea, PRIMARY KEY(owner, shelf, key));
CREATE TABLE passes(owner uuid, position bigint, json bytea, PRIMARY KEY(owner, position));

CREATE TABLE documents(
    owner uuid, key bigint, place bigint, at bigint, origin bigint, shape integer, block integer,
    kind smallint, speaker bytea, PRIMARY KEY(owner, key)
);
CREATE INDEX documents_by_time ON documents(owner, at, origin, key) WHERE block >= 0;
CREATE TABLE postings(
    owner uuid, place bigint, block integer, kind smallint, term bytea, run bytea,
    PRIMARY KEY(owner, term, kind, place, block)
) WITH (fillfactor = 80, toast_tuple_target = 8160);
CREATE TABLE tallies(
    owner uuid, label bytea, place bigint, count bigint, PRIMARY KEY(owner, label, place)
) WITH (fillfactor = 50);
CREATE TABLE models(owner uuid, model uuid, position bigint, PRIMARY KEY(owner, model));
CREATE TABLE unembedded(
    owner uuid, key bigint, model uuid, place bigint, PRIMARY KEY(owner, key, model),
    FOREIGN KEY(owner, key) REFERENCES documents ON DELETE CASCADE,
    FOREIGN KEY(owner, model) REFERENCES models ON DELETE CASCADE
);

-- So that a plan suits the largest user, not the average one.
ALTER TABLE entries ALTER owner SET (n_distinct = 1);
ALTER TABLE sessions ALTER owner SET (n_distinct = 1);
ALTER TABLE messages ALTER owner SET (n_distinct = 1);
ALTER TABLE documents ALTER owner SET (n_distinct = 1);
ALTER TABLE postings ALTER owner SET (n_distinct = 1);
"""
_SECOND = """
UPDATE state SET shelf = 'tombstones' WHERE shelf = 'erased' AND key = 'entries';
ALTER TABLE entries ALTER pinned TYPE smallint USING pinned::integer * 100;
ALTER TABLE entries RENAME pinned TO weight;
ALTER TABLE messages ADD details bytea, ADD marks text;
DROP INDEX messages_by_mark;
CREATE INDEX messages_by_id ON messages(owner, sha256(given_id), key) WHERE given_id IS NOT NULL;

CREATE TABLE links(owner uuid, key text, json bytea, in_force boolean, PRIMARY KEY(owner, key));
CREATE TABLE linked(
    owner uuid, session uuid, seq integer, key text, PRIMARY KEY(owner, session, seq, key)
);
CREATE TABLE watched(owner uuid, word bytea, key text, share real, PRIMARY KEY(owner, word, key));
INSERT INTO links SELECT owner, entry_key, '{"turns":'::bytea || turns || '}'::bytea, NOT EXISTS (
    SELECT FROM entries WHERE owner = ties.owner AND entry_key = ties.entry_key
) FROM ties WHERE turns <> '[]'::bytea;
INSERT INTO linked SELECT owner, session, turn, entry_key FROM tied;
INSERT INTO watched SELECT owner, 'unswept', key, 1 FROM links WHERE in_force;
DROP TABLE ties, tied;

CREATE TABLE shown(
    owner uuid, session uuid, position bigint, json bytea, PRIMARY KEY(owner, session, position)
);
"""
# Version 1 made `vectors`, on pgvector, for the first embedder. It held one vector for a text's two
# ends, which cannot stand for its parts, so the texts are embedded again.
_THIRD = """
DROP TABLE IF EXISTS vectors;
DELETE FROM models;
ALTER TABLE models ADD token uuid, ADD last_row bigint NOT NULL DEFAULT 0;
CREATE TABLE vectors(
    owner uuid, key bigint, model uuid, row bigint, place bigint, kind smallint, sketch bytea,
    numbers bytea, PRIMARY KEY(owner, key, model),
    FOREIGN KEY(owner, key) REFERENCES documents ON DELETE CASCADE,
    FOREIGN KEY(owner, model) REFERENCES models ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);
CREATE INDEX vectors_by_row ON vectors(owner, model, row);
ALTER TABLE vectors ALTER owner SET (n_distinct = 1), ALTER numbers SET STORAGE EXTERNAL;
"""
_FOURTH = "ALTER TABLE documents ADD wording bigint"
_FIFTH = """
ALTER TABLE entries ADD expires bigint;
CREATE INDEX entries_by_expiry ON entries(owner, expires) WHERE expires IS NOT NULL;
"""
MIGRATIONS = (_FIRST, _SECOND, _THIRD, _FOURTH, _FIFTH)
"""Only ever add to it. A schema's version is how many of these it has had."""


def has_table(connection: Connection, schema: str, table: str) -> bool:
    sql = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = %s"
    return connection.execute(sql, (schema, table)).fetchone() is not None


def version(connection: Connection, schema: str) -> int:
    """0 if there are no tables. A later version than ours is refused."""
    if not has_table(connection, schema, "citemem_version"):
        return 0
    row = connection.execute(f'SELECT version FROM "{schema}".citemem_version').fetchone()
    found: int = row[0] if row else 0
    if found > len(MIGRATIONS):
        raise StoreError(
            f"The schema {schema} is at version {found}, and this citemem reads version "
            f"{len(MIGRATIONS)}. Upgrade citemem to open it."
        )
    return found


def lock(connection: Connection, name: str) -> None:
    """Until the transaction ends, keeps others from making the thing of this name."""
    number = int(digest("citemem", name, size=7), 16)
    connection.execute(f"SELECT pg_advisory_xact_lock({number})", prepare=False)


def migrate(connection: Connection, schema: str) -> None:
    connection.execute(
        f'BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = "{schema}"', prepare=False
    )
    lock(connection, schema)
    done = version(connection, schema)
    steps = [*MIGRATIONS[done:], f"UPDATE citemem_version SET version = {len(MIGRATIONS)}"]
    if done:  # waits for the transactions that rely on the old version
        steps.insert(0, "LOCK citemem_version")
    else:
        steps.insert(0, "CREATE TABLE citemem_version AS SELECT 0 AS version")
        # IF NOT EXISTS would need the right to create schemas even where this one was made for us.
        sql = "SELECT FROM pg_namespace WHERE nspname = %s"
        if connection.execute(sql, [schema]).fetchone() is None:
            steps.insert(0, f'CREATE SCHEMA "{schema}"')
    if done < len(MIGRATIONS):
        connection.execute(";".join(steps), prepare=False)
    connection.commit()
