package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/lines"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// Env is what the host gives a plugin at its start. Apart from DataDir, it is the same in a process and in a module.
type Env struct {
	// DataDir is a process's private folder, if it asked for one.
	DataDir string
	// Site is given to a bundled memory plugin.
	Site *reefv1.Site
	// Datasheets are the folders that hold them, for a process with Permissions.Datasheets.
	Datasheets []Path
	// BoardTypes has the type of each configured board by its name, for a skill with that permission.
	BoardTypes map[string]string
	// Log writes to the host's log.
	Log hclog.Logger
	// Host offers the methods that the plugin's permissions name.
	Host HostClient
	// Control offers a service the methods that its permissions name.
	Control ControlClient
	// HTTP reaches the plugin's Permissions.Hosts.
	HTTP *http.Client
	// Store needs Permissions.Data. A skill has one for each caller, and so takes it from its [Call].
	Store Store

	plugin   *Plugin
	settings string
	folders  map[string]string
}

// Store keeps values by key, durably.
type Store interface {
	Get(ctx context.Context, key string) (value []byte, found bool, err error)
	Set(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
	// Keys lists the keys that start with prefix, in order.
	Keys(ctx context.Context, prefix string) ([]string, error)
}

// Entry is a file or a folder, as [Path.List] gives it.
type Entry = lines.FileEntry

// Secret is a setting that Permissions.Secrets names, ready to go into a URL, a header, a body or a WebSocket message.
// A module gets a placeholder, which its runner replaces on the way to that secret's hosts.
func (e Env) Secret(name string) (string, error) {
	if !slices.ContainsFunc(e.plugin.Permissions.Secrets, func(s manifest.SecretUse) bool { return s.Name == name }) {
		return "", fmt.Errorf("the secret %s isn't granted: the plugin must name it in its permissions", name)
	}
	return e.setting(name)
}

func (e Env) setting(name string) (string, error) {
	var settings map[string]any
	_ = json.Unmarshal([]byte(e.settings), &settings) // Without settings, none is set.
	if value, _ := settings[name].(string); value != "" {
		return value, nil
	}
	m := manifest.Manifest{Name: e.plugin.Name, Kind: e.plugin.Kind, Config: manifest.Config{Table: e.plugin.ConfigTable}}
	return "", fmt.Errorf("%s isn't set: add it to [%s] in config.toml", name, m.ConfigTable())
}

// server is the base service that every plugin has.
type server struct {
	unimplementedPlugin //nolint:unused // gRPC needs its methods.
	plugin              *Plugin
	env                 Env // Completed by Configure, which precedes every other call.
	store               func(scope string) Store
}

func (s *server) Configure(ctx context.Context, req *reefv1.ConfigureRequest) (*reefv1.Empty, error) {
	if s.plugin.Config != nil && req.GetConfig() != "" {
		if err := json.Unmarshal([]byte(req.GetConfig()), s.plugin.Config); err != nil {
			return nil, fmt.Errorf("its settings can't be read: %w", err)
		}
	}
	if err := s.connect(req); err != nil {
		return nil, err
	}
	s.env.Site = req.GetSite()
	s.env.plugin, s.env.settings, s.env.Store = s.plugin, req.GetConfig(), s.store("")
	if s.plugin.Start == nil {
		return &reefv1.Empty{}, nil
	}
	return &reefv1.Empty{}, s.plugin.Start(ctx, s.env)
}

func (s *server) envFor(caller string) Env {
	env := s.env
	if s.plugin.Kind == manifest.Skill {
		env.Store = s.store(caller)
	}
	return env
}

// ErrorText is an error's message without gRPC's framing.
func ErrorText(err error) string { return reefv1.ErrorText(err) }
