// Package source reads another product's home, and never writes to it. Its errors quote nothing that a file holds.
package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxText is the most that is held of a file, or of a line of one.
const maxText = 256 << 20

// Open opens a regular file. A pipe or a device would never end.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Text reads a file as UTF-8, without its byte order mark.
func Text(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(decoded(file), maxText+1))
	if len(text) > maxText {
		return nil, fmt.Errorf("%s is larger than 256 MiB", path)
	}
	return text, err
}

// JSON decodes a file. Where the value has no type for a number, it is a [json.Number], so that long ids keep their digits.
func JSON(path string, value any) error {
	text, err := Text(path)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s isn't valid JSON, at line %d", path, 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")))
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type of value for %q", path, mismatch.Field)
	} else if err != nil {
		return fmt.Errorf("%s is empty or cut short, or isn't valid JSON", path)
	}
	return nil
}

// JSONLines visits each line of a file. It passes over those that aren't a T, such as one that a crash has cut short, and counts them.
func JSONLines[T any](path string, visit func(T)) (damaged int, err error) {
	file, err := Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	lines := bufio.NewScanner(decoded(file))
	lines.Buffer(nil, maxText)
	for lines.Scan() {
		var value T
		if json.Unmarshal(lines.Bytes(), &value) == nil {
			visit(value)
		} else if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			damaged++
		}
	}
	return damaged, lines.Err()
}

// Expand replaces a leading ~ with the user's home folder, and joins a relative path to base.
func Expand(path, base string) string {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return filepath.Join(user, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Exists reports whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ErrOutside is what [Inside] wraps.
var ErrOutside = errors.New("it links to a place outside its folder")

// Inside resolves the links in a path, and refuses one that then leaves root.
// An agent can write to its workspace, so a link there may be aimed at the owner's secrets.
func Inside(root, path string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	} else if !Holds(root, resolved) {
		return "", fmt.Errorf("%s: %w", path, ErrOutside)
	}
	return resolved, nil
}

// Holds reports whether path is dir or lies under it, going by their names.
func Holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
