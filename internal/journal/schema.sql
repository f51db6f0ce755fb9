CREATE TABLE IF NOT EXISTS runs (
  n    INTEGER PRIMARY KEY, -- order of creation
  id   TEXT NOT NULL UNIQUE,
  seq  INTEGER NOT NULL,    -- seq and hash of the last record, so that a lost tail shows
  hash TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS records (
  run  TEXT NOT NULL,
  seq  INTEGER NOT NULL,
  time INTEGER NOT NULL,    -- Unix nanoseconds
  kind TEXT NOT NULL,
  body TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (run, seq)
);
CREATE TABLE IF NOT EXISTS settings (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;
