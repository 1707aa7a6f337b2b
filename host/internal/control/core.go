package control

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/host/internal/otp"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/host/internal/skills"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/reefv1"
)

// core is the host under one version of the config. A turn keeps the core that it began with.
type core struct {
	config     *config.Config
	gate       *gate.Gate
	router     *routing.Router
	agent      *agent.Agent
	dispatcher *dispatch.Dispatcher
	greeted    sync.Once
}

// core gives the host under the config file as it is now. After a bad edit, the last good config stays in force.
func (s *Service) core() (*core, error) {
	if !s.isHome() {
		return s.profileCore()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now, _ := os.Stat(s.at.File())
	edited := s.seen == nil || now != nil && (!os.SameFile(now, s.seen) || now.ModTime() != s.seen.ModTime() || now.Size() != s.seen.Size())
	if catalog := s.catalog(); (edited || catalog != s.tried) && !s.midEdit(now) {
		var fresh *core
		if fresh, s.loadErr = s.load(s.opts.Overrides); s.loadErr == nil {
			s.log.Info("Config loaded", "path", s.at.File(), "workspace", s.at.Workspace, "source", s.at.Source, "initialized", fresh.config.Initialized)
			s.recorder.Configure(fresh.config)
			s.adopt(fresh)
		}
		if s.tried, s.seen = catalog, now; now == nil {
			s.seen, _ = os.Stat(s.at.File())
		}
	}
	if c := s.lastCore(); c != nil {
		return c, nil
	}
	return nil, s.loadErr
}

func (s *Service) adopt(c *core) {
	s.host.Agent.Store(c.agent)
	s.loaded.Store(c)
}

// midEdit reports whether an editor may be half-way through saving the file. Half
// of a config is often valid, and the daemon would act on it: refuse people, or drop limits.
func (s *Service) midEdit(now os.FileInfo) bool {
	const saving = 200 * time.Millisecond
	if s.resident.Load() == nil {
		return false
	}
	return now == nil || now.Size() == 0 || os.SameFile(now, s.seen) && time.Since(now.ModTime()).Abs() < saving
}

// lastCore is nil until a config has loaded.
func (s *Service) lastCore() *core { return s.loaded.Load() }

// configError is why the file as it is now isn't in force, or "".
func (s *Service) configError() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.loadErr != nil:
		return s.Mask(s.loadErr.Error())
	case s.isHome():
		return ""
	}
	return s.home.configError()
}

func (s *Service) load(overrides []config.Override) (*core, error) {
	cfg, err := config.Load(s.at, s.catalog(), overrides, s.secrets)
	if err != nil {
		return nil, err
	}
	return s.assemble(cfg)
}

func (s *Service) assemble(cfg *config.Config) (*core, error) {
	if err := workspace.Prepare(cfg.Workspace, cfg.Language); err != nil {
		return nil, err
	}
	s.addVariables(s.secrets)

	stop := estop.New(cfg.Home, config.ExpandPath(cfg.Security.Estop.StateFile, cfg.Home))
	c, commands := &core{config: cfg}, newRunner(cfg, "commands")
	c.gate = &gate.Gate{
		Config: cfg, Journal: s.journal, Stop: stop, Ledger: s.home.journal, OTP: otp.New(cfg, s.home.journal), Secrets: s.secrets, Shared: &s.gates,
		Rules: policy.New(cfg, policy.Site{
			Protected:    slices.Concat(s.ownFiles(), stop.Files(), cfg.TraceFiles(), cfg.OthersWorkspaces()),
			Instructions: append(workspace.Lasting(), workspace.IdentityFiles(cfg)...),
			Private:      workspace.Private,
			SearchPath:   runner.SearchPath(),
			ForeignShell: !runner.POSIX,
			Container:    cfg.Runtime.Kind == "docker",
			Sandbox:      commands,
		}),
	}
	c.router = &routing.Router{Config: cfg, Catalog: s.catalog(), Plugins: s.plugins, Secrets: s.secrets}
	c.agent = &agent.Agent{
		Config: cfg, Catalog: s.catalog(), Plugins: s.plugins, Router: c.router, Journal: s.journal,
		Gate: c.gate, Runner: commands, MembersRunner: newRunner(cfg, "members"), Secrets: s.secrets, Host: s.host, Log: s.log,
		Skills: skills.New(cfg), Recorder: s.recorder,
	}
	c.agent.Memories = &memory.Store{Config: cfg, Router: c.router, Gate: c.gate, Resident: func() bool { return s.resident.Load() != nil }}
	c.dispatcher = &dispatch.Dispatcher{Agent: c.agent, Locks: &s.turns, Turns: &s.broadcasts, Greet: func(emit func(*reefv1.Event)) error { return s.greet(c, emit) }}
	return c, nil
}

// addVariables masks the keys in the environment. One for a provider that isn't in use is a secret all the same.
func (s *Service) addVariables(secrets *redact.Secrets) {
	for _, preset := range s.catalog().Presets() {
		for _, name := range preset.KeyEnv {
			secrets.Add(os.Getenv(name))
		}
		for _, option := range preset.Options {
			if _, value := config.FirstVariable(option.Env); option.Secret {
				secrets.Add(value)
			}
		}
	}
	for _, p := range s.catalog().Usable() {
		for _, names := range p.Config.Env {
			_, value := config.FirstVariable(names)
			secrets.Add(value)
		}
	}
}

// ownFiles are the host's program and the plugins, wherever their folders link to.
func (s *Service) ownFiles() (paths []string) {
	if self, err := os.Executable(); err == nil {
		paths = append(paths, self)
	}
	for _, source := range s.sources {
		if filepath.IsAbs(source.Dir) {
			paths = append(paths, source.Dir)
		}
	}
	for _, p := range s.catalog().Usable() {
		if p.Linked {
			paths = append(paths, p.Dir)
		}
	}
	return paths
}

func newRunner(cfg *config.Config, cache string) *runner.Runner {
	opts := runner.Options{CacheDir: filepath.Join(cfg.State(), "cache", cache), Unconfined: !cfg.Security.Sandbox.Enabled, Proxy: cfg.CommandProxy()}
	if docker := cfg.Runtime.Docker; cfg.Runtime.Kind == "docker" {
		opts.Container = &runner.Container{
			Image: docker.Image, Network: docker.Network, MemoryLimitMB: docker.MemoryLimitMB, CPULimit: docker.CPULimit,
			ReadOnlyRootfs: docker.ReadOnlyRootfs, MountWorkspace: docker.MountWorkspace,
		}
		for _, root := range docker.AllowedWorkspaceRoots {
			opts.Container.AllowedWorkspaceRoots = append(opts.Container.AllowedWorkspaceRoots, config.ExpandPath(root, cfg.Workspace))
		}
	}
	return runner.New(opts)
}
