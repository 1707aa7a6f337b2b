//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// invocation is what a command was started with.
type invocation struct {
	control sdk.ControlClient
	sources settings.Sources
}

// load resolves the settings, and gives the arguments that are no flags. own has the subcommand's flags, if any.
func (in *invocation) load(ctx context.Context, own *pflag.FlagSet) (*settings.Settings, []string, error) {
	stored, err := in.control.GetOwnSettings(ctx, &reefv1.Empty{})
	if err != nil {
		return nil, nil, err
	}
	from := in.sources
	from.Stored, from.Own = stored.GetJson(), own
	s, args, err := settings.Resolve(from)
	if err == nil {
		s.HideSecrets()
	}
	return s, args, err
}

// stored gives the settings without this command's flags and variables. They needn't be complete.
func (in *invocation) stored(ctx context.Context) (*settings.Settings, error) {
	stored, err := in.control.GetOwnSettings(ctx, &reefv1.Empty{})
	if err != nil {
		return nil, err
	}
	return settings.Read(stored.GetJson(), in.sources.Home)
}

// save writes the keys that an edit changes to Reef's config, all or none. The host encrypts the secrets.
func (in *invocation) save(ctx context.Context, edit func(*settings.Settings)) error {
	s, err := in.stored(ctx)
	if err != nil {
		return err
	}
	before := asTable(s)
	edit(s)
	if changes := differences([]string{"workbench"}, before, asTable(s)); len(changes) > 0 {
		_, err = in.control.ChangeConfig(ctx, &reefv1.ConfigChanges{Changes: changes})
	}
	return err
}

func asTable(s *settings.Settings) (table map[string]any) {
	encoded, _ := json.Marshal(s) // It is plain data.
	_ = json.Unmarshal(encoded, &table)
	return table
}

func differences(key []string, before, after any) (changes []*reefv1.ConfigChange) {
	old, was := before.(map[string]any)
	table, is := after.(map[string]any)
	if was || is {
		names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(table))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			changes = append(changes, differences(append(slices.Clone(key), name), old[name], table[name])...)
		}
		return changes
	}
	if reflect.DeepEqual(before, after) {
		return nil
	}
	change := &reefv1.ConfigChange{Key: key}
	if after != nil {
		encoded, _ := json.Marshal(after) // It came from JSON.
		// In the file, ${NAME} would read a variable.
		change.Json = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`).ReplaceAllString(string(encoded), "$$$0")
	}
	return []*reefv1.ConfigChange{change}
}

// needData keeps a command from making a data directory where it was to find one.
func needData(s *settings.Settings) error {
	_, err := os.Stat(filepath.Join(s.DataDir, store.Database))
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("no workbench has run with the data directory %s; name its own with --data-dir", s.DataDir)
	}
	return err
}

func tell(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
