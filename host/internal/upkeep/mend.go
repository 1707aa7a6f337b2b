package upkeep

import (
	"cmp"
	"strings"

	"github.com/reef/reef/host/internal/journal"
)

// Mend makes a journal that has lost rows fit to use, and says what it did. It creates one that is missing.
func Mend(file string) (notes []string, err error) {
	var shortened []string
	j := journal.New(file)
	if err := cmp.Or(j.Update(func(tx *journal.Tx) (err error) {
		shortened, err = tx.Mend()
		return err
	}), j.Close()); err != nil || len(shortened) == 0 {
		return nil, err
	}
	return []string{"in these conversations, the model sees only the turns after the last lost message: " + strings.Join(shortened, ", ")}, nil
}
