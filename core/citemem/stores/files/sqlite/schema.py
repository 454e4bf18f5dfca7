"""The tables of one user's index."""

from citemem.index import terms
from citemem.index.keys import SEQ_BITS
from citemem.model.ids import digest
from citemem.stores.files.sqlite import postings

SCHEMA = f"""
CREATE TABLE meta(generation TEXT, number INTEGER);
INSERT INTO meta VALUES ('', 0);
CREATE TABLE files(
    path TEXT PRIMARY KEY, folder TEXT, stamp INTEGER, project TEXT,
    readable INTEGER, problems TEXT, last_lesson INTEGER
);
CREATE INDEX files_by_folder ON files(folder);
CREATE INDEX files_in_projects ON files(folder) WHERE project IS NOT NULL;
CREATE INDEX files_with_lessons ON files(last_lesson) WHERE last_lesson;
CREATE TABLE entries(
    key INTEGER PRIMARY KEY, path TEXT, position INTEGER, chunk TEXT, claimed TEXT, flaws TEXT,
    id TEXT, entry_key TEXT, kind TEXT, project TEXT, confirmed INTEGER, weight INTEGER,
    updated INTEGER, canonical TEXT, searchable TEXT, json TEXT, identity TEXT, expires INTEGER
);
CREATE INDEX entries_by_path ON entries(path, position, chunk);
CREATE INDEX entries_renamed ON entries(path) WHERE claimed != id;
CREATE INDEX entries_by_id ON entries(id);
CREATE INDEX entries_by_key ON entries(entry_key);
CREATE INDEX entries_by_identity ON entries(identity);
CREATE INDEX entries_by_text ON entries(canonical) WHERE canonical IS NOT NULL;
CREATE INDEX entries_by_age
    ON entries(kind, confirmed, weight, updated, position, id, project, expires);
CREATE INDEX entries_by_expiry ON entries(expires) WHERE expires IS NOT NULL;
CREATE INDEX entries_by_time ON entries(updated, position, id, kind, project);
-- Filled and emptied within one update of the index. An entry that left has its JSON.
CREATE TABLE moves(identity TEXT, entry_key TEXT, json TEXT);
CREATE TRIGGER entry_came AFTER INSERT ON entries BEGIN
    INSERT INTO moves VALUES (new.identity, new.entry_key, NULL);
END;
CREATE TRIGGER entry_left AFTER DELETE ON entries BEGIN
    INSERT INTO moves VALUES (old.identity, old.entry_key, old.json);
END;
CREATE TABLE sessions(number INTEGER PRIMARY KEY, id TEXT UNIQUE, handle TEXT, path TEXT UNIQUE);
CREATE INDEX sessions_by_handle ON sessions(handle);
CREATE TABLE activity(
    number INTEGER, project TEXT, messages INTEGER, last_seq INTEGER, started INTEGER,
    ended INTEGER, PRIMARY KEY(number, project)
) WITHOUT ROWID;
CREATE TABLE messages(
    key INTEGER PRIMARY KEY, role TEXT, at TEXT, name TEXT, given_id TEXT, project TEXT,
    turn INTEGER, hidden INTEGER, marks TEXT, content_hash TEXT, id_hash TEXT, details TEXT,
    text TEXT
);
CREATE INDEX messages_by_id ON messages(key >> {SEQ_BITS}, given_id)
    WHERE given_id IS NOT NULL;
CREATE TABLE links(key TEXT PRIMARY KEY, json TEXT, in_force INTEGER);
CREATE TABLE linked(
    session TEXT, seq INTEGER, key TEXT, PRIMARY KEY(session, seq, key)
) WITHOUT ROWID;
CREATE TABLE watched(word TEXT, key TEXT, share REAL, PRIMARY KEY(word, key)) WITHOUT ROWID;
CREATE TABLE unposted(key INTEGER PRIMARY KEY);
{postings.SCHEMA}
CREATE TABLE folders(name TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
"""
_REVISION = "2"
"""Raise it with any change to what a file's text becomes in these tables."""
FILE_NAME = f"{digest(_REVISION, SCHEMA, terms.VERSION, size=4)}.sqlite3"
