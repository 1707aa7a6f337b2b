package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// Unavailable skips a test for something that the machine lacks. CI must have it, so there the test fails.
func Unavailable(t testing.TB, why any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Program finds a real program by any of its names, or else is [Unavailable].
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Unavailable(t, names[0]+" isn't installed")
	return ""
}

// Need is [Unavailable] unless all of the programs are there.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		Program(t, program)
	}
}

// Folder is the one that a variable names, or else is [Unavailable]. what describes it.
func Folder(t testing.TB, variable, what string) string {
	t.Helper()
	folder := os.Getenv(variable)
	if folder == "" {
		Unavailable(t, "set "+variable+" to "+what)
	}
	return folder
}
