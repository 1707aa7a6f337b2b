package source

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// NewLimits are those that Reef puts on an agent that could use the whole machine.
func NewLimits() []string {
	return []string{
		"Tools reach only the workspace, and the folders that you list in autonomy.allowed_roots",
		"Commands run in a sandbox, and risky or unlisted ones are asked about",
		"Spending stops at autonomy.max_cost_per_day_cents, and side effects at autonomy.max_actions_per_hour",
	}
}

// SetOwn sets a list that a profile must not inherit from the main agent.
func SetOwn[T any](p *plan.Plan, agent *plan.Agent, list []T, key ...string) {
	if len(list) > 0 || slices.ContainsFunc(p.Agents[0].Settings, func(s plan.Setting) bool { return slices.Equal(s.Key, key) }) {
		agent.Set(append([]T{}, list...), key...)
	}
}

// Sorted gives each of the names once.
func Sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// Provider is a model service.
type Provider struct {
	ID, Preset, URL, Wire, Key string
}

// ProviderID is a name as Reef can take it, where a colon starts an address.
func ProviderID(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(name, ":", " ")), "-"))
}

// Set adds its table.
func (s Provider) Set(agent *plan.Agent) {
	for _, field := range [][2]string{{"name", s.Preset}, {"base_url", s.URL}, {"wire_api", s.Wire}, {"api_key", s.Key}} {
		if field[1] != "" {
			agent.Set(field[1], "model_providers", s.ID, field[0])
		}
	}
}

// MCPServer makes an entry of Reef's mcp.servers from the keys that most programs give one.
func MCPServer(name, transport, url string, server *Node) map[string]any {
	entry, secrets := map[string]any{"name": name}, "headers"
	if command := server.At("command").Text(); command != "" && (url == "" || transport == "stdio") {
		// It had the network, and npx and uvx can't start without it.
		entry["command"], entry["args"], entry["network"], secrets = command, server.At("args").Texts(), true, "env"
	} else if entry["url"], entry["transport"] = url, "http"; transport == "sse" {
		entry["transport"] = transport
	}
	values := map[string]any{}
	for key, value := range server.At(secrets).Fields() {
		if text := value.Text(); text != "" {
			values[key] = text
		}
	}
	if len(values) > 0 {
		entry[secrets] = values
	}
	return entry
}

// LocalServerLimit is what Reef enforces on an MCP server that it starts.
const LocalServerLimit = "A local MCP server reaches none of your files until its `read` or `write` list names them"

// SetMCP gives an agent its servers, and no others.
func SetMCP(p *plan.Plan, agent *plan.Agent, servers []map[string]any) {
	SetOwn(p, agent, servers, "mcp", "servers")
	if len(servers) > 0 {
		agent.Set(true, "mcp", "enabled")
	}
	if slices.ContainsFunc(servers, func(s map[string]any) bool { return s["command"] != nil }) {
		p.Enforced = append(p.Enforced, LocalServerLimit)
	}
}

// AllowKey is the name of a channel's allow-list.
func AllowKey(channel string) string {
	return cmp.Or(map[string]string{
		"email": "allowed_senders", "linq": "allowed_senders", "imessage": "allowed_contacts", "signal": "allowed_from",
		"whatsapp": "allowed_numbers", "nostr": "allowed_pubkeys",
	}[channel], "allowed_users")
}

// Access is who may write to a channel, and where.
type Access struct {
	Senders, Groups      []string // "*" is all of them.
	Enabled, MentionOnly bool
}

// Set adds it to a channel's table.
func (a Access) Set(agent *plan.Agent, channel string) {
	agent.Set(a.Enabled, "channels_config", channel, "enabled")
	agent.Set(append([]string{}, a.Senders...), "channels_config", channel, AllowKey(channel))
	agent.Set(append([]string{}, a.Groups...), "channels_config", channel, "allowed_groups")
	agent.Set(a.MentionOnly, "channels_config", channel, "mention_only")
}

// SenderIDs parts an allow-list into ids and the rest. Reef takes a name for a username, which would let in
// whoever holds it, where the product let in nobody.
func SenderIDs(channel string, entries []string) (ids, others []string) {
	const phone = `\+?\d[\d ()-]+`
	pattern := map[string]string{
		"telegram": `\d+`, "discord": `\d+`, "slack": `[UW][A-Z0-9]+`, "mattermost": `[a-z0-9]{26}`, "matrix": `@.+:.+`,
		"feishu": `ou_\w+`, "lark": `ou_\w+`, "qq": `[0-9A-Fa-f]{32}|\d+`, "irc": `[^*]+![^*]+@[^*]+`, "nextcloud_talk": `[^*]+`,
		"imessage": phone + `|[^*:]+@.+`, "signal": phone + `|[0-9a-f-]{36}`, "whatsapp": phone + `|\d+@lid`, "nostr": `npub1\w+|[0-9a-f]{64}`,
	}[channel]
	isID := regexp.MustCompile(`^(?:` + pattern + `)$`)
	for _, entry := range Sorted(entries) {
		if entry != "" && isID.MatchString(entry) {
			ids = append(ids, entry)
		} else {
			others = append(others, entry)
		}
	}
	return ids, others
}

// Said joins the text of a message's content, which is a string or a list of blocks. A picture or a file leaves a mark.
func Said(content any) string {
	if text, ok := content.(string); ok {
		return text
	}
	blocks, _ := content.([]any)
	var parts []string
	for _, block := range blocks {
		fields, _ := block.(map[string]any)
		switch kind, _ := fields["type"].(string); kind {
		case "text":
			parts = append(parts, Said(fields["text"]))
		case "image", "audio", "video", "file":
			parts = append(parts, "["+kind+"]")
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// Files are those in a folder whose names end so. A folder that isn't there has none.
func Files(p *plan.Plan, dir, suffix string) (paths []string) {
	entries, err := os.ReadDir(dir)
	Failed(p, dir, err)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// LeaveIfThere reports a file, or a folder that isn't empty.
func LeaveIfThere(p *plan.Plan, path, why string) {
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && Exists(path) {
		p.Leave(path, why)
	}
}
