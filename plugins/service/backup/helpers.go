package backup

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// helpers do the steps that take knowledge of what is in a file.
type helpers struct {
	// host runs one of the host's hidden commands, and gives its notes.
	host   func(ctx context.Context, args ...string) (notes []string, err error)
	memory Memory
}

// Memory is the SQLite memory's steps. Each takes the folder of a memory.db.
type Memory struct {
	// Check looks for damage inside the rows.
	Check func(dir string) error
	// Mend makes a file that has lost rows fit to use, and says what more is lost.
	Mend func(dir string) (notes []string, err error)
}

func runHost(ctx context.Context, args ...string) ([]string, error) {
	out, err := exec.CommandContext(ctx, os.Getenv("REEF_HOST_PROGRAM"), args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(failure.Stderr)), "error: "))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}
