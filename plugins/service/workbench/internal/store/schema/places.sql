CREATE TABLE vault_keys (
	id  TEXT PRIMARY KEY,
	key BLOB NOT NULL
) STRICT;

CREATE TABLE targets (
	id       TEXT PRIMARY KEY,
	active   INTEGER NOT NULL,
	settings TEXT NOT NULL, -- JSON
	secrets  TEXT NOT NULL, -- an envelope
	checked  TEXT NOT NULL  -- JSON
) STRICT;
CREATE UNIQUE INDEX one_active_target ON targets (active) WHERE active;

CREATE TABLE environments (
	owner  INTEGER PRIMARY KEY REFERENCES users,
	name   TEXT NOT NULL UNIQUE, -- stays when the login changes
	target TEXT NOT NULL,        -- empty while it is only a home
	engine TEXT NOT NULL
) STRICT;

-- Times are Unix milliseconds.
CREATE TABLE projects (
	id         TEXT PRIMARY KEY,
	owner      INTEGER NOT NULL REFERENCES users,
	name       TEXT NOT NULL,
	repository TEXT NOT NULL,
	target     TEXT NOT NULL, -- empty on the host
	root       TEXT NOT NULL,
	state      TEXT NOT NULL,
	problem    TEXT NOT NULL DEFAULT '',
	pending    TEXT NOT NULL DEFAULT '',   -- what is blocked
	saved      TEXT NOT NULL DEFAULT '[]', -- the newest WIP branches, as JSON
	cloned     TEXT NOT NULL DEFAULT '',   -- the tips that came with the clone, one a line
	retained   INTEGER,                    -- while the archive may be aside: its inode, or 0 if there was none
	active_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE git_tokens (
	owner    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	host     TEXT NOT NULL,
	username TEXT NOT NULL,
	token    TEXT NOT NULL, -- an envelope
	PRIMARY KEY (owner, host)
) STRICT;

CREATE TABLE project_lifetime (
	max_running  INTEGER NOT NULL,
	stop_minutes INTEGER NOT NULL,
	reclaim_days INTEGER NOT NULL
) STRICT;
