CREATE TABLE profiles (
	id      TEXT PRIMARY KEY,
	name    TEXT NOT NULL,
	runtime TEXT NOT NULL,
	active  INTEGER NOT NULL,
	model   TEXT NOT NULL,
	args    TEXT NOT NULL, -- a JSON list
	env     TEXT NOT NULL  -- a JSON list of NAME=value
) STRICT;
CREATE UNIQUE INDEX one_active_profile ON profiles (runtime) WHERE active;
