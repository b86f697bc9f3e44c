-- Format 1's indexes left out the middle of an event of over a megabyte. Marked as changed, it is indexed again.
INSERT INTO changes
  SELECT (SELECT seq FROM totals) + row_number() OVER (ORDER BY e.seq), e.seq, t.session
  FROM events e JOIN threads t ON t.id = e.thread WHERE e.len > 1024 * 1024;
UPDATE totals SET seq = max(seq, coalesce((SELECT max(seq) FROM changes), 0));
INSERT OR IGNORE INTO commits SELECT seq, random() | 1 FROM totals WHERE seq > 0;

-- The stored events have yet to be searched for clues.
INSERT INTO settings SELECT 'projects.unread_through', seq FROM totals WHERE seq > 0;
