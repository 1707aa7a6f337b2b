package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reef/reef/plugins/memory/internal/bounds"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored"
)

// formatVersion covers the tables, and the way that terms are made.
const formatVersion = 1

const createTables = `
CREATE TABLE {format} (version integer NOT NULL);
CREATE TABLE {entries} (
	id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	scope        text NOT NULL,
	key          text NOT NULL,
	content      text NOT NULL,
	category     text NOT NULL,
	conversation text NOT NULL,
	updated_at   timestamptz NOT NULL,
	terms        text[] NOT NULL,
	UNIQUE (scope, key)
);
CREATE INDEX ON {entries} (scope, updated_at, id);
-- A term's entries lie in the order that breaks ties, so a search can stop early.
CREATE TABLE {terms} (
	scope_hash bigint,
	term       text COLLATE "C",
	rank       smallint,
	id         bigint REFERENCES {entries} ON DELETE CASCADE,
	PRIMARY KEY (scope_hash, term, rank, id)
);
CREATE INDEX ON {terms} (id)`

const createVectors = `
CREATE TABLE {vectors} (
	id         bigint REFERENCES {entries} ON DELETE CASCADE,
	space_hash bigint,
	scope      text NOT NULL,
	embedding  {pgvector}.vector NOT NULL,
	PRIMARY KEY (id, space_hash)
);
CREATE INDEX ON {vectors} (space_hash, scope)`

// layout is what the database turned out to have.
type layout struct {
	names *strings.Replacer
	// vectors says that it has pgvector, and iterative that this can go on through an index until a filter is satisfied.
	vectors, iterative bool
}

// sql puts the quoted names into a statement.
func (l *layout) sql(statement string) string { return l.names.Replace(statement) }

func (d *database) name(ending string) string {
	return pgx.Identifier{d.schema, d.table + ending}.Sanitize()
}

func (d *database) names(extensionSchema string) *strings.Replacer {
	return strings.NewReplacer("{entries}", d.name("_reef"), "{terms}", d.name("_reef_terms"), "{vectors}", d.name("_reef_vectors"),
		"{format}", d.name("_reef_format"), "{zeroclaw}", d.name(""), "{pgvector}", pgx.Identifier{extensionSchema}.Sanitize())
}

// alone runs f in a transaction, while no other process changes these tables' definitions.
func (d *database) alone(ctx context.Context, f func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, d.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", hash("reef", "definitions")); err != nil {
			return err
		}
		return f(tx)
	})
}

func (d *database) prepare(ctx context.Context) (*layout, error) {
	l := &layout{names: d.names("")}
	if err := d.alone(ctx, func(tx pgx.Tx) error {
		if err := d.prepareEntries(ctx, tx, l); err != nil {
			return err
		}
		return d.prepareVectors(ctx, tx, l)
	}); err != nil {
		return nil, err
	}
	return l, nil
}

// has asks the catalog, because IF NOT EXISTS takes the right to create even when there is nothing to do.
func (d *database) has(ctx context.Context, tx pgx.Tx, ending string) (schema, table bool, err error) {
	err = tx.QueryRow(ctx, `SELECT count(*) > 0, count(c.oid) > 0 FROM pg_namespace n
		LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = $2 WHERE n.nspname = $1`, d.schema, d.table+ending).Scan(&schema, &table)
	return schema, table, err
}

func (d *database) prepareEntries(ctx context.Context, tx pgx.Tx, l *layout) error {
	hasSchema, made, err := d.has(ctx, tx, "_reef_format")
	if err != nil {
		return err
	}
	if made {
		var version int
		if err := tx.QueryRow(ctx, l.sql("SELECT version FROM {format}")).Scan(&version); err != nil {
			return err
		} else if err := stored.Check(version, formatVersion); err != nil {
			return fmt.Errorf("the table %s can't be used: %w", d.name("_reef"), err)
		}
		return nil
	}
	statements := l.sql(fmt.Sprintf("%s; INSERT INTO {format} VALUES (%d)", createTables, formatVersion))
	if !hasSchema {
		statements = "CREATE SCHEMA " + pgx.Identifier{d.schema}.Sanitize() + ";" + statements
	}
	if _, err := tx.Exec(ctx, statements); err != nil {
		return err
	}
	return d.adopt(ctx, tx, l)
}

// adopt copies to the default agent's owner what ZeroClaw has stored, if the configured table is one of its own. That table is only read.
func (d *database) adopt(ctx context.Context, tx pgx.Tx, l *layout) error {
	var columns int
	err := tx.QueryRow(ctx, `SELECT count(*) FROM information_schema.columns WHERE table_schema = $1 AND table_name = $2
		AND column_name IN ('key', 'content', 'category', 'session_id', 'updated_at')`, d.schema, d.table).Scan(&columns)
	if err != nil || columns < 5 {
		return err
	}
	rows, _ := tx.Query(ctx, l.sql(`SELECT key, content, category, coalesce(session_id, ''), extract(epoch FROM updated_at)::bigint
		FROM {zeroclaw} ORDER BY updated_at`)) // Collecting reports the error.
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*reefv1.Entry, error) { return scanEntry(row) })
	if err != nil {
		return err
	}
	batch, owner := &pgx.Batch{}, defaultAgent+"/"+d.env.Site.GetOwnerScope()
	for _, entry := range entries {
		if err := bounds.Check(owner, entry); err != nil {
			d.env.Log.Warn("A memory of ZeroClaw's wasn't copied", "key", entry.GetKey(), "cause", err)
			continue
		}
		l.queueEntry(batch, owner, entry)
	}
	return tx.SendBatch(ctx, batch).Close()
}

func (d *database) prepareVectors(ctx context.Context, tx pgx.Tx, l *layout) error {
	var schema string
	find := func() error {
		return tx.QueryRow(ctx, `SELECT nspname, string_to_array(substring(extversion FROM '^\d+\.\d+'), '.')::int[] >= '{0,8}'
			FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'`).Scan(&schema, &l.iterative)
	}
	err := find()
	if errors.Is(err, pgx.ErrNoRows) {
		if err := pgx.BeginFunc(ctx, tx, func(trial pgx.Tx) error {
			_, err := trial.Exec(ctx, "CREATE EXTENSION vector")
			return err
		}); err != nil {
			d.env.Log.Warn("Search is by keyword alone until an administrator runs CREATE EXTENSION vector", "cause", err)
			return nil
		}
		err = find()
	}
	if err != nil {
		return err
	}
	l.names, l.vectors = d.names(schema), true
	_, made, err := d.has(ctx, tx, "_reef_vectors")
	if err == nil && !made {
		_, err = tx.Exec(ctx, l.sql(createVectors))
	}
	return err
}
