package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const (
	maxParallelReads = 8
	madeAlready      = "you made this same call already, and nothing has changed since; use its result"
)

// step is one tool call of a reply, on its way to a result.
type step struct {
	*reefv1.ToolCall
	tool   registry.Tool
	args   arguments
	effect manifest.Effect
	// board is the one that it is for, if any.
	board string
	// delegatesActs says that it only reads, but has a sub-agent work that may do more.
	delegatesActs bool
	// limit is the most bytes of its result.
	limit int

	// err, if set before the call, is why it won't be made.
	err    error
	output string
	images []*reefv1.Image
	// note is what the host adds to the output.
	note string
	// ran says that it passed the gate, and outside that its result holds text from strangers.
	ran, outside bool
	// usage is that of its sub-agent.
	usage *reefv1.Usage
}

// acts reports whether the step may have side effects.
func (s *step) acts() bool { return s.effect != manifest.Reads || s.delegatesActs }

// runTools answers every call, in order. Neighbouring calls that only read run together.
func (t *turn) runTools(ctx context.Context, calls []*reefv1.ToolCall) {
	room := (t.room() - t.history.size()) / 2 / len(calls)
	steps := make([]*step, len(calls))
	for i, call := range calls {
		if steps[i] = t.plan(call); steps[i].castsDoubt() {
			t.gatherTools(ctx, (*listing).affordable)
			steps[i] = t.plan(call)
		}
		steps[i].limit = min(max(room, 4*leastResult), t.Config.Agent.MaxToolOutput)
	}
	for len(steps) > 0 {
		n := 1
		for t.Config.Agent.ParallelTools && n < len(steps) && !steps[0].acts() && !steps[n].acts() {
			n++
		}
		t.runTogether(ctx, steps[:n])
		if slices.ContainsFunc(steps[:n], func(s *step) bool { return s.ran && s.castsDoubt() }) {
			t.gatherTools(ctx, (*listing).affordable)
		}
		steps = steps[n:]
	}
}

// castsDoubt reports whether the step's failure may mean that a dynamic plugin's tools have changed.
func (s *step) castsDoubt() bool {
	if s.tool.Plugin == nil {
		return strings.Contains(s.GetName(), groupSeparator)
	}
	return s.err != nil && s.tool.Plugin.Dynamic
}

func (t *turn) plan(call *reefv1.ToolCall) *step {
	s := &step{ToolCall: call, effect: manifest.Reads}
	var found bool
	if s.tool, found = t.findTool(call.GetName()); !found {
		s.err = t.noSuchTool(call.GetName())
		return s
	}
	if s.err = t.chooseBoard(s); s.err != nil {
		return s
	}
	if s.args, s.err = t.parseArguments(s.tool, call.GetArguments()); s.err == nil {
		s.effect, s.delegatesActs = s.tool.EffectOf(s.args.text), delegates(s.tool) && t.mayAct(s.args.text("agent"))
		s.nameBoard()
	}
	return s
}

func (t *turn) noSuchTool(name string) error {
	var names, problems []string
	for _, tool := range t.usableTools() {
		names = append(names, tool.Name)
	}
	for _, l := range t.tools().listings {
		if t.Who.Role == policy.Owner && strings.Contains(name, groupSeparator) {
			problems = append(problems, l.Problems...)
		}
	}
	missing := fmt.Sprintf("there is no tool %q; the tools are %s", clip.Head(name, 80), clip.Head(strings.Join(names, ", "), 2000))
	return errors.New(strings.Join(append([]string{missing}, problems...), "\n"))
}

func (t *turn) runTogether(ctx context.Context, steps []*step) {
	var fresh []*step
	for _, s := range steps {
		if s.err != nil {
			continue
		}
		if why, repeat := t.made[s.identity()]; repeat && !s.tool.Repeatable && !slices.Contains(t.Config.Agent.ToolCallDedupExempt, s.GetName()) {
			s.err = errors.New(why)
			continue
		}
		t.made[s.identity()] = madeAlready
		fresh = append(fresh, s)
	}

	var group errgroup.Group
	group.SetLimit(maxParallelReads)
	for _, s := range steps[1:] {
		group.Go(func() error { t.runStep(ctx, s); return nil })
	}
	t.runStep(ctx, steps[0])
	_ = group.Wait()

	for _, s := range fresh {
		t.remember(s)
	}
	for _, s := range steps {
		t.history.add(&reefv1.Message{Role: tool, ToolCallId: s.GetId(), Text: s.output, Failed: s.err != nil, Images: s.images}, s.outside)
		t.count(s.usage)
		if s.outside && t.errand != nil {
			t.errand.from.step.outside = true
		}
	}
}

// count adds to what the turn has used.
func (t *turn) count(usage *reefv1.Usage) {
	t.usage.InputTokens += usage.GetInputTokens()
	t.usage.CachedInputTokens += usage.GetCachedInputTokens()
	t.usage.CacheWriteTokens += usage.GetCacheWriteTokens()
	t.usage.OutputTokens += usage.GetOutputTokens()
}

// remember updates which calls count as repeats. After a side effect, any other call may come out differently.
func (t *turn) remember(s *step) {
	if why := t.made[s.identity()]; s.ran && s.acts() {
		t.made = map[string]string{s.identity(): why}
	}
	if _, broke := errors.AsType[*supervisor.Error](s.err); broke || s.ran && s.castsDoubt() {
		delete(t.made, s.identity())
	}
}

func (s *step) identity() string { return s.GetName() + s.args.encode() }

// runStep turns whatever happens into a result for the model.
func (t *turn) runStep(ctx context.Context, s *step) {
	activity := func() *reefv1.ToolActivity {
		summary := s.args.subject(s.tool)
		if t.errand != nil {
			summary = "(" + t.errand.name + ") " + summary
		}
		return &reefv1.ToolActivity{Id: t.callID(s), Name: clip.Line(s.GetName(), 80), Summary: clip.Line(summary, 120)}
	}
	started := activity()
	started.Arguments, started.Effect = strings.ToValidUTF8(t.Secrets.String(s.GetArguments()), "?"), string(s.effect)
	started.Folder = strings.ToValidUTF8(t.Dir, "?")
	t.Emit(&reefv1.Event{Event: &reefv1.Event_ToolStarted{ToolStarted: started}})
	began := time.Now()
	if s.tool.Plugin != nil && !t.errand.allows(s.GetName()) {
		s.err = t.refuseUnlisted(s)
	} else if s.err == nil && ctx.Err() == nil {
		s.output, s.err = t.callTool(ctx, s)
	}
	refusal, refused := errors.AsType[*gate.Refusal](s.err)
	switch {
	case s.ran && s.err == nil:
	case ctx.Err() != nil && !s.ran:
		s.err, s.output = ctx.Err(), "The turn was stopped before this call ran."
	case ctx.Err() != nil:
		s.output = "The turn was stopped while this call ran, so it may have done part of its work."
	case refused:
		s.output = fmt.Sprintf("Refused (%s): %s", refusal.Rule, refusal.Reason)
	default:
		s.output = "Error: " + s.err.Error()
	}
	s.output = clip.Middle(t.Secrets.Excerpt(s.output+s.note), s.limit)

	t.record(telemetry.ToolCall, began, s.err, func(span *reefv1.Span) {
		span.Name, span.Input, span.Output = clip.Line(s.GetName(), 80), s.GetArguments(), s.output
	})
	finished := activity()
	finished.Output, finished.Failed, finished.DurationMs = s.output, s.err != nil, uint32(time.Since(began).Milliseconds())
	t.Emit(&reefv1.Event{Event: &reefv1.Event_ToolFinished{ToolFinished: finished}})
}
