-- Times are Unix milliseconds.
CREATE TABLE users (
	id         INTEGER PRIMARY KEY, -- GitHub's
	login      TEXT NOT NULL,
	name       TEXT NOT NULL,
	email      TEXT NOT NULL,
	arrival    INTEGER NOT NULL -- 1 for the first to sign in, and so on
) STRICT;

CREATE TABLE sign_ins (
	hash       TEXT PRIMARY KEY, -- of the cookie
	owner      INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	expires_at INTEGER NOT NULL
) STRICT;
