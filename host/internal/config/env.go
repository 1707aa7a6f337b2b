package config

import (
	"os"
	"slices"
	"strings"

	"github.com/reef/reef/proto/schema"
)

// Override is a value for a key from outside the file.
type Override struct {
	Key string
	// Text is the value as a person types it.
	Text string
	// Source is the flag or the variable.
	Source string
}

// variable ties a key to the environment. Each name is read with each of the prefixes, in order.
type variable struct {
	key   string
	names []string
	// bare is a name without a prefix. Other programs use such names too, so it never displaces the user's choice.
	bare []string
}

var (
	prefixes  = []string{"REEF_", "ZEROCLAW_"}
	variables = []variable{
		{key: "default_provider", names: []string{"PROVIDER", "MODEL_PROVIDER"}, bare: []string{"MODEL_PROVIDER", "PROVIDER"}},
		{key: "default_model", names: []string{"MODEL"}, bare: []string{"MODEL"}},
		{key: "default_temperature", names: []string{"TEMPERATURE"}},
		{key: "api_key", names: []string{"API_KEY"}},
		{key: "api_url", names: []string{"API_URL", "PROVIDER_URL"}},
		{key: "provider_timeout_secs", names: []string{"PROVIDER_TIMEOUT_SECS"}},
		{key: "extra_headers", names: []string{"EXTRA_HEADERS"}},
		{key: "user_timezone", names: []string{"TIMEZONE"}},
		{key: "runtime.reasoning_enabled", names: []string{"REASONING_ENABLED"}, bare: []string{"REASONING_ENABLED"}},
		{key: "memory.backend", names: []string{"MEMORY_BACKEND"}},
		{key: "storage.provider.config.provider", names: []string{"STORAGE_PROVIDER"}},
		{key: "storage.provider.config.db_url", names: []string{"STORAGE_DB_URL"}},
		{key: "storage.provider.config.connect_timeout_secs", names: []string{"STORAGE_CONNECT_TIMEOUT_SECS"}},
		{key: "plugins.lucid.cmd", names: []string{"LUCID_CMD"}},
		{key: "plugins.lucid.budget", names: []string{"LUCID_BUDGET"}},
		{key: "plugins.lucid.local_hit_threshold", names: []string{"LUCID_LOCAL_HIT_THRESHOLD"}},
		{key: "plugins.lucid.recall_timeout_ms", names: []string{"LUCID_RECALL_TIMEOUT_MS"}},
		{key: "plugins.lucid.store_timeout_ms", names: []string{"LUCID_STORE_TIMEOUT_MS"}},
		{key: "plugins.lucid.failure_cooldown_ms", names: []string{"LUCID_FAILURE_COOLDOWN_MS"}},
		{key: "proxy.enabled", names: []string{"PROXY_ENABLED"}},
		{key: "proxy.http_proxy", names: []string{"HTTP_PROXY"}},
		{key: "proxy.https_proxy", names: []string{"HTTPS_PROXY"}},
		{key: "proxy.all_proxy", names: []string{"ALL_PROXY"}},
		{key: "proxy.no_proxy", names: []string{"NO_PROXY"}},
		{key: "proxy.scope", names: []string{"PROXY_SCOPE"}},
		{key: "proxy.services", names: []string{"PROXY_SERVICES"}},
		{key: "gateway.host", names: []string{"GATEWAY_HOST"}},
		{key: "gateway.port", names: []string{"GATEWAY_PORT"}},
		{key: "gateway.auth.token", names: []string{"GATEWAY_TOKEN"}},
		{key: "gateway.allow_public_bind", names: []string{"ALLOW_PUBLIC_BIND"}},
		{key: "web_search.enabled", names: []string{"WEB_SEARCH_ENABLED"}, bare: []string{"WEB_SEARCH_ENABLED"}},
		{key: "web_search.provider", names: []string{"WEB_SEARCH_PROVIDER"}, bare: []string{"WEB_SEARCH_PROVIDER"}},
		{key: "web_search.max_results", names: []string{"WEB_SEARCH_MAX_RESULTS"}, bare: []string{"WEB_SEARCH_MAX_RESULTS"}},
		{key: "web_search.timeout_secs", names: []string{"WEB_SEARCH_TIMEOUT_SECS"}, bare: []string{"WEB_SEARCH_TIMEOUT_SECS"}},
		{key: "skills.open_skills_enabled", names: []string{"OPEN_SKILLS_ENABLED"}},
		{key: "skills.open_skills_dir", names: []string{"OPEN_SKILLS_DIR"}},
		{key: "skills.prompt_injection_mode", names: []string{"SKILLS_PROMPT_MODE"}},
	}
)

// environment lists the overrides that the environment makes to a file with these values.
func environment(written map[string]any) []Override {
	var overrides []Override
	for _, v := range variables {
		var names []string
		for _, prefix := range prefixes {
			for _, name := range v.names {
				names = append(names, prefix+name)
			}
		}
		// ZeroClaw writes its default provider into every file, so that value isn't a choice.
		if value, ok := key(strings.Split(v.key, ".")).in(written); !ok || v.key == "default_provider" && value == defaultProvider {
			names = append(names, v.bare...)
		}
		if name, text := FirstVariable(names); name != "" {
			overrides = append(overrides, Override{Key: v.key, Text: text, Source: name})
		}
	}
	return overrides
}

func outranksFile(variable string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// FirstVariable returns the first of the variables that isn't blank, and its value without surrounding space.
func FirstVariable(names []string) (name, value string) {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return name, value
		}
	}
	return "", ""
}

// parseText reads a value as people type it in a variable, a flag or `config set`.
func parseText(s *schema.Schema, text string) any {
	if s.Type == "array" || s.Type == "object" {
		if f, err := parseFile("", []byte("value = "+text)); err == nil && len(f.values) == 1 && strings.ContainsAny(text[:1], "[{") {
			return f.values["value"]
		}
	}
	value := schema.Parse(s, text)
	if _, unread := value.(string); !unread || elementOf(s) == nil {
		return value
	}
	pairs := map[string]any{} // Name:value,Name:value
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(pair, ":")
		if !ok {
			return text
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs
}
