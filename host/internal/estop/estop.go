// Package estop keeps the emergency stop in a file, which every process of a home obeys.
package estop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

// defaultFile is the state file's name in the home.
const defaultFile = "estop-state.json"

const format = 1

// State is what is stopped.
type State struct {
	Format         int      `json:"format"`
	KillAll        bool     `json:"kill_all"`
	NetworkKill    bool     `json:"network_kill"`
	BlockedDomains []string `json:"blocked_domains"`
	FrozenTools    []string `json:"frozen_tools"`
	UpdatedAt      string   `json:"updated_at"`
	// Damage says why the file couldn't be read, which stops everything.
	Damage string `json:"-"`
	// newer, if set, says why it mustn't be replaced either.
	newer error
}

// Engaged reports whether anything is stopped.
func (s State) Engaged() bool {
	return s.KillAll || s.NetworkKill || len(s.BlockedDomains)+len(s.FrozenTools) > 0
}

// CheckFormat fails if a newer Reef wrote the state.
func (s State) CheckFormat() error { return s.newer }

// With adds the stops of other.
func (s State) With(other State) State {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	s.KillAll, s.NetworkKill = s.KillAll || other.KillAll, s.NetworkKill || other.NetworkKill
	s.BlockedDomains, s.FrozenTools = union(s.BlockedDomains, other.BlockedDomains), union(s.FrozenTools, other.FrozenTools)
	s.Damage, s.newer = s.Damage+other.Damage, cmp.Or(s.newer, other.newer)
	return s
}

// Without lifts the stops of other.
func (s State) Without(other State) State {
	minus := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
	}
	s.KillAll, s.NetworkKill = s.KillAll && !other.KillAll, s.NetworkKill && !other.NetworkKill
	s.BlockedDomains, s.FrozenTools = minus(s.BlockedDomains, other.BlockedDomains), minus(s.FrozenTools, other.FrozenTools)
	return s
}

// Switch is the state files of a home: the configured one, and the usual one,
// which is all that `host estop` can find while the config is broken.
type Switch struct {
	home  string
	files []string
}

// New returns the switch of a home. configured is the absolute path of its state file, or "".
func New(home, configured string) *Switch {
	s := &Switch{home: home, files: []string{filepath.Join(home, defaultFile)}}
	if configured != "" && configured != s.files[0] {
		s.files = []string{configured, s.files[0]}
	}
	return s
}

// Files lists the state files.
func (s *Switch) Files() []string { return s.files }

// State reads what is stopped now.
func (s *Switch) State() (state State) {
	for _, file := range s.files {
		if part, found := read(file); found {
			state = part.With(state)
		}
	}
	return state
}

func read(file string) (state State, found bool) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, false
	}
	var fields map[string]json.RawMessage
	if err == nil {
		err = errors.Join(stored.DecodeJSON(data, format, &state), json.Unmarshal(data, &fields))
	}
	if errors.Is(err, stored.ErrNewer) {
		err = fmt.Errorf("%s can't be used: %w", file, err)
		return State{KillAll: true, Damage: err.Error(), newer: err}, true
	}
	if kill := string(fields["kill_all"]); err != nil || kill != "true" && kill != "false" {
		return State{KillAll: true, Damage: fmt.Sprintf("%s is unreadable", file)}, true
	}
	return state, true
}

// Change replaces the state with what change makes of it.
func (s *Switch) Change(change func(State) State) (State, error) {
	if err := errors.Join(os.MkdirAll(s.home, 0o700), os.MkdirAll(filepath.Dir(s.files[0]), 0o700)); err != nil {
		return State{}, err
	}
	lock := flock.New(filepath.Join(s.home, ".estop.lock"))
	if err := lock.Lock(); err != nil {
		return State{}, err
	}
	defer lock.Close()

	state := s.State()
	if state.newer != nil {
		return State{}, errors.New(state.Damage + ". Until then, everything is stopped")
	}
	wasKilled := state.KillAll
	state = change(state)
	state.Format, state.Damage, state.UpdatedAt = format, "", time.Now().UTC().Format(time.RFC3339)
	state.BlockedDomains, state.FrozenTools = append([]string{}, state.BlockedDomains...), append([]string{}, state.FrozenTools...)
	data, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return State{}, err
	}
	if err := system.WriteFile(s.files[0], append(data, '\n'), 0o600); err != nil {
		if state.KillAll && !wasKilled && s.killInPlace(data) {
			return state, nil
		}
		return State{}, err
	}
	for _, merged := range s.files[1:] {
		if err := os.Remove(merged); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return State{}, err
		}
	}
	return state, nil
}

// killInPlace needs no room on the disk, since a file that is left empty stops everything too.
func (s *Switch) killInPlace(data []byte) (killed bool) {
	_ = os.WriteFile(s.files[0], data, 0o600)
	return s.State().KillAll
}
