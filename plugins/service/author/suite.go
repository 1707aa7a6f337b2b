package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reef/reef/proto/lines"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/sdk/plugintest"
)

// envSuite makes this program run the suite that its stdin describes. That takes a
// process of its own, because the testing package owns the flags, the output and the exit.
const envSuite = "REEF_AUTHOR_SUITE"

// suiteName is the name of the test that holds the checks.
const suiteName = "suite"

// suite is a built plugin, and what to test it with.
type suite struct {
	Dir      string
	Manifest manifest.Manifest
	Config   map[string]any
	Calls    []plugintest.ToolCall
	// Runner is the program that runs a module.
	Runner string
}

// serveSuite doesn't return.
func serveSuite() {
	var s suite
	input := json.NewDecoder(os.Stdin)
	input.UseNumber()
	if err := input.Decode(&s); err != nil {
		fmt.Fprintln(os.Stderr, "error: reading the suite:", err)
		os.Exit(1)
	}
	matchAll := func(string, string) (bool, error) { return true, nil }
	testing.Main(matchAll, []testing.InternalTest{{Name: suiteName, F: s.run}}, nil, nil)
}

func (s *suite) run(t *testing.T) {
	m := s.Manifest
	program := slices.Concat([]string{filepath.Join(s.Dir, m.Exec[0])}, m.Exec[1:])
	opts := plugintest.Options{Command: program, Config: s.Config}
	if len(m.Permissions.Host) > 0 {
		opts.Host = reefv1.UnimplementedHostServer{}
	}
	if m.Runtime == manifest.WASM {
		opts.Command, opts.Wasm, opts.Config = []string{s.Runner}, s.grant(t, program), s.withoutSecrets(t)
	}
	switch m.Kind {
	case manifest.Provider:
		plugintest.AnyProvider(t, m, opts)
	case manifest.Memory:
		opts.Vectors = m.Vectors
		plugintest.Memory(t, opts)
	case manifest.Channel:
		plugintest.Channel(t, m, opts)
	default:
		plugintest.Tools(t, m, opts, s.Calls...)
	}
}

// grant is what the module asks for, but with an empty folder in place of each of the user's.
func (s *suite) grant(t *testing.T, module []string) *reefv1.WasmGrant {
	grant := lines.NewGrant(&s.Manifest, module, t.TempDir())
	lines.GrantHosts(grant, &s.Manifest, s.Config)
	for _, folder := range s.Manifest.Permissions.Folders {
		path, err := resolve(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		grant.Folders = append(grant.Folders, &reefv1.WasmFolder{Name: folder.Path, Path: path, Write: folder.Access == manifest.Write})
	}
	return grant
}

// withoutSecrets is the config that a module may read.
func (s *suite) withoutSecrets(t *testing.T) map[string]any {
	table, err := readSchema(s.Manifest.Config.Schema)
	if err != nil {
		t.Fatal(err)
	}
	config := maps.Clone(s.Config)
	schema.WithoutSecrets(table, config)
	return config
}
