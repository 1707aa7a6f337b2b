// Package gate is what every tool call and every model call passes. It applies the policy's
// decisions, and holds what they depend on: approvals, codes, budgets, the emergency stop and the audit log.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/otp"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// pollInterval is how soon a change that another process made is noticed: a stop, an answer, a settled call.
const pollInterval = 100 * time.Millisecond

// Unreadable is the rule that refuses a command or a path which can't be made sense of.
const Unreadable = "unreadable"

// ByApproval is the rule of what the owner was asked about, whatever the answer.
const ByApproval = "approval"

// ErrSuspended is the cause to end a turn's context with if it is to be resumed. The
// journal gets no more of that turn, which is then as a crash would have left it.
var ErrSuspended = errors.New("the turn will go on after a restart")

// Gate is shared by all turns.
type Gate struct {
	Config  *config.Config
	Rules   *policy.Rules
	Journal *journal.Journal
	// Ledger holds the spend of all the home's agents, so that the limits are for their sum.
	Ledger  *journal.Journal
	Stop    *estop.Switch
	OTP     *otp.Verifier
	Secrets *redact.Secrets
	*Shared
}

// Shared is what the gates of one process have in common, since turns under several configs use the same plugins.
type Shared struct {
	mu sync.Mutex
	// opened are the folders beyond the configured roots that some call has been allowed to use.
	opened []string
	// answered wakes the turn that waits for an approval, by its id.
	answered sync.Map
}

// Refusal is the error of a call that may not run.
type Refusal struct{ Rule, Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Call is a tool call that asks to pass.
type Call struct {
	policy.Request
	// Subject is the call's command, path or arguments, for the audit log.
	Subject string
	// Question, if set, is put in place of the usual one.
	Question string
	// Detail is exactly what the call would do, for whoever is asked about it.
	Detail func() string
	// Record, if set, is part of the commit that precedes a side effect.
	Record func(*journal.Tx) error
}

// Clear returns nil once a call may run. It fills in what the request needs of the caller's state.
// Afterwards call.Roots are the folders that this call may use.
func (g *Gate) Clear(ctx context.Context, c *Caller, call *Call) error {
	decision, err := g.Judge(c, &call.Request)
	if err != nil {
		return err
	}
	if decision.Verdict == policy.Ask {
		// Nobody is asked about what would be refused anyway.
		if err := g.withinActionLimit(c, call, g.Journal.View, func(*journal.Tx) error { return nil }); err != nil {
			return err
		}
		g.audit(c, call.Tool, call.Subject, decision)
		if decision, err = g.approve(ctx, c, call, decision); err != nil {
			return err
		}
	}
	if decision.Verdict == policy.Deny {
		return g.refuse(c, call.Tool, call.Subject, decision)
	}
	g.Open(call)
	if call.Effect == manifest.Reads {
		g.audit(c, call.Tool, call.Subject, decision)
		return nil
	}
	return g.spendAction(c, call, decision)
}

// Judge says what the policy makes of a request now. It asks nobody and records nothing.
func (g *Gate) Judge(c *Caller, req *policy.Request) (policy.Decision, error) {
	verified, err := g.OTP.Remembers(c.Who.ID)
	if err != nil {
		return policy.Decision{}, err
	}
	req.Who, req.Roots, req.Granted, req.Verified, req.Stop = c.Who, c.Roots(), c.granted(), verified, g.Stop.State()
	req.Outside = req.Outside || req.NeedsNetwork() // What it fetches is from outside.
	req.Own = workspace.Attachments(c.MemoryScope())
	g.Rules.Mark(req)
	return g.Rules.Decide(req), nil
}

// spendAction counts a side effect against the hourly limit. Its commit also makes the
// conversation so far durable, so that a crash can't lose the record of a call that ran.
func (g *Gate) spendAction(c *Caller, call *Call, allowed policy.Decision) error {
	line := g.auditLine(c, call.Tool, call.Subject, allowed)
	return g.withinActionLimit(c, call, g.Journal.Update, func(tx *journal.Tx) error {
		if call.Running {
			return tx.Audit(line)
		}
		if call.Record != nil {
			if err := call.Record(tx); err != nil {
				return err
			}
		}
		return errors.Join(tx.CountAction(), tx.Audit(line))
	})
}

// withinActionLimit refuses a call that would pass the hourly limit, and otherwise runs then in the same transaction.
func (g *Gate) withinActionLimit(c *Caller, call *Call, transact func(func(*journal.Tx) error) error, then func(*journal.Tx) error) error {
	limit := g.Config.Autonomy.MaxActionsPerHour
	var wait time.Duration
	err := transact(func(tx *journal.Tx) (err error) {
		if !call.Running && call.Effect != manifest.Reads {
			if wait, err = tx.ActionWait(limit); wait > 0 || err != nil {
				return err
			}
		}
		return then(tx)
	})
	if wait == 0 || err != nil {
		return err
	}
	const rule = "autonomy.max_actions_per_hour"
	return g.refuse(c, call.Tool, call.Subject, denial(rule, fmt.Sprintf(
		`the limit of %d actions an hour is reached; say "continue" in %d min, or run `+"`host config set %s N`", limit, int(wait.Minutes())+1, rule)))
}

// Open has the kernel let plugins into the folders of a call's paths, and adds those that were approved for it to its roots.
func (g *Gate) Open(call *Call) {
	for _, path := range call.AllPaths() {
		if policy.RootOf(path.Real, call.Roots) == "" {
			call.Roots = append(call.Roots, path.Folder)
		}
	}
	call.Roots = unmoved(call.Roots)

	configured := g.Rules.Roots()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, path := range call.Paths {
		if root := policy.RootOf(path.Real, call.Roots); !slices.Contains(configured, root) && !slices.Contains(g.opened, root) {
			g.opened = append(g.opened, root)
		}
	}
}

// PluginRoots are the folders that the kernel must let a plugin with file tools reach. One that
// can't be trusted to leave hidden files alone doesn't get a root that holds any.
func (g *Gate) PluginRoots(trusted bool) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(unmoved(append(g.Rules.Roots(), g.opened...)), func(root string) bool { return !trusted && g.holdsHidden(root) })
}

// PluginFolder resolves a folder that a plugin was granted. No grant reaches Reef's own files, the owner's credentials or the prompt.
func (g *Gate) PluginFolder(written string) (string, error) {
	path, err := g.Rules.Locate(written, g.Config.Workspace, false)
	if err != nil {
		return "", err
	}
	inHidden := slices.ContainsFunc(g.Rules.Hidden(policy.AtTerminal, nil), func(hidden string) bool { return policy.RootOf(path.Real, []string{hidden}) != "" })
	if inHidden && !g.Rules.Holds(path.Real, g.Rules.Roots()) || g.holdsHidden(path.Real) {
		return "", fmt.Errorf("its folder %s holds, or lies in, Reef's own files or a forbidden path; give it a narrower one, or make that an allowed root", written)
	}
	if special := g.Rules.SpecialNear(path.Real); special != "" {
		return "", fmt.Errorf("its folder %s holds, or lies in, the workspace's %s, which only calls that pass the policy may use; give it a folder of its own", written, special)
	}
	return path.Real, nil
}

func (g *Gate) holdsHidden(dir string) bool {
	return len(policy.Below(dir, g.Rules.Hidden(policy.AtTerminal, []string{dir}))) > 0
}

// unmoved drops any root that has been replaced by a link since it was resolved.
func unmoved(roots []string) []string {
	return slices.DeleteFunc(roots, func(root string) bool {
		resolved, err := policy.Resolve(root)
		return err != nil || resolved != root
	})
}

// Watch returns a context that ends, with a [Refusal] as its cause, when the emergency stop comes to cover the request.
func (g *Gate) Watch(ctx context.Context, c *Caller, req policy.Request) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	var check func()
	check = func() {
		if ctx.Err() != nil {
			return
		}
		req.Stop = g.Stop.State()
		if stopped := policy.Stopped(&req); stopped != nil {
			cancel(g.refuse(c, req.Tool, "while running", *stopped))
			return
		}
		time.AfterFunc(pollInterval, check)
	}
	time.AfterFunc(pollInterval, check)
	return ctx, func() { cancel(nil) }
}

func denial(rule, reason string) policy.Decision {
	return policy.Decision{Verdict: policy.Deny, Rule: rule, Reason: reason}
}

// Refuse records that a call was refused before the policy could weigh it, and returns the error.
func (g *Gate) Refuse(c *Caller, call *Call, rule, reason string) error {
	return g.refuse(c, call.Tool, call.Subject, denial(rule, reason))
}

func (g *Gate) refuse(c *Caller, tool, subject string, d policy.Decision) error {
	g.audit(c, tool, subject, d)
	return &Refusal{Rule: d.Rule, Reason: d.Reason}
}

func (g *Gate) audit(c *Caller, tool, subject string, d policy.Decision) {
	line := g.auditLine(c, tool, subject, d)
	g.Journal.Later(func(tx *journal.Tx) error { return tx.Audit(line) })
}

func (g *Gate) auditLine(c *Caller, tool, subject string, d policy.Decision) journal.Decision {
	const longest = 4096
	return journal.Decision{
		At: time.Now().Unix(), Conversation: c.Conversation, Who: c.Who.ID, Tool: tool, Verdict: string(d.Verdict), Rule: d.Rule,
		Subject: clip.Middle(g.Secrets.String(subject), longest), Reason: clip.Middle(g.Secrets.String(d.Reason), longest),
	}
}

// Notice is an event that tells the person something.
func Notice(format string, args ...any) *reefv1.Event {
	return &reefv1.Event{Event: &reefv1.Event_Notice{Notice: &reefv1.Notice{Text: fmt.Sprintf(format, args...)}}}
}
