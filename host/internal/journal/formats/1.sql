-- Format 1. Times are Unix seconds, and money is millionths of a US dollar.

CREATE TABLE conversations (
  name TEXT PRIMARY KEY,
  updated_at INTEGER NOT NULL,
  head INTEGER NOT NULL,
  start INTEGER NOT NULL,
  tools TEXT NOT NULL,
  notes TEXT NOT NULL DEFAULT '{}'
) WITHOUT ROWID;

CREATE TABLE messages (
  conversation TEXT NOT NULL,
  seq INTEGER NOT NULL,
  at INTEGER NOT NULL,
  outside INTEGER NOT NULL,
  omitted INTEGER NOT NULL DEFAULT 0,
  body BLOB NOT NULL,
  UNIQUE (conversation, seq)
);

CREATE TABLE audit (
  at INTEGER NOT NULL,
  conversation TEXT NOT NULL,
  who TEXT NOT NULL,
  tool TEXT NOT NULL,
  subject TEXT NOT NULL,
  verdict TEXT NOT NULL,
  rule TEXT NOT NULL,
  reason TEXT NOT NULL
);

CREATE TABLE actions (at INTEGER NOT NULL);

CREATE TABLE spend (
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  conversation TEXT NOT NULL,
  calls INTEGER NOT NULL,
  unpriced INTEGER NOT NULL,
  input INTEGER NOT NULL,
  cached INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  PRIMARY KEY (day, model, conversation)
) WITHOUT ROWID;

CREATE TABLE daily_spend (day TEXT PRIMARY KEY, cost INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;

CREATE INDEX passing_facts ON facts (expires_at) WHERE expires_at < 9223372036854775807;

-- An entry is open until it has an outcome. After that it is kept, without its work, so that a repeat can be told.
CREATE TABLE inbox (
  id INTEGER PRIMARY KEY,
  source TEXT NOT NULL,
  key TEXT NOT NULL,
  work BLOB,
  conversation TEXT NOT NULL DEFAULT '',
  began INTEGER NOT NULL DEFAULT 0,
  acting INTEGER NOT NULL DEFAULT 0,
  restarts INTEGER NOT NULL DEFAULT 0,
  draft TEXT NOT NULL DEFAULT '',
  outcome BLOB,
  expires_at INTEGER,
  UNIQUE (source, key)
);

CREATE INDEX open_inbox ON inbox (id) WHERE outcome IS NULL;

-- A key is the source and the key of the work that sends it, and then a name of its own.
CREATE TABLE outbox (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  place TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'waiting',
  parts_sent INTEGER NOT NULL DEFAULT 0,
  attempts INTEGER NOT NULL DEFAULT 0,
  doubts INTEGER NOT NULL DEFAULT 0,
  not_before_ms INTEGER NOT NULL DEFAULT 0,
  error TEXT NOT NULL DEFAULT '',
  message_id TEXT NOT NULL DEFAULT '',
  body BLOB
);

CREATE INDEX waiting_outbox ON outbox (place, id) WHERE state = 'waiting';
