package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Sources are what settings come from.
type Sources struct {
	Args      []string
	Variables map[string]string
	// Stored is the table in Reef's config, as JSON.
	Stored string
	// Home is Reef's.
	Home string
	// Own has the flags of a subcommand, if any.
	Own *pflag.FlagSet
}

// Defaults are the settings where nothing is set.
func Defaults() *Settings {
	return &Settings{
		Port: 32352, GitHubURL: "https://github.com", NPMRegistry: "https://registry.npmjs.org", UsageWindowHours: 5, Aliases: map[string]string{},
		Containers: Containers{Engine: "docker", Image: "docker.io/library/node:22-bookworm"},
	}
}

// Read gives the defaults under the table in Reef's config, and checks nothing.
func Read(stored, home string) (*Settings, error) {
	s := Defaults()
	if err := json.Unmarshal([]byte(cmp.Or(stored, "{}")), s); err != nil {
		return nil, fmt.Errorf("the table [workbench] can't be read: %w", err)
	}
	s.DataDir = cmp.Or(s.DataDir, filepath.Join(home, "workbench"))
	return s, nil
}

// Resolve gives the settings, and the arguments that are no flags. An empty flag or variable counts as unset.
func Resolve(from Sources) (*Settings, []string, error) {
	s, err := Read(from.Stored, from.Home)
	if err != nil {
		return nil, nil, err
	}
	s.Debug = from.Variables["DEBUG"] != ""
	flags := s.flags()
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) { problems = append(problems, setFromVariable(flag, from.Variables)) })

	flags.AddFlagSet(from.Own)
	flags.SetOutput(io.Discard)
	if err := flags.ParseAll(from.Args, func(flag *pflag.Flag, value string) error {
		if value == "" {
			return nil
		}
		return flags.Set(flag.Name, value)
	}); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(problems...); err != nil {
		return nil, nil, err
	}
	return s, flags.Args(), s.finish()
}

func setFromVariable(flag *pflag.Flag, values map[string]string) error {
	for _, name := range variables(flag.Name) {
		value := strings.TrimSpace(values[name])
		if value == "" {
			continue
		}
		if flag.Value.Type() == "bool" { // Some of these open doors, so nothing but this word does.
			value = strconv.FormatBool(value == "true")
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s can't be used: %w", name, err)
		}
		return nil
	}
	return nil
}
