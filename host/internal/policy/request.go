// Package policy decides whether a call may run. [Rules.Decide] is a pure function of the request and
// the rules; whatever needs the disk, such as following links, is done while the request is built.
package policy

import (
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/proto/manifest"
)

// Role is how far a person is trusted. The zero value is the least.
type Role int

// The roles.
const (
	// Guest is anyone whom an allow-list admits by "*".
	Guest Role = iota
	// Member is someone whom an allow-list names.
	Member
	// Owner is the terminal, and the identities in the owner key.
	Owner
)

// Who is the person on whose behalf a call is made.
type Who struct {
	Role Role
	// ID is "channel:sender", or "owner" for all of the owner's identities.
	ID       string
	Terminal bool
}

// AtTerminal is whoever runs a command on this machine.
var AtTerminal = Who{Role: Owner, ID: "owner", Terminal: true}

// Remote is the owner in a chat, behind the gateway, or as the maker of a job.
var Remote = Who{Role: Owner, ID: AtTerminal.ID}

// Request is a tool call, reduced to what it would do.
type Request struct {
	Who  Who
	Tool string
	// Private marks a tool that only the owner may use, and AlwaysAsks one whose every call is put to them.
	Private, AlwaysAsks bool
	// Effect is this call's, which may be less than the tool's.
	Effect manifest.Effect
	// Builtin marks a bundled skill, whose writes are known to stay within its paths and Reef's own memory.
	Builtin  bool
	Paths    []Path
	Commands []Command
	URLs     []string
	// Fetches marks a tool that gets text from the network, even in a call that names no address.
	Fetches bool
	// Network asks for network access for the commands.
	Network bool
	// Running marks a command that a tool starts, or a job that it sets, during a call that has been allowed already.
	Running bool
	// Reconfigures marks a change of the config, about which the owner is asked each time.
	Reconfigures bool
	// Job, if set, is what the call leaves to be done later. The commands are then the job's.
	Job *Job

	// Outside says that text from strangers is in the conversation's context.
	Outside bool
	// Roots are the folders that this conversation may use, resolved.
	Roots []string
	// Own names a folder of the workspace that is this person's or group's, although it lies in a private one.
	Own string
	// Granted holds the keys of the approvals that are remembered for this person and conversation.
	Granted map[string]bool
	// Verified says that the person gave a one-time code recently enough.
	Verified bool
	Stop     estop.State
}

// Path is a file that a call names.
type Path struct {
	// Real has no links and no "..".
	Real  string
	Write bool
	// Folder is Real, or else the folder that holds it.
	Folder string
	// Instructs marks a file whose text becomes part of later prompts, and Private one that only the owner may use.
	Instructs, Private bool
}

// Command is a shell line and what it would do.
type Command struct {
	Line, Dir string
	Programs  []Program
	Paths     []Path
	URLs      []string
	Unknowns  []command.Unknown
	// Confined says that the kernel will keep it to its roots, whatever paths it turns out to use.
	Confined bool
}

// Program is one that a command would start.
type Program struct {
	command.Program
	// Listed says that allowed_commands covers it, and Self that it is this host.
	Listed, Self bool
}

// NeedsNetwork reports whether the call's commands get network access if it is allowed.
func (r *Request) NeedsNetwork() bool {
	for _, c := range r.Commands {
		for _, p := range c.Programs {
			if p.Network {
				return true
			}
		}
		if len(c.URLs) > 0 {
			return true
		}
	}
	return r.Network && len(r.Commands) > 0
}

// Verdict is the answer to a request.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Decision is a verdict and its grounds.
type Decision struct {
	Verdict Verdict
	// Rule names the config key or the principle that decided.
	Rule string
	// Reason is for the person and the model. For a refusal, it says what would change the answer.
	Reason string

	// Keys are what an approval may be remembered by. With none, the question is asked each time.
	Keys []string
	// NeedsCode says that approving takes a one-time code.
	NeedsCode bool
}
