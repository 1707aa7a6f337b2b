package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/reef/reef/proto/schema"
)

// unsupported lists the keys of ZeroClaw's config that Reef accepts and doesn't act on.
const unsupported = `
	hooks
	model_providers.*.requires_openai_auth nodes
	channels_config.ack_reactions channels_config.cli channels_config.*.port channels_config.*.media_dir
	agent.tool_filter_groups
	security.audit security.resources security.sandbox.backend security.sandbox.firejail_args
	reliability.scheduler_poll_secs
	memory.archive_after_days memory.auto_hydrate memory.chunk_max_tokens memory.conversation_retention_days
	memory.hygiene_enabled memory.purge_after_days memory.qdrant memory.response_cache_enabled
	memory.response_cache_max_entries memory.response_cache_ttl_minutes memory.snapshot_enabled memory.snapshot_on_hygiene
	memory.sqlite_open_timeout_secs`

// optionalTables are those of first-party plugins that a build may leave out.
var optionalTables = []string{"acp", "browser", "composio", "http_request", "mail", "mcp", "news", "pushover", "web_fetch", "web_search", "workbench"}

// guarded reports whether a typo in the key could open a door.
func guarded(k key) bool {
	return slices.Contains([]string{"autonomy", "security", "gateway", "acp", "workbench", "channels_config", "cost", "runtime", "owner", "proxy"}, k[0])
}

// judgeUnknown says how bad a key that the schema lacks is, and what to do about it.
func judgeUnknown(root *schema.Schema, k key, value any) (Severity, string) {
	if table, rest := splitProfile(k); table != nil {
		if isHomeKey(rest) {
			return Fatal, inProfile(table, fmt.Sprintf("%s can't be set, since it holds for all agents; set it at the top level", rest))
		}
		profile, _ := lookup(root, table)
		severity, message := judgeUnknown(profile, rest, value)
		return severity, inProfile(table, message)
	}
	for name := range strings.FieldsSeq(unsupported) {
		known := strings.Split(name, ".")
		if i := slices.Index(known, "*"); i >= 0 && i < len(k) {
			known[i] = k[i]
		}
		if k.under(known) {
			return Unsupported, fmt.Sprintf("%s is not supported, and has no effect", k)
		}
	}
	if k[0] == "mcpServers" {
		return Warning, "mcpServers has no effect; set mcp.enabled, and write each server as a table of [[mcp.servers]]"
	}
	settings, isTable := value.(map[string]any)
	if slices.Contains(optionalTables, k[0]) && root.Properties[k[0]] == nil {
		// A rule that was added at the file's end lands in its last table.
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			if rule, _ := lookup(root, key{"autonomy", name}); rule != nil {
				return Fatal, fmt.Sprintf("unknown key %s; the nearest known key is autonomy.%s", k.child(name), name)
			}
		}
		return Dormant, fmt.Sprintf("%s has no effect: this build of Reef lacks its plugin", k)
	}
	if isTable && len(k) == 2 && k[0] == "channels_config" {
		return Warning, fmt.Sprintf("%s has no effect: no usable channel has that name (see `host channel list`)", k)
	}
	// What an unknown table was meant to be shows best in a key that it holds.
	for table, _ := value.(map[string]any); len(table) > 0; table, _ = table[k.last()].(map[string]any) {
		k = k.child(slices.Min(slices.Collect(maps.Keys(table))))
	}
	nearest, typo := nearestKey(root, k)
	if len(k) > 1 && k[0] == "plugins" {
		if table, _ := lookup(root, k[:2]); table == nil {
			return Dormant, fmt.Sprintf("%s has no effect: no usable plugin has that name (see `host plugins list`)", k[:2])
		}
	}
	message := fmt.Sprintf("unknown key %s; the nearest known key is %s", k, nearest)
	if guarded(k) || typo && guarded(nearest) {
		return Fatal, message
	}
	return Warning, message
}

// nearestKey finds the known key that k was meant to be: a misspelling of it, or its name in the wrong table.
func nearestKey(root *schema.Schema, k key) (nearest key, typo bool) {
	const (
		maxTypos   = 3
		wrongTable = 2 // Costs as much as this many letters.
		longest    = 256
	)
	distance := func(a, b string) int {
		return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longest)]), b)
	}
	table, _ := lookup(root, k.parent())
	least, mayBeMisplaced := 2*longest, table != nil || k.last() != "enabled"
	consider := func(known key, _ *schema.Schema) {
		d := distance(k.String(), known.String())
		if mayBeMisplaced { // A missing plugin's table has an "enabled" of its own.
			d = min(d, distance(k.last(), known.last())+wrongTable)
		}
		if d < least {
			nearest, least = known, d
		}
	}
	if table != nil {
		eachSetting(table, k.parent(), consider)
	}
	eachSetting(root, nil, consider)
	return nearest, least <= maxTypos
}
