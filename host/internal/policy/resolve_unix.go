//go:build unix

package policy

import (
	"os"
	"path/filepath"
	"strings"
)

// resolveFrom goes on from a folder that is resolved already.
func resolveFrom(resolved, path string) (string, error) {
	links := 0
	for rest := path; rest != ""; {
		var name string
		if name, rest, _ = strings.Cut(rest, "/"); name == "" {
			continue
		}
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLoop
		}
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}
