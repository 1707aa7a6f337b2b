package sandbox_test

import (
	"strings"
	"testing"
)

// Whatever a module holds, it is refused or it ends: no code escapes the meter.
func FuzzModule(f *testing.F) {
	f.Add([]byte(command("\x02\x40\x41\x03\x10\x02\x41\x00\x0e\x01\x00\x00\x0b")), []byte("\x03\x40\x41\x00\x0d\x00\x0b"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, module, code []byte) {
		for _, module := range []string{string(module), command(string(code))} {
			if err := outcome(dir, module, 16<<20); !strings.HasPrefix(err.Error(), "the module ") && !strings.HasPrefix(err.Error(), "m.wasm can't be run") {
				t.Fatalf("got %q", err)
			}
		}
	})
}
