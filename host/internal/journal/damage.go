package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// errGarbled is for damage inside a row, which SQLite doesn't notice.
var errGarbled = fmt.Errorf("%w: a row is garbled", sqlfile.ErrDamaged)

// Damage is nil until this process has found the file damaged, and then says what to do.
func (j *Journal) Damage() error { return loaded(&j.damage) }

// Halted is nil until damage has failed a commit. From then on every write fails, since it could spread the damage.
func (j *Journal) Halted() error { return loaded(&j.halt) }

// Check reads the whole file, and fails if it is damaged. It has a connection of its own, so nothing waits for it.
func (j *Journal) Check() error {
	c := connection{path: j.writer.path}
	return errors.Join(j.noteDamage(c.read(func(tx *Tx) error {
		var result string
		if err := tx.each("PRAGMA quick_check(1)", nil, []any{&result}, nil); err != nil || result != "ok" {
			return cmp.Or(err, sqlfile.ErrDamaged)
		}
		return tx.checkRows()
	})), c.close())
}

// checkRows fails for those that [Tx.Mend] takes out.
func (tx *Tx) checkRows() error {
	err := tx.each("SELECT 1 FROM facts WHERE NOT json_valid(value) UNION ALL SELECT 1 FROM conversations WHERE NOT json_valid(notes)",
		nil, []any{new(int)}, func() error { return errGarbled })
	if err != nil {
		return err
	}
	var body []byte
	return tx.each("SELECT body FROM messages", nil, []any{&body}, func() error { return decodeMessage(body, &reefv1.Message{}) })
}

func decodeMessage(body []byte, into *reefv1.Message) error {
	if proto.Unmarshal(body, into) != nil {
		return errGarbled
	}
	return nil
}

func decodeJSON(text string, into any) error {
	err := json.Unmarshal([]byte(text), into)
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return errGarbled
	}
	return err
}

func (j *Journal) noteDamage(err error) error {
	keepIfDamage(&j.damage, err)
	return err
}

func (j *Journal) haltIfDamaged(err error) { keepIfDamage(&j.halt, j.noteDamage(err)) }

func keepIfDamage(first *atomic.Pointer[error], err error) {
	if err != nil && sqlfile.IsDamaged(err) {
		first.CompareAndSwap(nil, new(err))
	}
}

func loaded(p *atomic.Pointer[error]) error {
	if err := p.Load(); err != nil {
		return *err
	}
	return nil
}
