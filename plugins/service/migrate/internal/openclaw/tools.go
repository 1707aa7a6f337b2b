package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// tool is one of OpenClaw's.
type tool struct {
	names    string // Its own, its aliases, and its groups.
	profiles string // Those that have it, apart from "full".
	ours     string
}

func tools() []tool {
	return []tool{
		{"exec bash group:runtime", "coding", "shell git_operations"},
		{"read group:fs", "coding", "file_read content_search glob_search pdf_read office_read skill_read"},
		{"write group:fs", "coding", "file_write memory_store memory_forget"},
		{"edit group:fs", "coding", "file_edit"},
		{"web_search group:web group:openclaw", "coding", "web_search"},
		{"web_fetch group:web group:openclaw", "coding", "web_fetch http_request"},
		{"browser group:ui group:openclaw", "", "browser browser_open"},
		{"memory_search group:memory group:openclaw", "coding", "memory_recall"},
		{"cron automations group:automation group:openclaw", "coding", "cron_add cron_update cron_remove cron_run cron_list cron_runs"},
		{"message group:messaging group:openclaw", "messaging", "send_file_to_user"},
		{"sessions_spawn group:sessions group:openclaw", "coding messaging", "delegate"},
		{"sessions_history group:sessions group:openclaw", "coding messaging", "history_search"},
		{"session_status group:sessions group:openclaw", "minimal coding messaging", "get_current_time"},
	}
}

// passes reports whether one layer of the policy lets the tool through.
func (t tool) passes(layer *source.Node, profile string) bool {
	lists := func(key string) bool {
		return slices.ContainsFunc(layer.At(key).Texts(), func(pattern string) bool {
			return slices.ContainsFunc(strings.Fields(t.names), func(name string) bool {
				matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name) // A bad pattern names no tool.
				return matched && (pattern == name || !strings.HasPrefix(name, "group:"))
			})
		})
	}
	denied, allowed, added := lists("deny"), lists("allow"), lists("alsoAllow")
	inProfile := profile == "" || profile == "full" || slices.Contains(strings.Fields(t.profiles), profile)
	return !denied && (inProfile || added) && (allowed || added || len(layer.At("allow").Items()) == 0)
}

// policy is every layer that restricted an agent anywhere. Reef holds it to all of them everywhere.
type policy struct {
	layers   []*source.Node
	profiles []string
}

func (p *policy) add(layer *source.Node, profile string) {
	p.layers, p.profiles = append(p.layers, layer), append(p.profiles, profile)
}

func (p *policy) passes(t tool) bool {
	passes := true
	for i, layer := range p.layers {
		passes = t.passes(layer, p.profiles[i]) && passes
	}
	return passes
}

func (r *reader) policy(a *agent) *policy {
	shared, own, p := r.config.At("tools"), a.own.At("tools"), &policy{}
	if profile := own.At("profile").Text(); profile != "" { // It replaces the shared profile, but not the shared lists.
		p.add(shared, "")
		p.add(own, profile)
	} else {
		p.add(shared, shared.At("profile").Text())
		p.add(own, "")
	}
	provider, _, _ := strings.Cut(a.model, "/")
	for _, table := range []*source.Node{shared, own} {
		for _, layer := range []*source.Node{table.At("byProvider", provider), table.At("byProvider", a.model)} {
			p.add(layer, layer.At("profile").Text())
		}
		for sender, layer := range table.At("toolsBySender").Fields() {
			p.add(layer, "")
			r.Enforced = append(r.Enforced, fmt.Sprintf("The tools that %s kept from %s are off for everyone, in autonomy.denied_tools", a.name, sender))
		}
	}
	if a.setting("sandbox", "mode").Text() == "all" {
		usual := source.Tree(map[string]any{"allow": []any{"group:fs", "group:runtime", "group:sessions"}})
		p.add(cmp.Or(own.At("sandbox", "tools"), shared.At("sandbox", "tools"), usual), "")
	}
	return p
}

func (r *reader) readTools(a *agent, approvals *source.Node) {
	p := r.policy(a)
	var denied, asked []string
	passed := []string{}
	for _, t := range tools() {
		if p.passes(t) {
			passed = append(passed, strings.Fields(t.ours)...)
		} else {
			denied = append(denied, strings.Fields(t.ours)...)
		}
	}
	if !p.passes(tool{names: "unnamed"}) {
		a.OnlyTools = passed
	}
	for _, switched := range []struct {
		on   *source.Node
		ours string
	}{
		{r.config.At("tools", "web", "search", "enabled"), "web_search"},
		{r.config.At("tools", "web", "fetch", "enabled"), "web_fetch"},
		{r.config.At("browser", "enabled"), "browser browser_open"},
	} {
		if !switched.on.Bool(true) {
			denied = append(denied, strings.Fields(switched.ours)...)
		}
	}
	if access := a.setting("sandbox", "workspaceAccess").Text(); a.setting("sandbox", "mode").Text() == "all" && access != "rw" {
		if denied = append(denied, "shell", "file_write", "file_edit"); access != "ro" {
			denied = append(denied, strings.Fields(tools()[1].ours)...)
		}
		r.Enforced = append(r.Enforced, a.name+"'s sandbox kept it from changing its workspace, so the tools that could are in autonomy.denied_tools")
	}
	switch refused, guarded := r.commandRules(a, approvals); {
	case refused:
		denied = append(denied, "shell")
	case guarded:
		asked = []string{"shell"}
		r.Leave(a.name+"'s list of approved commands", "Reef's list has another form, so every command is asked about; set autonomy.allowed_commands, and take shell off autonomy.always_ask")
	}
	source.SetOwn(r.Plan, a.Agent, source.Sorted(denied), "autonomy", "denied_tools")
	source.SetOwn(r.Plan, a.Agent, asked, "autonomy", "always_ask")
	r.readServers(a, p)
}

// approvals are the machine's own rules for commands, which tighten the config's.
func (r *reader) approvals(ctx context.Context) (*source.Node, error) {
	var (
		rules map[string]any
		err   error
	)
	if file := filepath.Join(r.home, "exec-approvals.json"); source.Exists(file) {
		err = source.JSON(file, &rules)
	}
	r.each(ctx, r.state, "exec_approvals_config", "", func(row source.Row) {
		if json.Unmarshal([]byte(row["raw_json"]), &rules) != nil {
			err = fmt.Errorf("the rules for commands in %s are damaged", filepath.Join(r.home, "state"))
		}
	})
	return source.Tree(rules), err
}

func (r *reader) commandRules(a *agent, approvals *source.Node) (refused, guarded bool) {
	for _, tables := range [][]*source.Node{
		{a.own.At("tools", "exec"), r.config.At("tools", "exec")},
		{approvals.At("agents", a.name), approvals.At("agents", "*"), approvals.At("defaults")},
	} {
		var mode, ask string
		for _, table := range tables {
			mode, ask = cmp.Or(mode, table.At("mode").Text(), table.At("security").Text()), cmp.Or(ask, table.At("ask").Text())
		}
		refused, guarded = refused || mode == "deny", guarded || mode != "" && mode != "full" || ask == "always"
	}
	return refused, guarded
}

// readServers leaves out one that had only some of its tools, since Reef would offer them all.
func (r *reader) readServers(a *agent, p *policy) {
	var servers []map[string]any
	for name, server := range r.config.At("mcp", "servers").Fields() {
		prefix, why := strings.ToLower(name)+"__", ""
		deniesSome := slices.ContainsFunc(p.layers, func(layer *source.Node) bool {
			return slices.ContainsFunc(layer.At("deny").Texts(), func(pattern string) bool { return strings.Contains(pattern, "__") && !r.namesAnother(pattern, name) })
		})
		switch {
		case !server.At("enabled").Bool(true):
			why = "it is switched off"
		case server.At("toolFilter") != nil || deniesSome || !p.passes(tool{names: prefix + "any bundle-mcp group:plugins", profiles: "coding messaging"}):
			why = "some or all of its tools were kept from the agent, and Reef would offer them all"
		case server.At("auth").Text() == "oauth":
			why = "it needs a sign-in, and Reef sends only fixed headers"
		default:
			transport := cmp.Or(server.At("transport").Text(), server.At("type").Text(), "sse")
			servers = append(servers, source.MCPServer(name, transport, server.At("url").Text(), server))
			continue
		}
		server.Skip()
		r.Leave(a.name+"'s MCP server "+name, why)
	}
	source.SetMCP(r.Plan, a.Agent, servers)
}

// namesAnother reports whether a pattern is plainly about the tools of another server.
func (r *reader) namesAnother(pattern, name string) bool {
	server, _, _ := strings.Cut(pattern, "__")
	return !strings.EqualFold(server, name) && r.config.At("mcp", "servers", server) != nil
}
