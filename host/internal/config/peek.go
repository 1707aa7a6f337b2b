package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reef/reef/proto/stored"
)

// The functions here look at the file of a home that isn't in use. Unlike [Load] they create nothing, and need no plugins.

// CheckFormat fails only if the file, or a secret in it, is of a newer Reef.
func CheckFormat(at Location) error {
	f, err := readFile(at.File())
	if errors.Is(err, stored.ErrNewer) {
		return err
	} else if f == nil {
		return nil
	}
	if err := checkSeals(f.values); err != nil {
		return fmt.Errorf("a secret in %s can't be used: %w", f.path, err)
	}
	return nil
}

func checkSeals(value any) error {
	inner, _ := value.([]any)
	switch v := value.(type) {
	case string:
		return refuseLaterSeal(v)
	case map[string]any:
		inner = slices.Collect(maps.Values(v))
	}
	for _, value := range inner {
		if err := checkSeals(value); err != nil {
			return err
		}
	}
	return nil
}

// StopFile is the path that the file gives for the emergency stop's state, or "".
func StopFile(at Location) string {
	f, err := readFile(at.File())
	if err != nil {
		return ""
	}
	value, _ := key{"security", "estop", "state_file"}.in(f.values)
	written, _ := value.(string)
	if written, _ = expand(written); written == "" {
		return ""
	}
	return ExpandPath(written, at.Home)
}
