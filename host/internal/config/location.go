package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	fileName   = "config.toml"
	homeName   = ".reef"
	markerName = "active_workspace.toml"
)

// Location is where one agent's files are. Its paths are absolute.
type Location struct {
	// Home holds the config, the journal and installed plugins. No tool can reach it, but for the workspace.
	Home      string
	Workspace string
	// Source is what chose it: a flag, a variable, the marker file or "default".
	Source string
	// AgentID is the profile's, or "" for the default agent.
	AgentID string

	// homeWorkspace is the default agent's, in a profile's location.
	homeWorkspace string
}

// File is the path of config.toml.
func (l Location) File() string { return filepath.Join(l.Home, fileName) }

// Locate finds the home. flag is the value of --config-dir.
func Locate(flag string) (Location, error) {
	for _, choice := range [][2]string{{"--config-dir", flag}, {"REEF_HOME", os.Getenv("REEF_HOME")}} {
		if choice[1] != "" {
			return homeAt(choice[1], choice[0])
		}
	}
	if dir := os.Getenv("REEF_WORKSPACE"); dir != "" {
		return around(dir, "REEF_WORKSPACE")
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Location{}, errors.New("there is no home folder for Reef's files; set HOME or REEF_HOME")
	}
	usual := filepath.Join(user, homeName)
	marker, err := readFile(filepath.Join(usual, markerName))
	if errors.Is(err, fs.ErrNotExist) {
		return homeAt(usual, "default")
	} else if err != nil {
		return Location{}, err
	}
	dir, _ := marker.values["config_dir"].(string)
	if dir == "" {
		return Location{}, fmt.Errorf("%s names no config_dir; add one, or delete the file", marker.path)
	}
	return homeAt(ExpandPath(dir, usual), markerName)
}

func homeAt(dir, source string) (Location, error) {
	home, err := filepath.Abs(ExpandPath(dir, ""))
	return Location{Home: home, Workspace: filepath.Join(home, "workspace"), Source: source}, err
}

// around reads REEF_WORKSPACE, which may name a home or the workspace itself.
func around(dir, source string) (Location, error) {
	asHome, err := homeAt(dir, source)
	if err != nil || exists(asHome.File()) {
		return asHome, err
	}
	parent, isWorkspace := filepath.Dir(asHome.Home), filepath.Base(asHome.Home) == "workspace"
	inside := Location{Home: parent, Workspace: asHome.Home, Source: source}
	beside := Location{Home: filepath.Join(parent, homeName), Workspace: asHome.Home, Source: source}
	switch {
	case isWorkspace && (filepath.Base(parent) == homeName || exists(inside.File())):
		return inside, nil
	case beside.Home != beside.Workspace && (isWorkspace || exists(beside.File())):
		return beside, nil
	}
	return asHome, nil
}

// ExpandPath replaces a leading ~ with the user's home folder, and joins a relative path to base.
func ExpandPath(path, base string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if strings.HasPrefix(filepath.ToSlash(path), "/") { // On Windows, it starts at the top of the drive.
		return filepath.Clean(filepath.VolumeName(base) + path)
	}
	return filepath.Join(base, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
