package agent

import (
	"fmt"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// A memory backend that has the workspace keeps the owner's entries of promptCategory in promptMemory.
const promptCategory, promptMemory = "core", "MEMORY.md"

// memoryInstructs reports whether this turn's core memories become part of later prompts.
func (t *turn) memoryInstructs() bool {
	backend := t.memoryPlugin()
	return backend != nil && backend.Permissions.Workspace && t.Who.Role == policy.Owner && !t.From.Group
}

// clearPromptChange has the gate judge a change to the prompt's memories as the write to a prompt file that it is.
// next is nil if the key is being forgotten.
func (c *runningCall) clearPromptChange(memory reefv1.MemoryClient, key string, next *reefv1.Entry) error {
	if outside := c.cleared.Outside || c.step.outside; !outside || !c.memoryInstructs() {
		return nil
	}
	change := fmt.Sprintf("Add to %s: %s: %s", promptMemory, key, next.GetContent())
	if next.GetCategory() != promptCategory {
		old, err := memory.Get(c.ctx, &reefv1.ForgetRequest{Scope: c.MemoryScope(), Key: key})
		if failure, _ := reefv1.AsFailure(err); err != nil && failure.GetKind() != reefv1.FailureKind_FAILURE_KIND_NOT_FOUND {
			return err
		}
		if old.GetCategory() != promptCategory {
			return nil
		}
		change = fmt.Sprintf("Remove from %s: %s: %s", promptMemory, key, old.GetContent())
	}
	path, err := c.Gate.Rules.Locate(promptMemory, c.Roots()[0], true)
	if err != nil {
		return err
	}
	defer c.pause()()
	return c.Gate.Clear(c.ctx, c.Caller, &gate.Call{Subject: change, Detail: func() string { return change }, Request: policy.Request{
		Tool: c.cleared.Tool, Effect: manifest.Writes, Paths: []policy.Path{path}, Outside: true, Running: true,
	}})
}
