package openclaw

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// open gives nil for a database that isn't there.
func (r *reader) open(ctx context.Context, path string) (db *source.DB, err error) {
	if source.Exists(path) {
		if db, err = source.OpenDB(ctx, path); err == nil {
			r.Open = append(r.Open, db)
		}
	}
	return db, err
}

// each visits a table's rows, and reports a failure. A version that lacks the table has none.
func (r *reader) each(ctx context.Context, db *source.DB, table, clauses string, visit func(source.Row), args ...any) {
	if db == nil || !db.Has(ctx, table) {
		return
	}
	if err := db.Each(ctx, visit, "SELECT * FROM "+table+" "+clauses, args...); err != nil {
		r.Leave("OpenClaw's table "+table, err.Error())
	}
}

// document decodes a column of JSON. It is nil, and reported, if that is damaged.
func (r *reader) document(what, text string) *source.Node {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		r.Leave(what, "it isn't valid JSON")
	}
	return source.Tree(value)
}
