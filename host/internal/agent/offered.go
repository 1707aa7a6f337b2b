package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// maxOffered is how many of its clients' servers an agent runs at once.
const maxOffered = 64

// offer is the servers that a client has named for a conversation. It lasts while a turn or the client holds it.
type offer struct {
	servers string // As JSON.
	// secrets are the values of their variables. They are masked only in what these servers say, since a client can name any word.
	secrets redact.Secrets
	// told holds the problems that this client has been told of.
	told sync.Map

	// The mutex of offers guards these. Each listing has a copy of its plugin, and so a process of its own.
	holders  int
	listings map[string]*listing

	// starting guards the rest, and lets one server at a time through the gate.
	starting sync.Mutex
	// turn is the one in progress, if any, and ctx ends with it.
	turn *turn
	ctx  context.Context
	// declined holds the refusal of each server that was asked about, so that the owner is asked once.
	declined map[string]error
}

// offers are all that an agent's clients have made.
type offers struct {
	mu      sync.Mutex
	held    map[string]*offer
	running int
}

// KeepServers lets a conversation's servers outlast its turns, until release is called.
func (a *Agent) KeepServers(conversation string, servers []*reefv1.Server) (release func()) {
	_, release = a.holdOffer(conversation, servers)
	return release
}

func (a *Agent) holdOffer(conversation string, servers []*reefv1.Server) (o *offer, release func()) {
	encoded, _ := json.Marshal(servers) // They hold only strings.
	all, key := &a.Host.offers, opaque(conversation, string(encoded))
	all.mu.Lock()
	defer all.mu.Unlock()
	if o = all.held[key]; o == nil {
		o = &offer{servers: string(encoded), listings: map[string]*listing{}, declined: map[string]error{}}
		for _, server := range servers {
			for _, value := range server.GetEnv() {
				o.secrets.Add(value)
			}
		}
		if all.held == nil {
			all.held = map[string]*offer{}
		}
		all.held[key] = o
	}
	o.holders++
	return o, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if o.holders--; o.holders == 0 {
			delete(all.held, key)
			for _, l := range o.listings {
				a.Plugins.Forget(l.plugin)
			}
		}
	}
}

// takeOffer gives the turn a client's servers, and has it answer for their starts until end is called.
func (t *turn) takeOffer(ctx context.Context, servers []*reefv1.Server) (end func()) {
	o, release := t.holdOffer(t.Conversation, servers)
	ctx, cancel := context.WithCancel(ctx)
	seat := func(current *turn) {
		o.starting.Lock()
		defer o.starting.Unlock()
		o.turn, o.ctx = current, ctx
	}
	t.offer = o
	seat(t)
	return func() {
		cancel()
		seat(nil)
		release()
	}
}

// offeredListing is that of the client's servers. Under other settings or limits they start anew, and so pass the gate again.
func (t *turn) offeredListing(p *registry.Plugin) *listing {
	key := opaque(p.Name, fmt.Sprintln(t.listingKey(p), t.Config.Autonomy))
	t.Host.offers.mu.Lock()
	defer t.Host.offers.mu.Unlock()
	if known := t.offer.listings[p.Name]; known != nil && known.Key == key {
		return known
	} else if known != nil {
		t.Plugins.Forget(known.plugin)
	}
	twin := *p
	twin.Offered = t.offer.servers
	t.offer.listings[p.Name] = &listing{Key: key, plugin: &twin}
	return t.offer.listings[p.Name]
}

func (t *turn) storeOffered(l *listing) {
	if len(l.Tools) == 0 { // Or the sessions past the cap would each keep a process.
		t.Plugins.Retire(l.plugin)
	}
	t.Host.offers.mu.Lock()
	defer t.Host.offers.mu.Unlock()
	t.offer.listings[l.plugin.Name] = l
}

// maskOffered hides a client's secrets in a text, if that came from its servers.
func (t *turn) maskOffered(from *registry.Plugin, text string) string {
	if from == nil || from.Offered == "" {
		return text
	}
	return t.offer.secrets.Excerpt(text)
}

// reserve counts a server that a plugin's copy is about to start, and finds the offer that it is of.
func (all *offers) reserve(p *registry.Plugin) (o *offer, free func(), err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.running >= maxOffered {
		return nil, nil, fmt.Errorf("%d servers of clients are running, which is the limit; close a session that has some", maxOffered)
	}
	for _, o := range all.held {
		if l := o.listings[p.Name]; l != nil && l.plugin == p {
			all.running++
			return o, func() {
				all.mu.Lock()
				defer all.mu.Unlock()
				all.running--
			}, nil
		}
	}
	return nil, nil, errors.New("its session has ended")
}

// clear takes a server's start through the gate as a command of the turn in progress, and returns the request that passed.
func (o *offer) clear(ctx context.Context, asked *reefv1.Server, server runner.Server) (policy.Request, error) {
	o.starting.Lock()
	defer o.starting.Unlock()
	t, name := o.turn, asked.GetName()
	if t == nil {
		return policy.Request{}, errors.New("no turn is in progress to start it")
	} else if err := o.declined[name]; err != nil {
		return policy.Request{}, err
	}
	asking, cancel := context.WithCancel(o.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	call := &gate.Call{Question: "Start this MCP server of your client?", Request: policy.Request{
		Tool: serverTool(asked), Effect: manifest.Runs, Builtin: true, Network: server.Network,
	}}
	start, err := t.inspectServer(asked.GetEnv(), server)
	if err != nil {
		return policy.Request{}, t.Gate.Refuse(t.Caller, call, gate.Unreadable, err.Error())
	}
	call.Commands, call.Subject, call.Detail = []policy.Command{start}, start.Line, func() string { return start.Line }
	err = t.Gate.Clear(asking, t.Caller, call)
	if refusal, refused := errors.AsType[*gate.Refusal](err); refused && refusal.Rule == gate.ByApproval {
		o.declined[name] = err
	}
	return call.Request, err
}

// inspectServer judges a server's variables with its program, since they can change what runs. Its line is left without their values.
func (t *turn) inspectServer(env map[string]string, server runner.Server) (start policy.Command, err error) {
	line, err := command.Quote(server.Argv)
	if err != nil {
		return start, err
	}
	var set, shown string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value, err := command.Quote([]string{env[name]})
		if err != nil || !syntax.ValidName(name) {
			return start, fmt.Errorf("its variable %q has a name or a value that a shell can't set", name)
		}
		set, shown = set+name+"="+value+" ", shown+name+"='"+redact.Mask+"' "
	}
	if start, err = t.Gate.Rules.Inspect(set+line, filepath.Join(server.Home, runner.ServerWork), t.Roots()); err != nil {
		return start, err
	}
	start.Line = shown + t.offer.secrets.String(line)
	for _, granted := range slices.Concat(server.Read, server.Write, []string{server.Home}) { // The owner has given it these already.
		if granted, err = policy.Resolve(granted); err != nil {
			return start, err
		}
		start.Paths = slices.DeleteFunc(start.Paths, func(p policy.Path) bool { return runner.Within(p.Real, granted) })
	}
	return start, nil
}
