package upkeep

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// FindDamage says what is wrong with a journal. It has no note for one that is whole.
func FindDamage(file string) (notes []string, err error) {
	if err = journal.New(file).Check(); sqlfile.IsDamaged(err) {
		return []string{err.Error()}, nil
	}
	return nil, err
}

// Mend makes a journal that has lost rows fit to use, and says what it did. It creates one that is missing.
// rewound says that its last commits are lost, so that what is pending in it may have been done.
func Mend(file string, rewound bool) (notes []string, err error) {
	var mended journal.Mended
	j := journal.New(file)
	if err := cmp.Or(j.Update(func(tx *journal.Tx) (err error) {
		if mended, err = tx.Mend(); err == nil && rewound {
			notes, err = holdBack(tx, "it was pending in a journal that has lost its last writes")
		}
		return err
	}), j.Close()); err != nil {
		return nil, err
	}
	if mended.Facts > 0 {
		notes = append(notes, fmt.Sprintf("garbled, and so lost from its table facts: %d; see whether `host cron list` lacks a job", mended.Facts))
	}
	if mended.Messages > 0 {
		notes = append(notes, fmt.Sprintf("garbled, and so lost from its table messages: %d", mended.Messages))
	}
	if len(mended.Shortened) > 0 {
		notes = append(notes, "in these conversations, the model sees only the turns after the last lost message: "+strings.Join(mended.Shortened, ", "))
	}
	return notes, nil
}
