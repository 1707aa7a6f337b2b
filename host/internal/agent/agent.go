// Package agent is the loop: ask the model, run the tools that it calls, and ask again.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/host/internal/picture"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/host/internal/skills"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// Agent runs turns, any number at once, but only one at a time in a conversation.
type Agent struct {
	Config   *config.Config
	Catalog  *registry.Catalog
	Plugins  *supervisor.Supervisor
	Router   *routing.Router
	Journal  *journal.Journal
	Gate     *gate.Gate
	Secrets  *redact.Secrets
	Skills   *skills.Library
	Memories *memory.Store
	Host     *Host
	Log      hclog.Logger
	Recorder *telemetry.Recorder
	// Runner runs the owner's commands. Those of others get caches of their own.
	Runner, MembersRunner *runner.Runner

	// parameters maps the schema of each tool that has been called to its parsed form.
	parameters sync.Map
	// told holds the problems of dynamic plugins that the owner has been told of.
	told sync.Map
	// lacking maps each model that has any to its lacks.
	lacking sync.Map
	// boards holds the tools of the configured boards.
	boards struct {
		once  sync.Once
		tools []boardTool
	}
}

// Input is a message for the agent.
type Input struct {
	*gate.Caller
	Text string
	// Context came with the text, such as piped input.
	Context string
	// Images came with the text, and marked are those that it named.
	Images []*reefv1.Image
	marked []picture.Source
	// Piped says that Text wasn't typed, so it names no images.
	Piped bool
	// Folder is where the person is, or "".
	Folder string
	// Fresh says that the conversation is known to be new.
	Fresh bool
	// Earlier begins a new conversation with what a client has kept of it.
	Earlier []*reefv1.Message
	// Instructions end the system message.
	Instructions string
	// Servers are those that the client has named, beside the config's.
	Servers []*reefv1.Server
	// Model replaces the configured one, and the choice that query_classification would make.
	Model routing.Choice
	// Outside says that Text holds strangers' words, and Unattended that no person has just typed it.
	Outside, Unattended bool
	// Interactive says that a person is chatting with the agent alone.
	Interactive bool
	// Compact, in place of a message, has the conversation so far replaced with a summary.
	Compact bool
	// Source is the way by which it came, for traces.
	Source string
	// Bookmark, for a task of the inbox, is where its turn goes on from. It is kept up to date in the journal.
	Bookmark journal.Bookmark
	// Heard is called once the message is in the history, so that ending the turn no longer loses it.
	Heard func()
	// Afterwards, if set, takes the work that the reply needn't wait for. It must run while no other turn has the conversation.
	Afterwards func(func(context.Context))
	// errand is set for a sub-agent.
	errand *errand
}

// turn is the answering of one Input.
type turn struct {
	*Agent
	*gate.Caller
	source, trace string
	bookmark      journal.Bookmark
	route         *routing.Route
	history       *history
	system        *reefv1.Message
	// firstRun says that the prompt holds BOOTSTRAP.md.
	firstRun bool
	// truncated says that the model's last reply was cut off.
	truncated bool
	// toolset is replaced, never changed.
	toolset atomic.Pointer[toolset]
	// offer is nil unless the client has named servers.
	offer *offer
	// loadSkills looks at the disk once.
	loadSkills func() *skills.Shelf
	usage      *reefv1.Usage
	// made holds the calls since the last side effect, and why each needn't be made again.
	made map[string]string
	// asker gets the turn's replies, and route is the last one that it used.
	asker *asker
	// unattended says that no person is speaking, and clientKeepsHistory that the conversation is sent whole each time.
	unattended, clientKeepsHistory bool
	// errand is nil for the main agent. A sub-agent has its own limit and temperature.
	errand      *errand
	maxRounds   int
	temperature *float64
	// accepted is called when the model's service has taken the message. One that it refuses must not come back as a memory.
	accepted   func()
	background sync.WaitGroup
	// suspend is set if the turn can be resumed.
	suspend context.CancelCauseFunc
}

func (a *Agent) newTurn(in Input) *turn {
	in.Bookmark.Conversation = in.Conversation
	return &turn{
		Agent: a, Caller: in.Caller, source: in.Source, trace: telemetry.NewTrace(), bookmark: in.Bookmark,
		usage: &reefv1.Usage{}, made: map[string]string{},
		errand: in.errand, maxRounds: a.Config.Agent.MaxToolIterations, temperature: &a.Config.DefaultTemperature,
		loadSkills: sync.OnceValue(a.Skills.Load), unattended: in.Unattended, clientKeepsHistory: len(in.Earlier) > 0,
	}
}

// IterationsError ends a turn that still calls tools after max_tool_iterations rounds.
type IterationsError struct {
	Limit        int
	Conversation string
}

func (e *IterationsError) Error() string {
	return fmt.Sprintf(`Agent exceeded maximum tool iterations (%d); the work so far is kept, so say "continue" (with -m, add --session %s), or raise agent.max_tool_iterations`,
		e.Limit, e.Conversation)
}

// Run answers a message, and says what it used even if it fails. The journal holds what
// happened before Run returns, except for a task of the inbox: the commit that closes the task does that.
func (a *Agent) Run(ctx context.Context, in Input) (*reefv1.Done, error) {
	t, began := a.newTurn(in), time.Now()
	ctx, stop := a.Gate.Watch(ctx, in.Caller, policy.Request{})
	defer stop()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	if in.Bookmark.Task != 0 {
		t.suspend = end
	}
	defer t.background.Wait()
	if len(in.Servers) > 0 && in.Who.Role == policy.Owner {
		defer t.takeOffer(ctx, in.Servers)()
	}

	in.cutMarkers()
	introduced := t.beginFirstRun(in)
	reply, err := t.answer(ctx, in)
	introduced(err)
	err = nameVision(err)
	if in.Bookmark.Task == 0 {
		if stored := a.Journal.Sync(); stored != nil {
			if end(ErrWithdrawn); err == nil || err.Error() != stored.Error() {
				err = errors.Join(err, stored)
			}
		}
	}
	t.record(telemetry.Turn, began, err, func(span *reefv1.Span) {
		span.Input, span.Output, span.Usage = a.Secrets.String(in.Text), reply, t.usage
	})
	done := &reefv1.Done{Session: t.Conversation, Reply: reply, Usage: t.usage, Truncated: t.truncated}
	if t.route != nil {
		done.Model = t.route.Model
	}
	return done, err
}

// Warm starts the plugins that every turn needs, so that they get ready while the journal opens.
func (a *Agent) Warm() {
	var needed []*registry.Plugin
	if route, err := a.Router.Configured(); err == nil {
		needed = append(needed, route.Preset.Plugin)
	}
	if backend := a.memoryPlugin(); backend != nil {
		needed = append(needed, backend)
	}
	a.Plugins.Warm(needed...)
}

func (t *turn) answer(ctx context.Context, in Input) (reply string, err error) {
	if t.errand != nil {
		return t.runErrand(ctx, in)
	}
	if err := t.Gate.Enter(ctx, t.Caller, in.Folder); err != nil {
		return "", err
	}
	if t.asker, err = t.newAsker(ctx, t.Router.Classify(in.Model, in.Text), t.Emit); err != nil {
		return "", err
	}
	t.route = t.asker.route
	text := t.Secrets.String(in.Text)
	recalled := t.recall(ctx, text)
	if t.history, err = t.loadHistory(ctx, in.Fresh); err != nil {
		return "", err
	}
	resuming, err := t.resuming()
	if err != nil {
		return "", err
	} else if !resuming {
		t.history.open(in.Earlier)
	}
	t.gatherTools(ctx, (*listing).expired)
	t.system = t.systemMessage(in.Instructions)
	if in.Compact {
		if reply, err = t.compactAll(ctx); err == nil {
			t.Emit(&reefv1.Event{Event: &reefv1.Event_Text{Text: reply}})
		}
		return reply, err
	}
	saves := false
	t.accepted = sync.OnceFunc(func() {
		if saves = !in.Unattended && !in.Piped && !in.Outside; saves && in.Afterwards == nil {
			t.background.Go(func() { t.autoSave(ctx, text) })
		}
	})
	if resuming {
		t.finishCalls(ctx)
	} else if err := t.loadImages(ctx, &in); err != nil {
		return "", err
	} else {
		message := t.userMessage(text, in.Context, recalled())
		message.Images = in.Images
		t.begin(message, in.Outside || in.Context != "")
	}
	if in.Heard != nil {
		in.Heard()
	}
	reply, err = t.loop(ctx)
	if in.Afterwards != nil {
		_, due := t.due(1)
		in.Afterwards(func(ctx context.Context) {
			if saves {
				t.autoSave(ctx, text)
			}
			if due && err == nil && !in.Fresh {
				t.compactAhead(ctx)
			}
		})
	}
	return reply, err
}

// loop goes on from wherever the history ends.
func (t *turn) loop(ctx context.Context) (string, error) {
	for round := t.history.rounds(); ; round++ {
		switch last := t.history.last(); {
		case last.GetRole() == assistant:
			return last.GetText(), nil
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case round >= t.maxRounds:
			return "", &IterationsError{Limit: t.maxRounds, Conversation: t.Conversation}
		}
		reply, err := t.askModel(ctx)
		if err != nil {
			return "", err
		}
		t.accepted()
		t.history.add(reply, false)
		if calls := reply.GetToolCalls(); len(calls) > 0 {
			t.runTools(ctx, calls)
		}
	}
}

// record adds a span to the turn's trace. detail fills in what is particular to it, with secrets masked.
func (t *turn) record(event string, began time.Time, err error, detail func(*reefv1.Span)) {
	if t.Recorder.On() {
		span := telemetry.Since(began, event, t.trace, err, t.Secrets.String)
		span.Conversation, span.Source = t.Conversation, t.source
		detail(span)
		t.Recorder.Record(span)
	}
}
