package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reef/reef/proto/stored/sqlfile"
)

// errGarbled is for damage inside a row, which SQLite doesn't notice.
var errGarbled = fmt.Errorf("%w: an entry is garbled", sqlfile.ErrDamaged)

// text is a column that the protocol must be able to carry.
type text string

func (t *text) Scan(value any) error {
	var column sql.NullString
	if err := column.Scan(value); err != nil || !utf8.ValidString(column.String) {
		return errGarbled
	}
	*t = text(column.String)
	return nil
}

// Check fails if a folder's file has a garbled entry.
func Check(dir string) error {
	db, err := open(dir)
	if err != nil {
		return err
	}
	ids, err := garbled(db)
	if len(ids) > 0 {
		err = errGarbled
	}
	return errors.Join(err, db.close())
}

func garbled(db *database) (ids []int64, err error) {
	var (
		id int64
		c  [5]string
	)
	err = db.each("SELECT id, scope, key, content, category, conversation FROM entries", nil, []any{&id, &c[0], &c[1], &c[2], &c[3], &c[4]}, func() {
		if slices.ContainsFunc(c[:], func(column string) bool { return !utf8.ValidString(column) }) {
			ids = append(ids, id)
		}
	})
	return ids, err
}

// Mend has a folder's file, of which a repair has saved only some rows, agree with its entries again. It says what more is lost.
func Mend(dir string) (notes []string, err error) {
	db, err := open(dir)
	if err != nil {
		return nil, err
	}
	var ids []int64
	err = db.write(survivesPowerLoss, func() (err error) {
		if ids, err = garbled(db); err != nil {
			return err
		} else if err := db.exec("DELETE FROM entries WHERE id IN " + idList(ids)); err != nil {
			return err
		}
		return rebuildIndexes(db)
	})
	if len(ids) > 0 {
		notes = append(notes, fmt.Sprintf("garbled, and so lost from its table entries: %d", len(ids)))
	}
	return notes, errors.Join(err, db.close())
}

// rebuildIndexes drops the vectors, whose trees may have lost a branch, so that the host has them made anew.
func rebuildIndexes(db *database) error {
	err := db.exec("INSERT INTO postings (postings) VALUES ('delete-all'); " + tunePostings +
		"DELETE FROM vectors; DELETE FROM cells; UPDATE entries SET space = ''")
	if err != nil {
		return err
	}
	var (
		scope, terms string
		doc          docID
		failure      error
	)
	err = db.each("SELECT scope, doc, terms FROM entries", nil, []any{&scope, &doc, &terms}, func() {
		if failure == nil {
			failure = indexOf(db, scope).add(doc, strings.Fields(terms))
		}
	})
	return errors.Join(err, failure)
}
