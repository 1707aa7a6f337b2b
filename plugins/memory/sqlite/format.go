package sqlite

import "github.com/reef/reef/plugins/internal/dbformat"

const tunePostings = "INSERT INTO postings (postings, rank) VALUES ('pgsz', 980), ('automerge', 2), ('crisismerge', 4);"

// formats has the statements that lead to each version of the file from the one before. Every launch parses the schema, so it is kept small.
var formats = [dbformat.Memory]string{
	// Table postings is the full-text index of entries.terms, which is kept because FTS5 must be told an entry's exact terms
	// to remove them. Each commit adds a segment to that index, and each search visits them all, so they merge early.
	`
CREATE TABLE entries (
	id INTEGER PRIMARY KEY, scope TEXT, key TEXT, category TEXT, conversation TEXT,
	updated_at INTEGER, doc INTEGER, terms TEXT, content TEXT, UNIQUE (scope, key));
CREATE INDEX entries_by_age ON entries (scope);
CREATE VIRTUAL TABLE postings USING fts5 (terms, content='', columnsize=0, detail=none, tokenize=ascii);
` + tunePostings,

	// An entry with a space has a row in vectors, under its own id. A cell that is the root of a tree has that tree's name.
	`
ALTER TABLE entries ADD space TEXT DEFAULT '';
DROP INDEX entries_by_age;
CREATE INDEX entries_by_age ON entries (scope, updated_at);
CREATE INDEX entries_by_space ON entries (space);
CREATE TABLE vectors (id INTEGER PRIMARY KEY, cell INTEGER, vector BLOB);
CREATE TABLE cells (id INTEGER PRIMARY KEY, root TEXT UNIQUE, centre BLOB, members BLOB);`,
}
