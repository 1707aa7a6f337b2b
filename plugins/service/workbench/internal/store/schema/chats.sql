-- All that decides what a chat does is here. Its log in the archive is only ever shown.
CREATE TABLE chats (
	session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	native  TEXT NOT NULL, -- the runtime's own id of the conversation
	usd     REAL NOT NULL, -- its last running total
	picks   TEXT NOT NULL, -- JSON: the model and the effort
	queue   TEXT NOT NULL, -- JSON: the messages that wait
	draft   TEXT NOT NULL  -- JSON
) STRICT;

-- What an account last picked for a runtime, which its next chat starts with.
CREATE TABLE last_picks (
	owner    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	runtime  TEXT NOT NULL,
	category TEXT NOT NULL,
	value    TEXT NOT NULL,
	PRIMARY KEY (owner, runtime, category)
) STRICT;
