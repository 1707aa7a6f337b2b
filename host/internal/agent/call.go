package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// runningCall is a tool call that has passed the gate, as the plugin's requests to the host find it.
type runningCall struct {
	*turn
	step    *step
	cleared *gate.Call
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// overdue limits the plugin's own time. It fires at due.
	overdue *time.Timer
	due     time.Time
	// serving is held during each request, so that they come one at a time and the call can outlast them.
	serving sync.Mutex
	// filesSent is guarded by serving.
	filesSent int
}

// pause stops the plugin's clock while the host serves a request of its.
func (c *runningCall) pause() (resume func()) {
	c.overdue.Stop()
	left := time.Until(c.due)
	return func() {
		c.due = time.Now().Add(left)
		c.overdue.Reset(left)
	}
}

// callTool takes one call through the gate to its plugin.
func (t *turn) callTool(ctx context.Context, s *step) (string, error) {
	call, err := t.describe(s)
	if err != nil {
		return "", t.Gate.Refuse(t.Caller, call, gate.Unreadable, err.Error())
	}
	if fix := t.Config.SwitchFor(s.tool.Plugin); fix != "" {
		return "", t.Gate.Refuse(t.Caller, call, s.tool.Plugin.ConfigTable(), fmt.Sprintf("%s is switched off; the owner can run %s", call.Tool, fix))
	}
	if s.effect != manifest.Reads && strings.Contains(s.args.encode(), redact.Mask) {
		return "", t.Gate.Refuse(t.Caller, call, "secrets", "the arguments hold a configured secret, or "+redact.Mask+", which stands for one; edit around it, or in a command use its variable")
	}
	call.Detail = func() string { return t.detail(ctx, s, call) }
	if servesFromAfar(s.tool.Plugin) {
		if stopped := t.stopped(networked(call.Tool)); stopped != nil {
			return "", t.Gate.Refuse(t.Caller, call, stopped.Rule, stopped.Reason)
		}
		var stop context.CancelFunc
		ctx, stop = t.Gate.Watch(ctx, t.Caller, networked(call.Tool))
		defer stop()
	}
	call.Record = t.markActing()
	if err := t.Gate.Clear(ctx, t.Caller, call); err != nil {
		t.suspendIfFull(err)
		return "", err
	}
	s.ran, s.outside = true, s.tool.Outside || !trusted(s.tool.Plugin)
	if !s.tool.Everyday { // Services expect the tools in a history to be on offer.
		t.history.loadTool(s.GetName())
	}
	ctx, stop := t.Gate.Watch(ctx, t.Caller, call.Request)
	defer stop()
	if s.tool.Plugin.Permissions.Roots == manifest.Write && !s.tool.Plugin.Bundled || s.tool.Plugin.Dynamic && s.effect != manifest.Reads {
		defer t.undoUnapproved(s, call, t.guardPromptFiles(call), false)
	}
	return t.invoke(ctx, s, call)
}

// describe reduces a call to what it would do.
func (t *turn) describe(s *step) (*gate.Call, error) {
	call := &gate.Call{Subject: s.args.subject(s.tool), Request: policy.Request{
		Tool:       s.GetName(),
		Private:    s.tool.Private,
		AlwaysAsks: s.tool.AlwaysAsks,
		Effect:     s.effect,
		Builtin:    trusted(s.tool.Plugin) && s.tool.Plugin.Kind == manifest.Skill,
		Network:    s.args[s.tool.Network] == true,
		Fetches:    s.tool.Outside && s.tool.Plugin.Permissions.Network,
		Outside:    t.history.holdsOutside(),
	}}
	for _, name := range s.pathArguments() {
		unsaved := name == s.tool.Saves && s.args.text(name) == ""
		path, err := t.Gate.Rules.Locate(s.args.text(name), t.Dir, s.effect != manifest.Reads && !unsaved)
		if err != nil {
			return call, err
		}
		call.Paths = append(call.Paths, path)
	}
	for _, name := range s.tool.Commands {
		command, err := t.Gate.Rules.Inspect(s.args.text(name), t.Dir, t.Roots())
		if err != nil {
			return call, err
		}
		call.Commands = append(call.Commands, command)
	}
	for _, name := range s.tool.URLs {
		if address := s.args.text(name); address != "" {
			call.URLs = append(call.URLs, address)
		}
	}
	return call, nil
}

// pathArguments lets only a bundled tool take a missing path for the working folder,
// which would otherwise be handed over by a call that doesn't show it.
func (s *step) pathArguments() []string {
	return slices.DeleteFunc(slices.Clone(s.tool.Paths), func(name string) bool { return !s.tool.Plugin.Bundled && s.args.text(name) == "" })
}

// detail is exactly what a call would do. Only a bundled plugin is trusted to describe its own call, and to see it before it is allowed.
func (t *turn) detail(ctx context.Context, s *step, call *gate.Call) string {
	if !call.Builtin {
		return s.args.encode()
	}
	if len(call.Commands) == 1 {
		return call.Commands[0].Line
	}
	if text, ok := t.preview(ctx, s, call); ok {
		return text
	}
	if s.effect == manifest.Sends && outsideRoots(call) { // Who gets the file is shown without it.
		bare, judged, files := *s, *call, arguments{}
		bare.args = maps.Clone(s.args)
		for _, name := range s.tool.Paths {
			files[name] = s.args[name]
			delete(bare.args, name)
		}
		if without, err := t.describe(&bare); err == nil {
			judged.Paths = without.Paths
			if text, ok := t.preview(ctx, &bare, &judged); ok {
				return "With " + files.encode() + "\n" + text
			}
		}
	}
	return s.args.encode()
}

func outsideRoots(call *gate.Call) bool {
	return slices.ContainsFunc(call.Paths, func(p policy.Path) bool { return policy.RootOf(p.Real, call.Roots) == "" })
}

// preview lets no plugin see a file that the owner has yet to allow.
func (t *turn) preview(ctx context.Context, s *step, call *gate.Call) (string, bool) {
	if !s.tool.Previews || outsideRoots(call) {
		return "", false
	}
	t.Gate.Open(call)
	ctx, cancel := context.WithTimeout(ctx, t.toolTimeout())
	defer cancel()
	preview, err := reefv1.NewToolsClient(t.Plugins.Conn(s.tool.Plugin)).Preview(ctx, t.request(s, call, ""))
	return preview.GetOutput(), err == nil && !preview.GetFailed()
}

// request gives the plugin each path as the policy resolved it.
func (t *turn) request(s *step, call *gate.Call, handle string) *reefv1.CallRequest {
	args := maps.Clone(s.args)
	if s.board != "" {
		delete(args, boardArgument)
	}
	for _, name := range s.tool.Paths {
		delete(args, name)
	}
	for i, name := range s.pathArguments() {
		resolved := call.Paths[i].Real
		path := manifest.ResolvedPath{Root: policy.RootOf(resolved, call.Roots), Name: resolved}
		relative, _ := filepath.Rel(path.Root, resolved) // Both are absolute.
		path.Relative = filepath.ToSlash(relative)
		if call.Paths[i].Folder == resolved {
			path.Hidden = policy.Below(resolved, t.Gate.Rules.Hidden(t.Who, call.Roots))
		}
		if short, _ := filepath.Rel(t.Dir, resolved); filepath.IsLocal(short) {
			path.Name = short
		}
		args[name] = path
	}
	return &reefv1.CallRequest{
		Tool: s.GetName(), Arguments: args.encode(), Handle: handle, MaxOutput: uint32(s.limit), Timezone: t.Config.ZoneName(),
		Conversation: opaque(s.tool.Plugin.Name, t.Conversation), Caller: opaque(s.tool.Plugin.Name, t.Who.ID), Owner: t.Who.Role == policy.Owner,
	}
}

// opaque is a steady name for something, which doesn't spell it out and differs from plugin to plugin.
func opaque(plugin, name string) string {
	sum := sha256.Sum256([]byte(plugin + "\x00" + name))
	return hex.EncodeToString(sum[:16])
}

func (t *turn) toolTimeout() time.Duration {
	return time.Duration(t.Config.Agent.ToolTimeoutSecs) * time.Second
}

func (t *turn) invoke(ctx context.Context, s *step, call *gate.Call) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	running := &runningCall{turn: t, step: s, cleared: call, ctx: ctx, cancel: cancel}
	limit := t.toolTimeout()
	if s.tool.Plugin.Dynamic {
		limit = dynamicTimeout
	}
	running.due = time.Now().Add(limit)
	running.overdue = time.AfterFunc(limit, func() {
		cancel(&supervisor.Error{Plugin: s.tool.Plugin.Name, Cause: fmt.Errorf("gave %w", supervisor.Overdue{Limit: limit})})
	})
	handle := rand.Text()
	t.Host.running.Store(handle, running)
	defer func() {
		t.Host.running.Delete(handle)
		cancel(nil)
		running.serving.Lock() // A command that is still running ends first.
		defer running.serving.Unlock()
		running.overdue.Stop()
	}()

	response, err := reefv1.NewToolsClient(t.Plugins.Conn(s.tool.Plugin)).Call(ctx, t.request(s, call, handle))
	if failure, broke := errors.AsType[*supervisor.Error](err); broke && !failure.Unstarted {
		return "", fmt.Errorf("%w; it is restarted for the next call, and whether this one took effect is unknown", err)
	} else if err != nil {
		return "", err
	}
	t.keepImages(s, response.GetImages())
	if response.GetFailed() {
		return "", errors.New(t.maskOffered(s.tool.Plugin, response.GetOutput()))
	}
	return cmp.Or(t.maskOffered(s.tool.Plugin, response.GetOutput()), "(no output)"), nil
}

// guardPromptFiles precedes something that could write files which the policy didn't see.
// The guard is empty unless the prompt files may change only with approval.
func (t *turn) guardPromptFiles(call *gate.Call) workspace.Guard {
	if call.Who.Role == policy.Owner && !call.Outside {
		return nil
	}
	var approved []string
	for _, path := range call.AllPaths() {
		if path.Write && path.Instructs {
			approved = append(approved, path.Real)
		}
	}
	return workspace.NewGuard(t.Gate.Rules, approved)
}

// undoUnapproved puts back what a guard finds changed, and tells the person and the model.
func (t *turn) undoUnapproved(s *step, call *gate.Call, guard workspace.Guard, froze bool) {
	setAside, err := guard.Undo(froze)
	if len(setAside) == 0 {
		return
	}
	why := "a prompt file was changed without the owner's approval, so it was put back; the changed text is in " + strings.Join(setAside, ", ")
	if err != nil {
		why = fmt.Sprintf("a prompt file was changed without the owner's approval, and couldn't be put back (%v); check the workspace", err)
	}
	t.Emit(gate.Notice("%s", t.Gate.Refuse(t.Caller, call, "outside_content", why)))
	s.note += "\nNote: " + why
}
