package journal

import (
	"encoding/json"
	"math"
	"strings"
	"time"
)

// Facts is a set of small JSON records that may expire, such as approvals. Its value names the set.
type Facts[T any] string

// Fact is one record of a set.
type Fact[T any] struct {
	Name  string
	Value T
}

// Forever is the expiry of a fact that has none.
var Forever time.Time

// Put stores a fact until it expires.
func (f Facts[T]) Put(tx *Tx, name string, value T, expires time.Time) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	until := int64(math.MaxInt64)
	if !expires.IsZero() {
		until = expires.Unix()
	}
	if err := tx.PruneFacts(); err != nil {
		return err
	}
	return tx.exec("REPLACE INTO facts VALUES (?, ?, ?)", f.key(name), string(encoded), until)
}

// PruneFacts forgets those that have expired, of all sets. The query repeats the index's condition so as to use it.
func (tx *Tx) PruneFacts() error {
	return tx.exec("DELETE FROM facts WHERE expires_at < 9223372036854775807 AND expires_at <= ?", tx.now.Unix())
}

// Get finds a fact that hasn't expired.
func (f Facts[T]) Get(tx *Tx, name string) (value T, found bool, err error) {
	facts, err := f.between(tx, name, name)
	if len(facts) == 0 {
		return value, false, err
	}
	return facts[0].Value, true, err
}

// List gives the unexpired facts whose names start with prefix, in order of name.
func (f Facts[T]) List(tx *Tx, prefix string) ([]Fact[T], error) {
	return f.between(tx, prefix, prefix+"\xff") // No text holds that byte.
}

// Delete removes a fact.
func (f Facts[T]) Delete(tx *Tx, name string) error {
	return tx.exec("DELETE FROM facts WHERE name = ?", f.key(name))
}

// Clear removes the whole set.
func (f Facts[T]) Clear(tx *Tx) error {
	return tx.exec("DELETE FROM facts WHERE name BETWEEN ? AND ?", f.key(""), f.key("\xff"))
}

func (f Facts[T]) key(name string) string { return string(f) + "/" + name }

func (f Facts[T]) between(tx *Tx, first, last string) ([]Fact[T], error) {
	var (
		facts       []Fact[T]
		name, value string
	)
	err := tx.each("SELECT name, value FROM facts WHERE name BETWEEN ? AND ? AND expires_at > ?",
		[]any{f.key(first), f.key(last), tx.now.Unix()}, []any{&name, &value}, func() error {
			facts = append(facts, Fact[T]{Name: strings.TrimPrefix(name, f.key(""))})
			return decodeJSON(value, &facts[len(facts)-1].Value)
		})
	return facts, err
}

// FirstTime reports whether no process has called it with that name yet. The record of that may expire.
// It is for notices, where two processes both saying so does no harm.
func (j *Journal) FirstTime(name string, expires time.Time) (bool, error) {
	const told Facts[bool] = "told"
	if _, asked := j.told.LoadOrStore(name, true); asked {
		return false, nil
	}
	var seen bool
	err := j.View(func(tx *Tx) (err error) {
		_, seen, err = told.Get(tx, name)
		return err
	})
	if seen || err != nil {
		return false, err
	}
	return true, j.Update(func(tx *Tx) error { return told.Put(tx, name, true, expires) })
}
