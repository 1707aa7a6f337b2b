package journal

import (
	"errors"
	"sync/atomic"

	"github.com/reef/reef/proto/stored/sqlfile"
)

// Damage is nil until this process has found the file damaged, and then says what to do.
func (j *Journal) Damage() error { return loaded(&j.damage) }

// Halted is nil until damage has failed a commit. From then on every write fails, since it could spread the damage.
func (j *Journal) Halted() error { return loaded(&j.halt) }

// Check reads the whole file, and fails if it is damaged. It has a connection of its own, so nothing waits for it.
func (j *Journal) Check() error {
	c := connection{path: j.writer.path}
	return errors.Join(j.noteDamage(c.read(func(tx *Tx) error {
		var result string
		if err := tx.each("PRAGMA quick_check(1)", nil, []any{&result}, nil); err != nil || result == "ok" {
			return err
		}
		return sqlfile.ErrDamaged
	})), c.close())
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
