package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/host/internal/service"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const (
	// drainTime is how long running turns have to end after the daemon is told to stop.
	drainTime = 30 * time.Second
	// watchEvery is how often it looks at the config and the plugins. Looking follows links, and sees every way of saving a file.
	watchEvery = 500 * time.Millisecond
	pruneEvery = time.Hour
)

// DaemonOptions say how the daemon runs.
type DaemonOptions struct {
	// ChannelsOnly leaves out the gateway, its tunnel and the schedules.
	ChannelsOnly bool
	// Ready is called once it serves.
	Ready func()
	// Reload has it look at the config and the plugins at once.
	Reload <-chan os.Signal
}

// resident is the host while it is the daemon.
type resident struct {
	*Service
	DaemonOptions
	keeper  *daemon.Keeper
	hub     *dispatch.Hub
	started time.Time
	// applied is the core whose parts run, pluginStamp the plugins' files then, and complaint the last reason why a newer config couldn't be used.
	applied                *core
	pluginStamp, complaint string
	toldOfDamage           bool
}

// RunDaemon serves until the context ends, and then drains. The default agent's daemon also runs the others'.
func (s *Service) RunDaemon(ctx context.Context, opts DaemonOptions) error {
	c, err := s.core()
	if err != nil {
		return s.public(err)
	}
	seat, err := daemon.Take(s.at.State())
	if err != nil {
		return err
	}
	defer seat.Leave()
	r := &resident{Service: s, DaemonOptions: opts, started: time.Now()}
	if s.isHome() {
		r.pluginStamp = s.catalog().Stamp(s.sources)
	}
	allow := func(req *reefv1.ChannelSender) error { return r.allow(context.Background(), req) }
	r.hub = dispatch.NewHub(s.newOutbox(), r.dispatcher, allow)
	r.keeper = &daemon.Keeper{Log: s.log, Mask: s.Mask, Backoff: func(failures int) time.Duration { return s.lastCore().config.Reliability.Backoff(failures) }}
	s.resident.Store(r)
	s.plugins.Warm(channelPlugins(c.config)...) // They get ready while the journal opens.
	defer r.drain(seat)
	if err := r.hub.Start(); err != nil {
		return err
	}
	r.apply(c)
	if err := errors.Join(r.keeper.AwaitVital(), r.publish(seat)); err != nil {
		return err
	}
	s.serving.Store(true)
	if s.isHome() {
		if _, err := sandbox.Mechanism(); err != nil {
			s.log.Warn("Plugins and commands run unconfined, and can read Reef's keys; see `host doctor`", "cause", err)
		}
		service.Ready("Serving")
		s.log.Info("Ready")
		go service.Watchdog(ctx, r.alive)
	}
	opts.Ready()
	go r.keepUp(ctx)
	r.watch(ctx)
	return nil
}

func (s *Service) newOutbox() *outbox.Outbox {
	return outbox.New(outbox.Options{
		Journal: s.journal, Plugins: s.plugins, Log: s.log, Recorder: s.recorder, Mask: s.Mask,
		Config: func() *config.Config { return s.lastCore().config },
	})
}

// dispatcher looks at the config file, so that an edit applies to the very next message.
func (r *resident) dispatcher() *dispatch.Dispatcher {
	c, _ := r.core() // Once there has been a good one, it doesn't fail.
	return c.dispatcher
}

// publish lets the home's other processes make the calls that only the daemon can serve.
func (r *resident) publish(seat *daemon.Seat) error {
	access, err := r.plugins.AdmitCommand(&registry.Plugin{Manifest: manifest.Manifest{
		Name:        "command line",
		Permissions: manifest.Permissions{Control: []string{"Send", "GetDaemon", "SendToChannel", "ResendFailed"}},
	}})
	if err != nil {
		return err
	}
	return seat.Publish(daemon.Address{Pid: os.Getpid(), Socket: access.Socket, Token: access.Token})
}

func (r *resident) apply(c *core) {
	r.applied = c
	parts := append(r.channelParts(c), r.memoryParts(c)...)
	if r.isHome() {
		for _, problem := range c.config.Problems {
			if problem.Severity == config.Warning {
				r.log.Warn(problem.String())
			}
		}
		parts = append(parts, r.homeParts(c)...)
	}
	if !r.ChannelsOnly {
		parts = append(parts, r.scheduleParts(c)...)
	}
	r.keeper.Apply(parts)
}

// homeParts are those of which a daemon has one, whatever its agents.
func (r *resident) homeParts(c *core) []daemon.Part {
	parts := slices.Concat(r.telemetryParts(c), r.profileParts(c))
	if r.ChannelsOnly {
		return parts
	}
	return slices.Concat(parts, r.gatewayParts(c), r.tunnelParts(c), r.listenerParts(c))
}

func (r *resident) watch(ctx context.Context) {
	look, prune := time.NewTicker(watchEvery), time.NewTimer(time.Minute)
	defer look.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-look.C:
			r.reload()
			r.reportDamage()
		case <-r.Reload:
			service.Reloading()
			r.reload()
			service.Ready("Serving")
		case <-prune.C:
			prune.Reset(pruneEvery)
			if err := r.hub.Prune(); err != nil {
				r.log.Warn("The queues couldn't be pruned", "cause", err)
			}
		}
	}
}

// reload restarts what a change of the config or of a plugin's files has outdated, and nothing else.
func (r *resident) reload() {
	if r.isHome() {
		if stamp := r.catalog().Stamp(r.sources); stamp != r.pluginStamp {
			r.rediscover(r.catalog())
			r.pluginStamp = stamp
		}
	}
	c, _ := r.core() // Once there has been a good one, it doesn't fail.
	if complaint := r.configError(); complaint != r.complaint && r.isHome() {
		if r.complaint = complaint; complaint != "" {
			r.log.Error("The last good config stays in force", "cause", complaint)
		}
	}
	if c != r.applied {
		r.plugins.Refresh(c.agent.Catalog)
		r.apply(c)
		r.hub.Reconfigured()
	}
}

// alive hangs or fails if the daemon can't take a message.
func (r *resident) alive() error {
	r.keeper.Components()
	return r.journal.View(func(tx *journal.Tx) error {
		_, err := tx.CountOpenTasks()
		return err
	})
}

func (r *resident) drain(seat *daemon.Seat) {
	if r.isHome() {
		service.Stopping()
	}
	r.serving.Store(false)
	seat.Withdraw()
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	r.keeper.Stop(func() {
		r.hub.Drain(ctx)
		r.keeper.AwaitEnd(agentPart) // The tunnel and the exporter serve their turns too.
	})
}

// withDaemon calls the daemon of another process, if one runs this agent.
func (s *Service) withDaemon(call func(reefv1.ControlClient) error) (found bool, err error) {
	if s.resident.Load() != nil {
		return false, nil
	}
	address, running := daemon.Find(s.at.State())
	if !running {
		return false, nil
	}
	conn, err := reefv1.Dial(address.Socket, address.Token)
	if err != nil {
		return true, err
	}
	defer conn.Close()
	switch err = call(reefv1.NewControlClient(conn)); status.Code(err) {
	case codes.OK:
		return true, nil
	case codes.Unavailable:
		return true, fmt.Errorf("the daemon (process %d) stopped before it had answered; try again", address.Pid)
	default:
		return true, codedError{status.Code(err), reefv1.ErrorText(err)}
	}
}

// GetDaemon says how the daemon and its parts are doing.
func (s *Service) GetDaemon(ctx context.Context, _ *reefv1.Empty) (*reefv1.DaemonState, error) {
	state := &reefv1.DaemonState{}
	if r := s.home.resident.Load(); r != nil {
		state.Pid, state.StartedAt = uint32(os.Getpid()), float64(r.started.Unix())
		state.Components, state.ConfigError = r.components(), s.configError()
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		state.Goroutines, state.HeapBytes = uint32(runtime.NumGoroutine()), heap[0].Value.Uint64()
	}
	_, err := s.home.withDaemon(func(other reefv1.ControlClient) (err error) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if state, err = other.GetDaemon(ctx, &reefv1.Empty{}); status.Code(err) == codes.DeadlineExceeded {
			return errors.New("the daemon doesn't answer; run `host service restart`, or end its process")
		}
		return err
	})
	return state, err
}
