-- One row. `seq` numbers every insert, edit and delete; the counts change in the same transaction as the rows.
CREATE TABLE totals (seq INTEGER NOT NULL, events INTEGER NOT NULL, sessions INTEGER NOT NULL, bytes INTEGER NOT NULL) STRICT;
INSERT INTO totals VALUES (0, 0, 0, 0);

-- A random token per commit, by which derived data tells this history from another that reached the same `seq`.
CREATE TABLE commits (seq INTEGER PRIMARY KEY, token INTEGER NOT NULL) STRICT;

-- The event or note numbered `target` was edited or deleted. Target 0: the session moved to another project.
CREATE TABLE changes (seq INTEGER PRIMARY KEY, target INTEGER NOT NULL, session INTEGER) STRICT;

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE projects (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL) STRICT;
CREATE TABLE folders (
  path TEXT PRIMARY KEY, project INTEGER NOT NULL, versioned INTEGER NOT NULL, certain INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, uid BLOB NOT NULL UNIQUE, agent TEXT NOT NULL, native TEXT NOT NULL,
  project INTEGER NOT NULL, cwd TEXT, root TEXT, branch TEXT, model TEXT, title TEXT, forked_from TEXT,
  automated INTEGER NOT NULL, author TEXT,
  started INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0, last_seq INTEGER NOT NULL DEFAULT 0,
  events INTEGER NOT NULL DEFAULT 0, prompts INTEGER NOT NULL DEFAULT 0, answers INTEGER NOT NULL DEFAULT 0,
  prose_bytes INTEGER NOT NULL DEFAULT 0, tool_bytes INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX sessions_by_native ON sessions (native);
CREATE INDEX sessions_by_project ON sessions (project, ended);
CREATE INDEX sessions_by_time ON sessions (ended);

-- A session's main conversation (named ''), and one more for each subagent.
CREATE TABLE threads (
  id INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, name TEXT NOT NULL,
  input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL, UNIQUE (session, name)
) STRICT;

-- Text and details are `len` bytes at `start` of the decompressed block. `thread` is the first that held the event.
CREATE TABLE events (
  seq INTEGER PRIMARY KEY, uid BLOB NOT NULL UNIQUE, thread INTEGER NOT NULL, kind INTEGER NOT NULL,
  time INTEGER NOT NULL, block INTEGER NOT NULL, start INTEGER NOT NULL, len INTEGER NOT NULL
) STRICT;
CREATE TABLE blocks (
  id INTEGER PRIMARY KEY AUTOINCREMENT, first INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL
) STRICT;

-- Every thread that holds an event. `shared` marks the threads other than its first, which are forks.
CREATE TABLE members (
  thread INTEGER NOT NULL, seq INTEGER NOT NULL, shared INTEGER NOT NULL, PRIMARY KEY (thread, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_shared ON members (seq) WHERE shared;

-- Revisions of notes, as JSON. `current` marks the newest head of each.
CREATE TABLE revisions (
  seq INTEGER PRIMARY KEY, revision BLOB NOT NULL UNIQUE, note BLOB NOT NULL, project INTEGER,
  current INTEGER NOT NULL, rank INTEGER NOT NULL, time INTEGER NOT NULL, body TEXT NOT NULL, checksum INTEGER NOT NULL
) STRICT;
CREATE INDEX revisions_by_note ON revisions (note);
CREATE INDEX revisions_by_rank ON revisions (project, rank, time) WHERE current;
CREATE INDEX revisions_by_time ON revisions (time) WHERE current;
CREATE TABLE citations (event BLOB NOT NULL, note BLOB NOT NULL, PRIMARY KEY (event, note)) STRICT, WITHOUT ROWID;

-- `subject` and `object` are in lower case, for matching.
CREATE TABLE facts (
  seq INTEGER PRIMARY KEY, uid BLOB NOT NULL UNIQUE, subject TEXT NOT NULL, object TEXT NOT NULL, project INTEGER,
  valid_from INTEGER NOT NULL, source BLOB, body TEXT NOT NULL
) STRICT;
CREATE INDEX facts_by_subject ON facts (subject, valid_from);
CREATE INDEX facts_by_object ON facts (object, valid_from);
CREATE INDEX facts_by_source ON facts (source) WHERE source IS NOT NULL;

-- What must not come back: single items by id, and rules. A `local` tombstone is retention's, and is not shared.
CREATE TABLE tombstones (
  seq INTEGER PRIMARY KEY, uid BLOB NOT NULL UNIQUE, project INTEGER, local INTEGER NOT NULL
) STRICT;
CREATE TABLE erasures (seq INTEGER PRIMARY KEY, rule TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE files (
  path TEXT PRIMARY KEY, source TEXT NOT NULL, version INTEGER NOT NULL, size INTEGER NOT NULL,
  modified INTEGER NOT NULL, unread INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE cursors (path TEXT PRIMARY KEY, cursor TEXT NOT NULL) STRICT;
CREATE TABLE unread (
  path TEXT NOT NULL, line INTEGER NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (path, line)
) STRICT, WITHOUT ROWID;

-- The curator's queue and its ledger.
CREATE TABLE jobs (
  kind TEXT NOT NULL, subject INTEGER NOT NULL, due INTEGER, body TEXT NOT NULL, PRIMARY KEY (kind, subject)
) STRICT;
CREATE INDEX jobs_by_due ON jobs (due) WHERE due IS NOT NULL;
CREATE TABLE calls (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject INTEGER NOT NULL, started INTEGER NOT NULL, ended INTEGER,
  input INTEGER NOT NULL, output INTEGER NOT NULL, failure TEXT
) STRICT;
CREATE INDEX calls_by_time ON calls (started);

-- How far sharing has come in each space, as JSON. It is here so that a restore rewinds it with the rest. No secrets.
CREATE TABLE sharing (space TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (space, key)) STRICT;
-- The stretches of `seq` that came from a space, and so are not sent back to it.
CREATE TABLE pulled (
  space TEXT NOT NULL, until INTEGER NOT NULL, after INTEGER NOT NULL, PRIMARY KEY (space, until)
) STRICT, WITHOUT ROWID;
-- What a teammate took back: an item, or a span of a session. Unlike a tombstone, it bars only that author's copies.
CREATE TABLE retractions (
  author TEXT NOT NULL, uid BLOB NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL,
  PRIMARY KEY (author, uid, since, until)
) STRICT, WITHOUT ROWID;
-- The ends of facts that have not arrived yet.
CREATE TABLE fact_ends (uid BLOB PRIMARY KEY, time INTEGER NOT NULL) STRICT, WITHOUT ROWID;
