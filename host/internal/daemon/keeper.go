// Package daemon keeps the parts of a long-lived host running, and makes it the only one of its home.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// steady is how long a part must have run for its next failure to count as a first one.
const steady = time.Minute

// Journal is the name under which a damaged journal is listed among the parts.
const Journal = "journal"

// ErrNotRunning is wrapped by the error for a call that needs a part which has failed.
var ErrNotRunning = errors.New("isn't running")

// Part is something that the daemon keeps running, such as a channel.
type Part struct {
	Name string
	// Settings are all that Run depends on. A part is restarted when they are no longer deeply equal.
	Settings any
	// Vital says that the daemon gives up if the part fails before the daemon is ready.
	Vital bool
	// Last keeps it running until the turns have drained.
	Last bool
	// Run lasts until the context ends. If it returns sooner it is run again, with back-off.
	// It calls ready once it works, with what the owner may want to know, such as an address.
	Run func(ctx context.Context, ready func(detail string)) error
}

// Keeper runs parts.
type Keeper struct {
	Log hclog.Logger
	// Mask hides the secrets in an error.
	Mask func(string) string
	// Backoff is the wait that follows a number of failures in a row.
	Backoff func(failures int) time.Duration

	mu   sync.Mutex
	kept map[string]*kept
	// newest holds the last part of each name, also if it has been removed and may still be ending.
	newest map[string]*kept
}

type kept struct {
	Part
	stop context.CancelFunc
	// tried is closed when the part has first become ready or failed, and done when it has ended for good.
	tried, done chan struct{}
	markTried   func()
	// state is guarded by the keeper's mutex.
	state *reefv1.Component
}

// Apply makes parts the ones that run, and leaves alone those that haven't changed.
func (k *Keeper) Apply(parts []Part) {
	k.mu.Lock()
	defer k.mu.Unlock()
	before := k.kept
	k.kept = map[string]*kept{}
	if k.newest == nil {
		k.newest = map[string]*kept{}
	}
	for _, part := range parts {
		old := before[part.Name]
		if old == nil || !reflect.DeepEqual(old.Settings, part.Settings) {
			k.kept[part.Name] = k.start(part, k.newest[part.Name])
			k.newest[part.Name] = k.kept[part.Name]
		} else {
			k.kept[part.Name] = old
		}
	}
	for name, old := range before {
		if k.kept[name] != old {
			k.Log.Info("Stopping, as its settings or its plugin changed", "part", name)
			old.stop()
		}
	}
}

func (k *Keeper) start(part Part, predecessor *kept) *kept {
	ctx, stop := context.WithCancel(context.Background())
	p := &kept{
		Part: part, stop: stop, tried: make(chan struct{}), done: make(chan struct{}),
		state: &reefv1.Component{Name: part.Name, Status: "starting", UpdatedAt: now()},
	}
	p.markTried = sync.OnceFunc(func() { close(p.tried) })
	go func() {
		defer close(p.done)
		defer p.markTried()
		if predecessor != nil { // It may hold the port, or the poll.
			<-predecessor.done
		}
		k.keep(ctx, p)
	}()
	return p
}

func (k *Keeper) keep(ctx context.Context, p *kept) {
	for failures := 1; ctx.Err() == nil; failures++ {
		began := time.Now()
		err := p.Run(ctx, func(detail string) { k.ready(p, detail) })
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > steady {
			failures = 1
		}
		k.failed(p, err, failures)
		failure, _ := errors.AsType[*reefv1.Failure](err)
		_ = pause.For(ctx, max(k.Backoff(failures), failure.RetryAfter()))
	}
}

func (k *Keeper) ready(p *kept, detail string) {
	defer p.markTried()
	k.mu.Lock()
	defer k.mu.Unlock()
	if p.state.GetStatus() != "ok" || p.state.GetDetail() != detail {
		k.Log.Info(strings.TrimSpace("Running " + p.Name + " " + detail))
	}
	p.state.Status, p.state.Detail, p.state.UpdatedAt, p.state.LastOk = "ok", detail, now(), now()
}

// failed warns once of a failure that repeats, even if the part works for a moment in between.
func (k *Keeper) failed(p *kept, err error, failures int) {
	defer p.markTried()
	cause := "it ended"
	if err != nil {
		cause = k.Mask(err.Error())
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if failures == 1 || p.state.GetLastError() != cause {
		k.Log.Warn("Failed, and will be tried again", "part", p.Name, "cause", cause)
	}
	p.state.Status, p.state.Detail, p.state.LastError, p.state.UpdatedAt = "error", "", cause, now()
	p.state.RestartCount++
}

func now() float64 { return float64(time.Now().Unix()) }

func (k *Keeper) parts() []*kept {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.SortedFunc(maps.Values(k.kept), func(a, b *kept) int { return strings.Compare(a.Name, b.Name) })
}

// AwaitVital returns once each vital part works, or one has failed.
func (k *Keeper) AwaitVital() error {
	for _, p := range k.parts() {
		if !p.Vital {
			continue
		}
		<-p.tried
		if state := k.Component(p.Name); state.GetLastOk() == 0 {
			return fmt.Errorf("the %s can't start: %s", p.Name, state.GetLastError())
		}
	}
	return nil
}

// Stop ends the parts, with drain running between those that are Last and the others.
func (k *Keeper) Stop(drain func()) {
	parts := k.parts()
	for _, p := range parts {
		if !p.Last {
			p.stop()
		}
	}
	drain()
	for _, p := range parts {
		p.stop()
	}
	for _, p := range k.newest { // Apply is over by now.
		<-p.done
	}
}

// AwaitEnd waits, during Stop, for the parts whose names have a prefix.
func (k *Keeper) AwaitEnd(prefix string) {
	for name, p := range k.newest {
		if strings.HasPrefix(name, prefix) {
			<-p.done
		}
	}
}

// Component is how a part is doing, or nil if there is no such part.
func (k *Keeper) Component(name string) *reefv1.Component {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.kept[name]; p != nil {
		return proto.CloneOf(p.state)
	}
	return nil
}

// Components is how all parts are doing, by name.
func (k *Keeper) Components() (all []*reefv1.Component) {
	for _, p := range k.parts() {
		if state := k.Component(p.Name); state != nil {
			all = append(all, state)
		}
	}
	return all
}
