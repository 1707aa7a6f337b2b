package agent

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

const (
	defaultCommandSecs = 60
	// statusRoom is left in a result for the tool to add the exit status and the note.
	statusRoom = 400
)

func (c *runningCall) spawn(req *reefv1.SpawnRequest) (*reefv1.SpawnResponse, error) {
	defer c.pause()()

	line := req.GetScript()
	if len(req.GetArgv()) > 0 {
		var err error
		if line, err = command.Quote(req.GetArgv()); err != nil {
			return nil, err
		}
	}
	cleared, err := c.clearCommand(line, req.GetNetwork())
	if err != nil {
		return nil, err
	}
	c.step.outside = c.step.outside || cleared.NeedsNetwork()

	seconds := min(cmp.Or(int(req.GetTimeoutSecs()), defaultCommandSecs), c.Config.Agent.MaxCommandSecs)
	if c.Who.Role != policy.Owner {
		workspace.CreatePrivate(c.Config.Workspace)
	}
	result, output, err := c.run(line, cleared, time.Duration(seconds)*time.Second)
	response := &reefv1.SpawnResponse{Output: output, ExitCode: int32(result.ExitCode), Note: result.Note}
	if result.TimedOut {
		response.TimedOutAfterSecs = uint32(seconds)
	}
	return response, err
}

// clearCommand takes a command through the gate, unless the call that asks for it has passed with this very command.
func (c *runningCall) clearCommand(line string, network bool) (*gate.Call, error) {
	same := slices.ContainsFunc(c.cleared.Commands, func(cleared policy.Command) bool { return cleared.Line == line })
	if same && (!network || c.cleared.NeedsNetwork()) {
		return c.cleared, nil
	}
	call := &gate.Call{Subject: line, Detail: func() string { return line }, Request: policy.Request{
		Tool: c.cleared.Tool, Effect: c.cleared.Effect, Outside: c.cleared.Outside, Network: network, Running: true,
	}}
	inspected, err := c.Gate.Rules.Inspect(line, c.Dir, c.Roots())
	if err != nil {
		return nil, c.Gate.Refuse(c.Caller, call, gate.Unreadable, err.Error())
	}
	call.Commands = []policy.Command{inspected}
	return call, c.Gate.Clear(c.ctx, c.Caller, call)
}

func (c *runningCall) run(line string, cleared *gate.Call, timeout time.Duration) (runner.Result, string, error) {
	ctx, stop := c.Gate.Watch(c.ctx, c.Caller, cleared.Request)
	defer stop()
	commands := c.Runner
	if c.Who.Role != policy.Owner {
		commands = c.MembersRunner
	}
	// Masking comes first, so that the cut can't leave half a secret.
	output := clip.NewBuffer(max(c.step.limit-statusRoom, leastResult/2))
	masked := c.Secrets.Stream(output)
	guard := c.guardPromptFiles(cleared)
	result, err := commands.Run(ctx, runner.Command{
		Script:   line,
		Dir:      c.Dir,
		Roots:    slices.Concat(cleared.Roots, c.Gate.Rules.OwnFolder(&cleared.Request)),
		ReadOnly: cleared.Effect == manifest.Reads,
		Hidden:   c.Gate.Rules.Hidden(c.Who, cleared.Roots),
		Frozen:   guard.Files(),
		Network:  cleared.NeedsNetwork(),
		Env:      c.commandEnv(),
		Timeout:  timeout,
		Output:   masked,
	})
	c.undoUnapproved(c.step, cleared, guard, result.Froze)
	err = errors.Join(err, masked.Close())
	return result, output.String(), err
}

func (a *Agent) commandEnv() (env []string) {
	for _, name := range a.Config.Autonomy.ShellEnvPassthrough {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, pairs(a.Config.Envs)...)
}

func pairs(variables map[string]string) (env []string) {
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}
