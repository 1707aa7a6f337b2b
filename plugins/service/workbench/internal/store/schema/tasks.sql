-- The chats that the owner's Reef agent has started.
CREATE TABLE tasks (
	session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	owed    INTEGER NOT NULL, -- the owner has yet to be told how its last message ended
	result  TEXT NOT NULL     -- how, or empty until it has
) STRICT;
