-- A turn outlives its chat, and holds none of its text. Times are Unix milliseconds, and NULL is what wasn't reported.
CREATE TABLE turns (
	id          TEXT PRIMARY KEY,
	owner       INTEGER NOT NULL REFERENCES users,
	session     TEXT NOT NULL,
	runtime     TEXT NOT NULL,
	model       TEXT NOT NULL,
	project     TEXT NOT NULL,
	started_at  INTEGER NOT NULL,
	ended_at    INTEGER NOT NULL,
	outcome     TEXT NOT NULL,
	tool_calls  INTEGER NOT NULL,
	input       INTEGER,
	output      INTEGER,
	cache_read  INTEGER,
	cache_write INTEGER,
	reasoning   INTEGER,
	tokens      INTEGER,
	usd         REAL
) STRICT;
CREATE INDEX turns_by_time ON turns (started_at);
