package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/proto/manifest"
)

// RootKey starts the key of an approval that makes a folder a root.
const RootKey = "use the folder "

// concern is one reason to ask.
type concern struct {
	rule, reason string
	// key is what an approval is remembered by, in words that the owner is shown. "" means that it is asked each time.
	key string
	// routine concerns are those that auto_approve settles.
	routine bool
}

func (r *Rules) concerns(req *Request) []concern {
	var all []concern
	// A listed tool was asked about before it ran, and that answer covers the commands that it starts.
	asked := req.Running && slices.Contains(r.autonomy.AlwaysAsk, req.Tool)
	if action := req.actionIn(r.autonomy.AlwaysAsk); action != "" && !asked {
		all = append(all, concern{rule: "autonomy.always_ask", reason: "autonomy.always_ask lists " + action})
	}
	if req.AlwaysAsks && !req.Running {
		all = append(all, concern{rule: "owner", reason: "each call of " + req.Tool + " is the owner's to decide"})
	}
	if req.Reconfigures {
		all = append(all, concern{rule: "owner", reason: "it changes config.toml, and with it where conversations are sent"})
	}
	for _, p := range req.AllPaths() {
		all = append(all, r.pathConcerns(req, p)...)
	}
	for _, c := range req.Commands {
		all = append(all, r.commandConcerns(req, c)...)
	}
	// A call is ordinary if it reads, or if its paths and commands, judged above, are all that it does.
	ordinary := req.Effect == manifest.Reads || req.Builtin && (req.Effect == manifest.Writes || req.Effect == manifest.Runs && len(req.Commands) > 0)
	if !ordinary && !req.Running {
		all = append(all, r.medium(req.Tool+" "+string(req.Effect)+" beyond what Reef can check", "use the tool "+req.Tool)...)
	}
	if req.Job != nil {
		return r.jobConcerns(req, all)
	}
	return all
}

func (r *Rules) pathConcerns(req *Request, p Path) (all []concern) {
	if r.reach(p.Real, req.Roots) == outside {
		all = append(all, concern{rule: "autonomy.allowed_roots", reason: p.Folder + " is not an allowed root", key: RootKey + p.Folder})
	}
	if name := filepath.Base(p.Real); p.Write && p.Instructs && req.Outside {
		all = append(all, concern{rule: "outside_content", reason: name + " holds lasting instructions, and text from outside is in this conversation"})
	} else if p.Write && p.Instructs {
		all = append(all, concern{rule: "owner", reason: name + " holds lasting instructions, which are the owner's to change"})
	}
	return all
}

func (r *Rules) commandConcerns(req *Request, c Command) (all []concern) {
	if req.Who.Role != Owner {
		all = append(all, concern{rule: "owner", reason: "only the owner's commands run unasked"})
	}
	all = append(all, r.unknownConcerns(c)...)
	for _, p := range c.Programs {
		switch p.Risk {
		case command.High:
			all = append(all, concern{rule: "autonomy.block_high_risk_commands", reason: p.Why + ", which is high risk"})
		case command.Medium:
			all = append(all, r.medium(p.Why, c.key())...)
		}
		if !p.Listed {
			all = append(all, concern{rule: "autonomy.allowed_commands", reason: p.Name + " is not in the list of allowed commands", key: "run " + p.Name, routine: true})
		}
	}
	if req.NeedsNetwork() {
		all = append(all, r.medium("it gets network access", c.key()+" with network access")...)
	}
	return all
}

// unknownConcerns leaves unknown paths and operands to the kernel, where it confines the command.
// An option that may start a program counts as one of those only where any program is allowed.
func (r *Rules) unknownConcerns(c Command) []concern {
	var phrases []string
	routine := c.Confined
	for _, u := range c.Unknowns {
		phrases = appendNew(phrases, u.What)
		routine = routine && (u.Hides < command.AnOption || u.Hides == command.AnOption && r.allowsAnyProgram())
	}
	if len(phrases) == 0 {
		return nil
	}
	reason := "it can't be checked before it runs: " + strings.Join(phrases, ", ")
	if routine {
		return r.medium(reason, c.key())
	}
	return []concern{{rule: "unknown", reason: reason}}
}

func (r *Rules) allowsAnyProgram() bool { return slices.Contains(r.autonomy.AllowedCommands, "*") }

// key remembers one exact line in one folder.
func (c Command) key() string { return "run `" + c.Line + "` in " + c.Dir }

// medium is a concern of medium risk, at the levels that have one.
func (r *Rules) medium(reason, key string) []concern {
	if r.autonomy.Level == Full || !r.autonomy.RequireApprovalForMediumRisk {
		return nil
	}
	return []concern{{rule: "autonomy.require_approval_for_medium_risk", reason: reason, key: key, routine: true}}
}
