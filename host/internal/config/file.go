package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reef/reef/proto/stored"
)

const (
	maxFileSize = 4 << 20
	// maxDepth is there because each level costs as much as all those above it.
	maxDepth = 64
	// format is the highest value of the key of that name.
	format = 1
)

//go:embed starter.toml
var starter []byte

// file is a TOML file that parses.
type file struct {
	path   string
	text   []byte
	values map[string]any
	// outline lists the statements in order. Only problems and edits need it.
	outline func() []statement
}

func readFile(path string) (*file, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s must be a file of at most 4 MiB", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseFile(path, text)
}

func parseFile(path string, text []byte) (*file, error) {
	f := &file{path: path, text: text, values: map[string]any{}}
	f.outline = sync.OnceValue(f.scan)
	err := toml.Unmarshal(text, &f.values)
	if err == nil && nestsPast(f.values, maxDepth) {
		return nil, fmt.Errorf("%s nests tables or lists more than %d levels deep", path, maxDepth)
	} else if err == nil {
		written, _ := f.values["format"].(int64)
		if err := stored.Check(int(written), format); err != nil {
			return nil, fmt.Errorf("%s can't be used: %w", path, err)
		}
		return f, nil
	}
	line, problem := ExplainSyntax(string(text), err)
	if line > 0 {
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return nil, fmt.Errorf("%s: this is %s", path, problem)
}

func nestsPast(value any, levels int) bool {
	inner, _ := value.([]any)
	if table, ok := value.(map[string]any); ok {
		inner = slices.Collect(maps.Values(table))
	}
	return levels < 0 || slices.ContainsFunc(inner, func(value any) bool { return nestsPast(value, levels-1) })
}

// Initial is what a new file holds.
func Initial() (map[string]any, error) {
	f, err := parseFile(fileName, starter)
	if err != nil {
		return nil, err
	}
	return f.values, nil
}

// readOrCreate reads config.toml, after writing the starter file if there is none.
func readOrCreate(at Location) (f *file, created bool, err error) {
	if f, err = readFile(at.File()); !errors.Is(err, fs.ErrNotExist) {
		return f, false, err
	}
	if created, err = CreateFile(at.File(), starter); err != nil {
		return nil, false, fmt.Errorf("can't create the config (%w); set REEF_HOME to a folder that you can write to", err)
	}
	f, err = readFile(at.File())
	return f, created, err
}

// CreateFile writes a private file unless it exists. Of several processes that try at once, one succeeds,
// and none can see the file half written.
func CreateFile(path string, content []byte) (created bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	err = withLock(filepath.Dir(path), func() error {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		created = true
		return writeFile(path, content)
	})
	return created, err
}
