package policy

import (
	"net/url"
	"slices"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/proto/manifest"
)

// Stopped is the refusal that the emergency stop has for a request, or nil. It is also asked while a call runs.
func Stopped(req *Request) *Decision {
	const rule = "security.estop"
	switch stop, frozen := req.Stop, req.actionIn(req.Stop.FrozenTools); {
	case stop.Damage != "":
		return deny(rule, "Reef is stopped because %s; run `host estop resume`", stop.Damage)
	case stop.KillAll:
		return deny(rule, "the emergency stop is on; run `host estop resume`")
	case frozen != "":
		return deny(rule, "the emergency stop has frozen %[1]s; run `host estop resume --tool %[1]s`", frozen)
	case stop.NetworkKill && (req.NeedsNetwork() || req.Fetches || len(req.URLs) > 0 || req.Effect == manifest.Sends):
		return deny(rule, "the emergency stop has cut the network; run `host estop resume --network`")
	case len(stop.BlockedDomains) > 0 && req.NeedsNetwork():
		return deny(rule, "the emergency stop blocks %[1]s, which a command with network access could reach; run `host estop resume --domain '%[1]s'`", stop.BlockedDomains[0])
	}
	for _, address := range req.URLs {
		if pattern, ok := domain.Restricts(req.Stop.BlockedDomains, domain.Of(address)); ok {
			return deny(rule, "the emergency stop blocks %[1]s; run `host estop resume --domain '%[1]s'`", pattern)
		}
	}
	return nil
}

func (r *Rules) refuseTool(req *Request) *Decision {
	switch who, tool := req.Who, req.Tool; {
	case req.actionIn(r.autonomy.DeniedTools) != "":
		return deny("autonomy.denied_tools", "the owner has switched %s off", req.actionIn(r.autonomy.DeniedTools))
	case req.Private && who.Role != Owner:
		return deny("owner", "only the owner, in private, may use %s", tool)
	case who.Role == Guest && !slices.Contains(r.autonomy.GuestTools, tool):
		return deny("autonomy.guest_tools", "a guest may not use %s", tool)
	case !who.Terminal && slices.Contains(r.autonomy.NonCLIExcludedTools, tool):
		return deny("autonomy.non_cli_excluded_tools", "%s works only from the terminal", tool)
	}
	return nil
}

// refuseChange enforces the read_only level, and holds a tool to its word that a call only reads.
func (r *Rules) refuseChange(req *Request) *Decision {
	if req.Effect != manifest.Reads {
		if r.autonomy.Level == ReadOnly {
			return deny("autonomy.level", "the read_only level changes nothing; the owner can run `host config set autonomy.level supervised`")
		}
		return nil
	}
	for _, c := range req.Commands {
		writes := slices.ContainsFunc(c.Programs, func(p Program) bool { return !p.Reads }) || slices.ContainsFunc(c.Paths, func(p Path) bool { return p.Write })
		if writes || len(c.Unknowns) > 0 || req.NeedsNetwork() {
			return deny("effect", "%s declared that this call only reads, but its command may do more", req.Tool)
		}
	}
	return nil
}

func (r *Rules) refuseCommands(req *Request) *Decision {
	for _, c := range req.Commands {
		for _, p := range c.Programs {
			switch {
			case p.Self:
				return deny("protected", "%s is Reef itself, which only its owner may run", p.Name)
			case p.Risk == command.High && r.autonomy.BlockHighRiskCommands:
				return deny("autonomy.block_high_risk_commands", "%s, which is high risk", p.Why)
			case !p.Listed && r.listIsFinal:
				return deny("autonomy.allowed_commands", "%s is not in autonomy.allowed_commands", p.Name)
			}
		}
		for _, u := range c.Unknowns {
			if u.Hides == command.AProgram && r.listIsFinal && !r.allowsAnyProgram() {
				return deny("autonomy.allowed_commands", "%s, so it may run a program that is not in autonomy.allowed_commands; name each program plainly", u.What)
			}
		}
	}
	return nil
}

func (r *Rules) refusePaths(req *Request) *Decision {
	for _, p := range req.AllPaths() {
		fix := "the owner can add a folder to autonomy.allowed_roots"
		if runner.Within(p.Folder, r.places().tmp) {
			fix = "each command has a $TMPDIR of its own, emptied when it ends; keep other files in the working folder, or " + fix
		}
		switch zone := r.reach(p.Real, req.Roots); {
		case zone == protected:
			return deny("protected", "%s is one of Reef's own files, which no tool may reach", p.Real)
		case zone == credential:
			return deny("credentials", "%s is where credentials are kept; the owner can name that very place in autonomy.allowed_roots", p.Real)
		case zone == forbidden && RootOf(p.Real, req.Roots) != "":
			return deny("autonomy.forbidden_paths", "%s is under autonomy.forbidden_paths", p.Real)
		case zone == forbidden && !r.autonomy.WorkspaceOnly:
			return deny("autonomy.forbidden_paths", "%s is under autonomy.forbidden_paths; %s", p.Real, fix)
		case zone != inRoot && (r.autonomy.WorkspaceOnly || p.Folder == "/"):
			return deny("autonomy.workspace_only", "%s is outside the workspace and the allowed roots; %s", p.Real, fix)
		case p.Private && req.Who.Role != Owner:
			return deny("owner", "%s is the owner's private file", p.Real)
		}
	}
	return nil
}

// refuseURLs judges the addresses that a tool would fetch, as written. A command's are covered by its network access.
func refuseURLs(req *Request) *Decision {
	for _, address := range req.URLs {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || domain.Of(address) == "" {
			return deny("url", "a tool's address must be a valid http or https URL")
		}
		if host := domain.Of(address); domain.IsPrivate(host) {
			return deny("url", "%s is a private or local address", host)
		}
	}
	return nil
}
