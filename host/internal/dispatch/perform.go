package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// maxRestarts keeps a message that kills the daemon, as by running it out of memory, from doing so for ever.
const maxRestarts = 10

// exchange is the doing of one task, under one config.
type exchange struct {
	*task
	hub        *Hub
	dispatcher *Dispatcher
	config     *config.Config
	// role is the sender's own, and who is what the policy makes of that.
	role policy.Role
	who  policy.Who
	// live is nil unless a person waits in a chat.
	live *live
	// overdue ends the turn.
	overdue *stopwatch
	// asked is the letter with the open question.
	asked outbox.Letter
	// change, if set, is committed with the outcome.
	change func(*journal.Tx) error
	// aloud says that the person spoke.
	aloud bool
	// afterwards, if set, is what the reply needn't wait for, but the next turn must.
	afterwards func(context.Context)
}

// perform does a task, and commits its outcome together with its reply.
func (h *Hub) perform(ctx context.Context, t *task) error {
	d := h.current()
	x := &exchange{task: t, hub: h, dispatcher: d, config: d.Agent.Config}
	if t.Message != nil && !x.config.Channels()[t.From.Channel].On() {
		return errChannelOff
	}
	if h.Journal.Halted() != nil {
		return x.hold()
	}
	reply, err := x.attempt(ctx)
	x.live.close()
	if refusal := t.awaitOffer(); refusal != nil {
		return refusal
	}
	if h.outlast(ctx, t, err) {
		return h.perform(ctx, t)
	}
	if err != nil && errors.Is(context.Cause(ctx), gate.ErrSuspended) {
		return ErrDraining
	}
	t.outcome.Reply, t.outcome.cause = reply, err
	if err != nil {
		failure, _ := errors.AsType[*reefv1.Failure](err)
		t.outcome.Failure = reefv1.Failf(failure.GetKind(), "%s", d.mask(err.Error()))
		t.outcome.Failure.Capability = failure.GetCapability()
		if !errors.Is(err, ErrStopped) && !errors.Is(err, errInterrupted) {
			h.Log.Warn("Turn failed", "source", t.Source, "to", t.To.Channel, "cause", err)
		}
	}
	letters := x.replies(err)
	if x.aloud && err == nil {
		letters = x.speak(ctx, letters)
	}
	if x.afterwards != nil {
		defer x.tidy()
	}
	return x.commit(letters)
}

// tidy isn't part of the turn, so a stop doesn't end it, and a drain doesn't wait for it for long.
func (x *exchange) tidy() {
	ctx, cancel := context.WithTimeout(x.hub.alive, x.config.MessageTimeout())
	defer cancel()
	if unlock, err := x.dispatcher.Locks.Lock(ctx, x.outcome.Conversation, func() {}); err == nil {
		defer unlock()
		x.afterwards(ctx)
	}
}

// attempt survives a panic, or the same message would bring down each new daemon.
func (x *exchange) attempt(ctx context.Context) (reply string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			x.hub.Log.Error("A turn crashed", "cause", cause, "stack", string(debug.Stack()))
			err = errFault
		}
	}()
	if x.role, err = x.From.Role(x.config); err != nil {
		return "", notAllowedError{err}
	}
	x.who, _ = x.From.Who(x.config) // It fails only as Role does.
	if errors.Is(x.whyStopped(), ErrStopped) {
		return "", ErrStopped
	}
	if x.restarts > maxRestarts {
		return "", errors.New("the daemon stopped again and again while it worked on this, so it has given up; send it again if you still need it")
	} else if x.restarts > 0 {
		if err := x.hub.Journal.Store(func(tx *journal.Tx) error { return tx.SaveRestarts(x.Task, x.restarts) }); err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x.overdue = startStopwatch(cmp.Or(x.Timeout, x.config.MessageTimeout()), func() { cancel(errTimedOut) })
	defer x.overdue.pause()

	switch {
	case x.command != nil && len(x.args) > 0 && !x.command.takesArgs:
		return fmt.Sprintf("%s takes no text, so I did nothing. Send it alone, and then your message.", x.typed(x.command.name)), nil
	case x.command != nil && x.command.needsPast && x.opensThread():
		return "Each thread here is a conversation of its own. Send that in the one that you mean.", nil
	case x.command != nil:
		return x.command.run(x, ctx, x.args)
	case x.Command != "":
		return x.runCommand(ctx)
	case x.Message == nil && x.Request == nil && x.Prompt == "":
		return x.Say, nil
	}
	return x.ask(ctx, agent.Input{Text: x.Prompt, Outside: x.Outside, Unattended: x.Unattended})
}

// notAllowedError means that the sender has been taken off the allow-list since.
type notAllowedError struct{ error }

func (x *exchange) whyStopped() error {
	x.hub.mu.Lock()
	defer x.hub.mu.Unlock()
	return x.stopped
}

func (x *exchange) caller(conversation string) *gate.Caller {
	canAsk := x.To.Channel != "" && !x.Unasked || x.Request.GetCanAnswer()
	return &gate.Caller{
		Who: x.who, From: x.From, Conversation: conversation, CanAnswer: canAsk, ReachesOwner: canAsk, Emit: x.dispatcher.masking(x.observe),
	}
}

// ask has the agent take a turn.
func (x *exchange) ask(ctx context.Context, in agent.Input) (string, error) {
	x.dispatcher.Agent.Warm()
	conversation, model := x.Work.Conversation, x.Model
	if x.Message != nil || conversation == ChatConversation {
		state, err := x.chatState()
		if err != nil {
			return "", err
		}
		conversation, model = x.conversation(state), cmp.Or(model, state.Model)
	}
	in.Caller = x.caller(cmp.Or(x.Bookmark.Conversation, conversation))
	in.Model, in.Source, in.Bookmark = routing.Choice{Model: model}, x.Source, x.Bookmark
	if x.Request != nil {
		read(x.Request, &in)
		in.Images, in.Servers = x.Images, x.servers
	} else if x.Message != nil {
		x.live = x.startLive()
		if !in.Compact {
			in.Interactive = !x.From.Group
			if err := x.read(ctx, &in); err != nil {
				return "", err
			}
		}
	}
	in.Afterwards = func(f func(context.Context)) { x.afterwards = f }
	in.Heard = func() {
		x.hub.mu.Lock()
		defer x.hub.mu.Unlock()
		x.heard = true
		if x.stopped != nil {
			x.cancel(x.stopped)
		}
	}
	done, err := x.dispatcher.run(ctx, in)
	x.outcome.Conversation, x.outcome.Model, x.outcome.Usage = in.Conversation, done.GetModel(), done.GetUsage()
	x.outcome.Truncated = done.GetTruncated()
	return done.GetReply(), err
}

func (x *exchange) runCommand(ctx context.Context) (string, error) {
	arguments, _ := json.Marshal(map[string]any{"command": x.Command, "network": x.Network, "timeout_secs": int(x.overdue.left.Seconds())})
	in := agent.Input{Caller: x.caller("(" + x.Source + ")"), Source: x.Source, Bookmark: x.Bookmark}
	result, err := x.dispatcher.Agent.CallDirectly(ctx, in, &reefv1.ToolCall{Name: "shell", Arguments: string(arguments)})
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil && result.GetFailed():
		return "", errors.New(strings.TrimPrefix(result.GetOutput(), "Error: "))
	}
	return result.GetOutput(), err
}

// commit insists, since the work is done and would otherwise be lost.
func (x *exchange) commit(letters []outbox.Letter) error {
	const retry = 5 * time.Second
	kept, keep := x.outcome, cmp.Or(x.Keep, outbox.Retention)
	if x.Message != nil || x.Request != nil { // Nobody asks for it again.
		kept, keep = Outcome{}, remembered
	}
	outcome, _ := json.Marshal(kept) // It holds nothing that JSON can't.
	// Recording the first send syncs this too. A power cut before then repeats the reply with or without a sync here.
	commit := x.hub.Journal.Store
	if len(letters) == 0 || x.change != nil {
		commit = x.hub.Journal.Update
	}
	for {
		err := commit(func(tx *journal.Tx) error {
			if x.change != nil {
				if err := x.change(tx); err != nil {
					return err
				}
			}
			return errors.Join(outbox.Store(tx, letters...), tx.Finish(x.Task, outcome, keep))
		})
		if err == nil {
			x.hub.Outbox.Wake(letters...)
			return nil
		} else if x.hub.Journal.Halted() != nil {
			return x.hold()
		}
		x.hub.Log.Error("A reply can't be stored yet", "cause", err)
		if pause.For(x.hub.alive, retry) != nil {
			return fmt.Errorf("%w: %w", ErrDraining, err)
		}
	}
}

// hold leaves a task to the daemon that follows a repair. A person who waits is told without the journal.
func (x *exchange) hold() error {
	const patience = 10 * time.Second
	if x.Message != nil {
		ctx, cancel := context.WithTimeout(x.hub.alive, patience)
		defer cancel()
		_ = x.hub.Outbox.SendNow(ctx, x.letter("held", "⚠️ My journal is damaged, so I can't answer until my owner has stopped me and run `host repair`."))
	}
	return ErrHeld
}
