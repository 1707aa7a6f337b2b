// Package testkit holds what the plugins' tests share: checks, waiting, and finding real servers.
package testkit

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// Patience is how long a test waits for something that is due.
const Patience = 40 * time.Second

// Program finds a real server. Without it the test is skipped or, in CI, fails.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s isn't installed", names[0])
	}
	t.Skipf("%s isn't installed", names[0])
	return ""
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
