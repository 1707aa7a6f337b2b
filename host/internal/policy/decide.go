package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/proto/manifest"
)

// Decide gives the verdict on a request. Refusals come first, and hold at every level.
func (r *Rules) Decide(req *Request) Decision {
	for _, refuse := range []func(*Request) *Decision{
		Stopped,
		r.refuseTool,
		r.refuseChange,
		refuseJob,
		r.refuseCommands,
		r.refusePaths,
		refuseURLs,
	} {
		if refusal := refuse(req); refusal != nil {
			return *refusal
		}
	}
	return r.weigh(req)
}

func deny(rule, format string, args ...any) *Decision {
	return &Decision{Verdict: Deny, Rule: rule, Reason: fmt.Sprintf(format, args...)}
}

// weigh turns the concerns that no setting and no earlier answer settles into one question.
func (r *Rules) weigh(req *Request) Decision {
	d := Decision{Verdict: Allow, Rule: "autonomy.level", Reason: "the " + r.autonomy.Level + " level allows it"}
	var reasons []string
	eachTime := false
	for _, c := range r.concerns(req) {
		switch {
		case c.key != "" && req.Granted[c.key]:
			if d.Verdict == Allow {
				d.Rule, d.Reason = "approval", "the owner approved this before"
			}
		case c.routine && slices.Contains(r.autonomy.AutoApprove, req.Tool):
			if d.Verdict == Allow {
				d.Rule, d.Reason = "autonomy.auto_approve", "it lists "+req.Tool
			}
		default:
			if d.Verdict == Allow {
				d.Verdict, d.Rule = Ask, c.rule
			}
			reasons, d.Keys = appendNew(reasons, c.reason), appendNew(d.Keys, c.key)
			eachTime = eachTime || c.key == ""
		}
	}
	if reason := r.gated(req); reason != "" && !req.Verified {
		if d.Verdict == Allow {
			d.Verdict, d.Rule = Ask, "security.otp"
		}
		d.NeedsCode, reasons = true, append(reasons, reason)
	}
	if d.Verdict == Allow {
		return d
	}
	if d.Reason = strings.Join(reasons, "; "); eachTime {
		d.Keys = nil
	}
	if req.Who.Role == Guest {
		return *deny(d.Rule, "%s, and a guest can't ask for approval", d.Reason)
	}
	return d
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// actionIn returns the first of a list of tools' names that covers the call, or "". shell and
// file_write cover the other tools that do the same, or the model could step around them.
func (r *Request) actionIn(list []string) string {
	switch {
	case slices.Contains(list, r.Tool):
		return r.Tool
	case slices.Contains(list, "shell") && len(r.Commands) > 0 && r.Effect != manifest.Reads:
		return "shell"
	case slices.Contains(list, "file_write") && r.writesFile():
		return "file_write"
	}
	return ""
}

// writesFile reports whether the call names a file to write, even by a word whose value is unknown.
func (r *Request) writesFile() bool {
	return slices.ContainsFunc(r.AllPaths(), func(p Path) bool { return p.Write }) || slices.ContainsFunc(r.Commands, func(c Command) bool {
		return slices.ContainsFunc(c.Unknowns, func(u command.Unknown) bool { return u.Hides == command.AnOutput })
	})
}

// gated says why the call needs a one-time code, or "".
func (r *Rules) gated(req *Request) string {
	if !r.otp.Enabled {
		return ""
	}
	if action := req.actionIn(r.otp.GatedActions); action != "" {
		return action + " needs a one-time code"
	}
	for _, address := range req.allURLs() {
		if pattern, ok := domain.Restricts(r.gatedDomains, domain.Of(address)); ok {
			return pattern + " needs a one-time code"
		}
	}
	if len(r.gatedDomains) > 0 && req.NeedsNetwork() {
		return "a command with network access can reach the gated domains, which need a one-time code"
	}
	return ""
}

// AllPaths are the paths of the arguments and of the commands.
func (r *Request) AllPaths() []Path {
	paths := slices.Clone(r.Paths)
	for _, c := range r.Commands {
		paths = append(paths, c.Paths...)
	}
	return paths
}

func (r *Request) allURLs() []string {
	urls := slices.Clone(r.URLs)
	for _, c := range r.Commands {
		urls = append(urls, c.URLs...)
	}
	return urls
}
