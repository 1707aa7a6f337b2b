// Package pdftest runs the plugins that have PDFium without the race detector, under which it takes seven times as long to compile.
package pdftest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Command gives a function that names a plugin's program. Its first call builds that, unless an earlier run's is current.
func Command(plugin string) func(testing.TB) []string {
	build := sync.OnceValues(func() (string, error) {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		program := filepath.Join(cache, "reef-test", "reef-"+plugin)
		cmd := exec.Command("go", "build", "-tags=grpcnotrace,goolm", "-ldflags=-s -w", "-o", program, "github.com/reef/reef/plugins/skill/documents")
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return program, nil
	})
	return func(tb testing.TB) []string {
		tb.Helper()
		program, err := build()
		if err != nil {
			tb.Fatal(err)
		}
		return []string{program, plugin}
	}
}
