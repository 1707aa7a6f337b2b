package openclaw

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/titanous/json5"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const (
	includeKey = "$include"
	// The first two are OpenClaw's own limits. The others bound the work that a file can cause.
	maxIncludeDepth = 10
	maxConfigBytes  = 2 << 20
	maxFiles        = 1000
	maxBrackets     = 100_000
)

func (r *reader) readConfig(path string) error {
	l := &loader{roots: append(filepath.SplitList(os.Getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(path))}
	value, err := l.load(path, 0)
	if err != nil {
		return err
	} else if _, isObject := value.(map[string]any); !isObject {
		return fmt.Errorf("%s doesn't hold an object", path)
	}
	r.variables = r.readVariables(source.Tree(value).At("env"))
	r.config = source.Tree(r.variables.substitute(value))
	for name := range r.variables.values {
		r.config.At("env").SkipKeys(name)
	}
	r.config.At("env").SkipKeys("vars")
	return nil
}

// loader reads JSON5 files that include each other.
type loader struct {
	roots []string
	files int
}

func (l *loader) load(path string, depth int) (any, error) {
	if l.files++; depth > maxIncludeDepth || l.files > maxFiles {
		return nil, fmt.Errorf("%s includes itself, or is more than %d includes deep or %d files in", path, maxIncludeDepth, maxFiles)
	}
	text, err := source.Text(path)
	if err != nil {
		return nil, err
	}
	value, err := parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return l.resolve(value, filepath.Dir(path), depth)
}

// parse reads JSON5. Its errors quote nothing of the text.
func parse(text string) (value any, err error) {
	if len(text) > maxConfigBytes || strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, errors.New("is larger than 2 MiB, or has more than 100,000 lists and objects")
	}
	decoder := json5.NewDecoder(strings.NewReader(text + "\n"))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("isn't valid JSON5, at line %d", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"))
	} else if err != nil {
		return nil, errors.New("is empty or cut short")
	}
	return value, nil
}

func (l *loader) resolve(value any, dir string, depth int) (_ any, err error) {
	switch v := value.(type) {
	case json5.Number:
		return json.Number(v), nil
	case []any:
		for i := range v {
			if v[i], err = l.resolve(v[i], dir, depth); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key := range v {
			if v[key], err = l.resolve(v[key], dir, depth); err != nil {
				return nil, err
			}
		}
		if _, includes := v[includeKey]; includes {
			return l.include(v, dir, depth)
		}
	}
	return value, nil
}

func (l *loader) include(object map[string]any, dir string, depth int) (merged any, err error) {
	names, isList := object[includeKey].([]any)
	if !isList {
		names = []any{object[includeKey]}
	}
	for _, name := range names {
		path := source.Expand(fmt.Sprint(name), dir)
		if !source.Exists(path) {
			return nil, fmt.Errorf("the config includes %s, which doesn't exist", path)
		} else if !slices.ContainsFunc(l.roots, func(root string) bool { _, err := source.Inside(source.Expand(root, ""), path); return err == nil }) {
			return nil, fmt.Errorf("the config includes %s, which is outside its folder and OPENCLAW_INCLUDE_ROOTS", path)
		}
		part, err := l.load(path, depth+1)
		if err != nil {
			return nil, err
		}
		merged = merge(merged, part)
	}
	if delete(object, includeKey); len(object) > 0 {
		merged = merge(merged, object)
	}
	return merged, nil
}

// merge joins objects key by key and lists end to end. Otherwise the later value holds.
func merge(earlier, later any) any {
	switch base := earlier.(type) {
	case []any:
		if more, ok := later.([]any); ok {
			return append(base, more...)
		}
	case map[string]any:
		if more, ok := later.(map[string]any); ok {
			for key, value := range more {
				base[key] = merge(base[key], value)
			}
			return base
		}
	}
	return later
}
