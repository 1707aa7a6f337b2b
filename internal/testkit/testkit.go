// Package testkit holds what the tests of the host and of the plugins share: checks, waiting, and finding real programs.
// It imports only the standard library, so that a small package's test stays quick to link.
package testkit

import (
	"errors"
	"testing"
	"time"
)

// Patience is how long a test waits for something that is due.
const Patience = 40 * time.Second

// Fataler is a test, or a run of a property test.
type Fataler interface {
	Helper()
	Fatal(...any)
}

// Must ends the test at an error.
func Must(t Fataler, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Value is the result of a call that sets a test up, and panics if that fails.
func Value[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal fails the test unless the values are.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// Await fails the test unless something comes true in time.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !Eventually(done) {
		t.Fatalf("waited in vain for %s", what)
	}
}

// Eventually reports whether something comes true in time.
func Eventually(done func() bool) bool {
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}
