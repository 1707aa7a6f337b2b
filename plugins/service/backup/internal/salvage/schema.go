package salvage

import (
	"database/sql"
	"fmt"
	"strings"
)

// object is a row of a file's schema.
type object struct {
	kind, name, table, sql string
	root                   uint32
}

// schema is nil if any of it is unreadable.
func (f *file) schema() (objects []object) {
	whole := true
	badPages, badRows := f.walk(1, false, func(r row) {
		if whole = whole && len(r.values) == 5; !whole {
			return
		}
		text := func(i int) string { s, _ := r.values[i].(string); return s }
		root, _ := r.values[3].(int64)
		objects = append(objects, object{kind: text(0), name: text(1), table: text(2), root: uint32(root), sql: text(4)})
	})
	if !whole || badPages+badRows > 0 {
		return nil
	}
	return objects
}

// tree is the b-tree of a table or an index.
type tree struct {
	object
	// isIndex also holds for a table without rowids, and covers for an index with an entry for each of its table's rows.
	isIndex, covers bool
	// columns are in the order of a record. alias is the place of the one that stands for the rowid, or -1.
	columns []string
	alias   int
	// derived says that it holds a virtual table's data, which is left for the file's program to make anew.
	derived bool

	// rows counts those that were read, and saved those that the new file took.
	rows, saved, badPages, badRows int
}

// describe asks the new file, which has the same schema, how an object's rows are stored.
func describe(tx *sql.Tx, o object) (*tree, error) {
	t := &tree{object: o, isIndex: true, alias: -1}
	var err error
	if o.kind == "index" {
		err = tx.QueryRow("SELECT NOT partial FROM pragma_index_list(?) WHERE name = ?", o.table, o.name).Scan(&t.covers)
	} else {
		err = tx.QueryRow("SELECT wr, type = 'shadow' FROM pragma_table_list(?)", o.name).Scan(&t.isIndex, &t.derived)
	}
	if err != nil {
		return nil, err
	}
	query := `SELECT name, pk = 1 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') FROM pragma_table_info(?1)`
	if t.isIndex {
		query = "SELECT ifnull(name, ''), false FROM pragma_index_xinfo(?)"
	}
	rows, err := tx.Query(query, o.name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			name    string
			isRowid bool
		)
		if err := rows.Scan(&name, &isRowid); err != nil {
			return nil, err
		} else if isRowid {
			t.alias = len(t.columns)
		}
		t.columns = append(t.columns, quote(name))
	}
	return t, rows.Err()
}

// insertion gives the statement for a row, which may lack the columns that were added after it was written.
func (t *tree) insertion(r row) (query string, args []any) {
	columns, args := t.columns[:len(r.values):len(r.values)], r.values
	if t.alias >= 0 && t.alias < len(args) {
		args[t.alias] = r.id
	} else if !t.isIndex {
		columns, args = append(columns, "rowid"), append(args, r.id)
	}
	return fmt.Sprintf("INSERT OR IGNORE INTO %s (%s) VALUES (?%s)", quote(t.name), strings.Join(columns, ", "), strings.Repeat(", ?", len(args)-1)), args
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
