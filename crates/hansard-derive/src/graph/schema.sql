-- `since` is where the record stood at the last reset. The counts change in the same transaction as the rows.
CREATE TABLE state (seq INTEGER, token INTEGER, since INTEGER, nodes INTEGER, edges INTEGER, version INTEGER);

-- `term` is the start of the name (of a file's last part) in lower case. One index finds a node by name and by identity.
CREATE TABLE nodes (id INTEGER PRIMARY KEY, term TEXT, hash INTEGER, kind INTEGER, project INTEGER, name TEXT, degree INTEGER);
CREATE UNIQUE INDEX nodes_by_term ON nodes (term, hash);
CREATE INDEX nodes_by_degree ON nodes (degree) WHERE degree > 2;

-- `owner` is the node of the session that the edge came from, or 0 if that is `src`.
-- `last`, `passed` and `failed` are the numbers of the events that are its evidence.
CREATE TABLE edges (
  src INTEGER, relation INTEGER, dst INTEGER, owner INTEGER,
  count INTEGER, failures INTEGER, last INTEGER, passed INTEGER, failed INTEGER, time INTEGER,
  PRIMARY KEY (src, relation, dst, owner)
) WITHOUT ROWID;
CREATE INDEX edges_by_dst ON edges (dst, relation);
CREATE INDEX edges_by_owner ON edges (owner) WHERE owner != 0;

-- A session by its id, or a note by minus its revision's number. `plan` is the last call that set a plan.
CREATE TABLE owners (id INTEGER PRIMARY KEY, node INTEGER, plan INTEGER);

-- Each failure of a command in a session. `fixed` is the result in which the same kind of command next passed.
CREATE TABLE failures (
  owner INTEGER, seq INTEGER, task INTEGER, command INTEGER, error INTEGER, fixed INTEGER, PRIMARY KEY (owner, seq)
) WITHOUT ROWID;
CREATE INDEX failures_open ON failures (owner, task) WHERE fixed IS NULL;
