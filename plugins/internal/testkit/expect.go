package testkit

import (
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless the values are.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// Fails expects a failure of this kind that has these words, and gives the wait that it asks for.
// It must not have the word DUMMY, which marks the stand-ins' secrets.
func Fails(t testing.TB, err error, kind reefv1.FailureKind, words string) time.Duration {
	t.Helper()
	failure, ok := reefv1.AsFailure(err)
	if !ok || failure.GetKind() != kind || !strings.Contains(failure.GetMessage(), words) || strings.Contains(err.Error(), "DUMMY") {
		t.Errorf("got %v (%v), want %v with %q and no secret", err, failure.GetKind(), kind, words)
	}
	return failure.RetryAfter()
}
