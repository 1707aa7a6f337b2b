-- A root that is here for two owners is closed to both.
CREATE TABLE roots (
	path  TEXT NOT NULL,
	owner INTEGER NOT NULL REFERENCES users,
	PRIMARY KEY (path, owner)
) STRICT;

-- Times are Unix milliseconds.
CREATE TABLE sessions (
	id         TEXT PRIMARY KEY,
	owner      INTEGER NOT NULL REFERENCES users,
	kind       TEXT NOT NULL,
	name       TEXT NOT NULL,
	runtime    TEXT NOT NULL,
	command    TEXT NOT NULL,
	bypass     INTEGER NOT NULL,
	dir        TEXT NOT NULL,
	root       TEXT NOT NULL,
	project    TEXT NOT NULL,
	parent     TEXT NOT NULL,
	created_at INTEGER NOT NULL,
	updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_owner ON sessions (owner, updated_at);

CREATE TABLE tabs (
	owner  INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
	layout TEXT NOT NULL
) STRICT;
