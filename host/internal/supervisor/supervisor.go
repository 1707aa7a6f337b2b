// Package supervisor starts plugins when they are first called, confines them, watches them and stops them.
package supervisor

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

var errClosed = errors.New("the host is shutting down")

// Options connect a Supervisor to the rest of the host.
type Options struct {
	Log hclog.Logger
	// Home holds the compiled modules, and the plugins' data folders unless State is set.
	Home, State string
	// Settings gives a plugin's config table as JSON.
	Settings func(*registry.Plugin) (string, error)
	// Proxy gives the variables that lead a plugin with network access to its proxy.
	Proxy func(*registry.Plugin) []string
	// Roots lists the folders that a plugin with the roots permission may reach.
	Roots func(*registry.Plugin) []string
	// Folder resolves one that a plugin was granted, or refuses it.
	Folder func(string) (string, error)
	// Datasheets resolves the folders that hold them, or refuses one.
	Datasheets func() ([]string, error)
	// Boards lists those that the config has.
	Boards func() []manifest.Peripheral
	// Site is what a bundled memory plugin is told of the agent.
	Site func() *reefv1.Site
	// WasmRunner is the program that runs modules.
	WasmRunner string
	// Register adds the services that plugins may call.
	Register func(*grpc.Server)
	// Timing's zero value means the defaults.
	Timing Timing
}

// Timing is how patient the supervisor is.
type Timing struct {
	// Start bounds a launch.
	Start time.Duration
	// Ping is how often a busy plugin is asked whether it is alive, and how long it has to answer.
	Ping time.Duration
	// Idle is how long an unused plugin keeps running.
	Idle time.Duration
}

// Supervisor owns the plugin processes.
type Supervisor struct {
	opts      Options
	runDir    runDir
	callbacks callbacks

	mu        sync.Mutex
	slots     map[*registry.Plugin]*slot
	instances map[*instance]bool
	closed    bool
	running   sync.WaitGroup
}

// New returns a supervisor that has started nothing yet.
func New(opts Options) *Supervisor {
	if opts.Timing == (Timing{}) {
		opts.Timing = Timing{Start: 20 * time.Second, Ping: 10 * time.Second, Idle: 10 * time.Minute}
	}
	s := &Supervisor{opts: opts, slots: map[*registry.Plugin]*slot{}, instances: map[*instance]bool{}}
	s.callbacks.register = opts.Register
	return s
}

// Conn returns a connection that starts the plugin on its first call, and again after a crash.
func (s *Supervisor) Conn(p *registry.Plugin) grpc.ClientConnInterface { return conn{s, p} }

// Prepare does the work that the first launch would otherwise wait for.
func (s *Supervisor) Prepare() {
	_, _ = s.runDir.path()                                    // A launch reports the error.
	if self, err := os.FindProcess(os.Getpid()); err == nil { // Package os probes the kernel on its first use.
		_ = self.Release()
	}
}

// Warm starts plugins, because calls to them are sure to come. It returns once
// their processes exist, so that the caller's own work doesn't hold up their launch.
func (s *Supervisor) Warm(plugins ...*registry.Plugin) {
	var launching []*instance
	for _, p := range plugins {
		if in, err := s.acquire(p); err == nil {
			defer s.release(in)
			launching = append(launching, in)
		}
	}
	for _, in := range launching {
		if in.delay > 0 {
			continue
		}
		select {
		case <-in.spawned:
		case <-in.gone:
		}
	}
}

// Start starts a plugin, and waits until it is ready.
func (s *Supervisor) Start(ctx context.Context, p *registry.Plugin) error {
	in, err := conn{s, p}.begin(ctx)
	if err == nil {
		s.release(in)
	}
	return err
}

// Compile readies a staged module, and fails if it isn't one that can run.
func (s *Supervisor) Compile(ctx context.Context, p *registry.Plugin) error {
	defer s.Retire(p)
	return s.Start(ctx, p)
}

// Retire stops a plugin's process, once its running calls have ended.
func (s *Supervisor) Retire(p *registry.Plugin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl := s.slots[p]; sl != nil && sl.current != nil {
		s.retireLocked(sl.current)
	}
}

// Forget is Retire for a plugin's copy that won't be called again.
func (s *Supervisor) Forget(p *registry.Plugin) {
	s.Retire(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.slots, p)
}

// Refresh retires each process whose plugin has changed or gone, or whose settings have. Its running calls may end first.
func (s *Supervisor) Refresh(catalog *registry.Catalog) {
	s.mu.Lock()
	running := slices.Collect(maps.Keys(s.instances))
	s.mu.Unlock()
	for _, in := range running {
		now := catalog.Named(in.plugin.Name)
		// A dynamic plugin runs as a copy for each of its settings.
		current := now == in.plugin || now != nil && now.Dynamic && now.Dir == in.plugin.Dir
		if in.plugin.Driver != nil {
			current = now == in.plugin.Driver && slices.Contains(s.opts.Boards(), in.plugin.Board)
		}
		if plan := in.plan.Load(); current && plan != nil {
			settings, _ := s.opts.Settings(in.plugin)
			site := plan.request.GetSite()
			current = settings == plan.request.GetConfig() && (site == nil || proto.Equal(site, s.opts.Site())) &&
				(!plan.grant.Network || slices.Equal(plan.proxy, s.opts.Proxy(in.plugin)))
		}
		if !current && !in.plugin.Staged {
			s.mu.Lock()
			s.retireLocked(in)
			s.mu.Unlock()
		}
	}
}

// Running reports whether the plugin has a process.
func (s *Supervisor) Running(p *registry.Plugin) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots[p] != nil && s.slots[p].current != nil
}

// Stop kills every plugin, and waits for the calls that they had made to the host.
func (s *Supervisor) Stop() {
	s.mu.Lock()
	s.closed = true
	for in := range s.instances {
		in.stop(errClosed)
	}
	s.mu.Unlock()
	s.callbacks.close()
}

// Wait waits until the plugins that Stop killed are gone.
func (s *Supervisor) Wait() {
	s.runDir.remove()
	s.running.Wait()
}
