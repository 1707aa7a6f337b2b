// Package control is the one API behind every way of using Reef. It also puts the host together.
package control

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/gateway"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

// Version is the host's. A release sets it from git, as it links.
var Version = "0.1.0"

// Options are what the command line says.
type Options struct {
	ConfigDir string
	// AgentID is empty for the active agent.
	AgentID string
	// LogLevel, if set, also sends the log to stderr.
	LogLevel  string
	Overrides []config.Override
	// PassLimits is --override: each turn asks to pass the spending limits.
	PassLimits bool
	// Sources, if set, replace the usual registry directories.
	Sources []registry.Source
}

// Service implements Control for one agent. It holds what lasts for the life of the process; what depends on the config is in a core.
type Service struct {
	reefv1.UnimplementedControlServer
	// home is the default agent's service, which also has what all agents share. There, profiles maps an id to its *Service.
	home     *Service
	profiles sync.Map
	// askers maps an open approval to the other agent's *Service that asked it of a client of this one.
	askers sync.Map
	// lent maps the copy of a plugin that a command uses to the settings that it gave.
	lent sync.Map

	opts    Options
	at      config.Location
	sources []registry.Source
	// discovered is replaced when the lock file changes.
	discovered atomic.Pointer[registry.Catalog]
	discovery  sync.Once
	secrets    *redact.Secrets
	log        hclog.Logger
	recorder   *telemetry.Recorder
	journal    *journal.Journal
	plugins    *supervisor.Supervisor
	host       *agent.Host
	gates      gate.Shared
	turns      dispatch.TurnLocks
	broadcasts dispatch.Broadcasts
	door       gateway.Door

	// resident is set while this process is the daemon, and serving while that takes turns.
	resident atomic.Pointer[resident]
	serving  atomic.Bool

	// loaded is the last core that loaded.
	loaded atomic.Pointer[core]

	mu sync.Mutex
	// seen and tried are the config file and the plugins as they were when a load was last tried.
	tried   *registry.Catalog
	seen    os.FileInfo
	loadErr error
	// followed is the home's core that a profile last tried to follow.
	followed *core
}

// New finds the home and the agent. The plugins and the config are read when something needs them.
func New(opts Options) (*Service, error) {
	at, err := config.Locate(opts.ConfigDir)
	if err != nil {
		return nil, err
	}
	s := &Service{opts: opts, at: at, sources: opts.Sources, secrets: &redact.Secrets{}}
	if _, unconfined := sandbox.Mechanism(); s.sources == nil {
		s.sources = registry.Sources(at.Home, unconfined != nil)
	}
	if s.log, err = telemetry.NewLogger(at.Home, opts.LogLevel, s.secrets); err != nil {
		return nil, err
	}
	s.recorder = telemetry.NewRecorder(s.log)
	s.home = s
	s.equip()
	id, err := config.Choose(at, opts.AgentID)
	if err != nil {
		return nil, err
	}
	if id != "" {
		return s.profile(id), nil
	}
	return s, nil
}

// equip gives the service what is its agent's alone.
func (s *Service) equip() {
	s.host = &agent.Host{}
	s.turns.Path = filepath.Join(s.at.State(), "turns.lock")
	s.journal = journal.New(filepath.Join(s.at.State(), journal.FileName))
	s.plugins = supervisor.New(supervisor.Options{
		Log:      s.log,
		Home:     s.at.Home,
		State:    s.at.State(),
		Settings: s.pluginSettings,
		Proxy:    func(p *registry.Plugin) []string { return s.lastCore().config.PluginProxy(p) },
		Roots: func(p *registry.Plugin) []string {
			return s.lastCore().gate.PluginRoots(p.Bundled || p.Runtime == manifest.WASM)
		},
		Folder:     func(path string) (string, error) { return s.lastCore().gate.PluginFolder(path) },
		Datasheets: func() ([]string, error) { return s.lastCore().datasheets() },
		Boards:     func() []manifest.Peripheral { return s.lastCore().config.Boards },
		Site:       func() *reefv1.Site { return s.lastCore().site() },
		WasmRunner: system.Program(filepath.Join(s.sources[0].Dir, "reef-wasm")),
		Register: func(server *grpc.Server) {
			reefv1.RegisterHostServer(server, s.host)
			s.registerControl(server)
		},
	})
}

// AgentID names the agent that the service is for.
func (s *Service) AgentID() string { return s.at.ID() }

// catalog gives the plugins as the lock file has them now.
func (s *Service) catalog() *registry.Catalog {
	s.home.discovery.Do(func() {
		go func() { // A second core has nothing else to do yet.
			config.Prepare()
			s.plugins.Prepare()
		}()
		s.home.discovered.Store(registry.Discover(s.sources, s.home.at.Workspace))
	})
	if known := s.home.discovered.Load(); known.Stale() {
		s.home.rediscover(known)
	}
	return s.home.discovered.Load()
}

func (s *Service) rediscover(known *registry.Catalog) {
	s.discovered.CompareAndSwap(known, known.Rediscover(s.sources, s.at.Workspace))
}

// Close stops the plugins and closes the journals, of all agents.
func (s *Service) Close() (err error) {
	for _, p := range s.home.profiles.Range {
		err = errors.Join(err, p.(*Service).release())
	}
	if catalog := s.home.discovered.Load(); catalog != nil {
		catalog.Remember()
	}
	return errors.Join(err, s.home.release())
}

func (s *Service) release() error {
	s.plugins.Stop()
	defer s.plugins.Wait()
	if s.isHome() {
		s.recorder.Close()
	}
	return s.journal.Close()
}
