package conformance

import (
	"testing"

	"github.com/reef/reef/plugins/internal/testkit"
)

const patience = testkit.Patience

// Program is [testkit.Program].
func Program(t testing.TB, names ...string) string {
	t.Helper()
	return testkit.Program(t, names...)
}

// Await is [testkit.Await].
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	testkit.Await(t, what, done)
}

func eventually(done func() bool) bool { return testkit.Eventually(done) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
