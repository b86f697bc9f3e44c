-- Format 2 only adds tables, so that a reader can open format 1 with empty ones in their place.

-- A row of `projects` is one address of a project, a remote or a folder, and the `project` column of format 1's tables
-- is the address that the row was recorded at. This table says which addresses are one project, under what key and
-- name. `project` is the lowest id among them. An address that is not listed is a project by itself.
CREATE TABLE ties (address INTEGER PRIMARY KEY, project INTEGER NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL) STRICT;
CREATE INDEX ties_by_project ON ties (project);

-- What shows which repository an address is. There are only numbers here, so there is no text to forget.
CREATE TABLE clues (
  id INTEGER PRIMARY KEY, address INTEGER NOT NULL, kind INTEGER NOT NULL, value INTEGER NOT NULL,
  detail INTEGER NOT NULL, UNIQUE (kind, value, detail, address)
) STRICT;
-- The repositories that were found on this disk, by the hash of their path. `surveyed` is the last clue that has been
-- compared with the repository's own history.
CREATE TABLE checkouts (folder INTEGER PRIMARY KEY, seen INTEGER NOT NULL, surveyed INTEGER NOT NULL) STRICT;
-- What the user has said of projects, as JSON, in order. It overrules the clues.
CREATE TABLE decisions (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

-- An event, revision, fact or session of a teammate's that they have cut a string out of, and how many cuts it then had.
CREATE TABLE cuts (uid BLOB PRIMARY KEY, count INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- For each table whose rows have no checksum of their own, the sum of the hashes of its rows.
CREATE TABLE checksums (name TEXT PRIMARY KEY, sum INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- The tokens of each model call in a transcript. `uid` is the same in every fork, so a call counts once.
CREATE TABLE token_use (
  uid BLOB PRIMARY KEY, thread INTEGER NOT NULL, time INTEGER NOT NULL, model TEXT NOT NULL, input INTEGER NOT NULL,
  cache_write INTEGER NOT NULL, cache_read INTEGER NOT NULL, output INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX token_use_by_thread ON token_use (thread, time);
