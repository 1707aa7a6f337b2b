package sqlite

import (
	"errors"
	"strings"
)

// Mend has a folder's file, of which a repair has saved only some rows, agree with its entries again.
// It drops the vectors, whose trees may have lost a branch, so that the host has them made anew.
func Mend(dir string) error {
	db, err := open(dir)
	if err != nil {
		return err
	}
	return errors.Join(db.write(survivesPowerLoss, func() error { return mend(db) }), db.close())
}

func mend(db *database) error {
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
