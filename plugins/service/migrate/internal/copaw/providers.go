package copaw

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

type provider struct {
	source.Provider
	settings *source.Node
	taken    bool
}

func (r *reader) readProviders() {
	r.providers = map[string]*provider{}
	older := r.optional(r.secretFile("providers.json"))
	for id, settings := range older.At("providers").Fields() {
		r.addProvider(id, settings, true)
	}
	for id, settings := range older.At("custom_providers").Fields() {
		r.addProvider(id, settings, false)
	}
	for _, kind := range []string{"builtin", "plugin", "custom"} {
		for _, path := range source.Files(r.Plan, filepath.Join(r.secrets, "providers", kind), ".json") {
			if settings := r.optional(path); settings != nil {
				r.addProvider(strings.TrimSuffix(filepath.Base(path), ".json"), settings, kind == "builtin")
			}
		}
	}
	r.active = cmp.Or(r.optional(filepath.Join(r.secrets, "providers", "active_model.json")), older.At("active_llm"))
}

func (r *reader) addProvider(id string, settings *source.Node, builtin bool) {
	p := &provider{settings: settings}
	p.ID, p.Preset = source.ProviderID(id), "custom"
	p.URL = cmp.Or(settings.At("base_url").Text(), settings.At("default_base_url").Text())
	p.Key = r.reveal("the key of "+id, settings.At("api_key").Text())
	switch wire := settings.At("chat_model").Text(); {
	case builtin && preset(id) != "":
		p.Preset = preset(id)
	case wire == "AnthropicChatModel":
		p.Preset = "anthropic-custom"
	case wire == "GeminiChatModel":
		p.Preset = "gemini"
	}
	r.providers[id] = p
}

// preset is Reef's for one of CoPaw's own providers. MiniMax has none, since CoPaw reaches it by Anthropic's protocol.
func preset(id string) string {
	if slices.Contains([]string{"openai", "anthropic", "gemini", "deepseek", "modelscope", "aliyun-codingplan", "ollama", "lmstudio"}, id) {
		return id
	}
	return map[string]string{
		"dashscope": "qwen", "azure-openai": "azure_openai", "kimi-cn": "moonshot", "kimi-intl": "moonshot-intl",
		"zhipu-cn": "glm-cn", "zhipu-intl": "glm", "zhipu-cn-codingplan": "zai-cn", "zhipu-intl-codingplan": "zai",
	}[id]
}

// readModel sets an agent's model. The main agent also gets every provider that was set up.
func (r *reader) readModel(a *agent) {
	if a.ID == "" {
		for _, id := range slices.Sorted(maps.Keys(r.providers)) {
			if p := r.providers[id]; p.Key != "" || p.settings.At("is_custom").Bool(false) {
				r.take(p)
			}
		}
	}
	chosen := a.settings.At("active_model")
	if chosen.At("provider_id").Text() == "" || chosen.At("model").Text() == "" {
		chosen = r.active
	}
	id, model := chosen.At("provider_id").Text(), chosen.At("model").Text()
	if id == "" {
		return
	} else if r.providers[id] == nil {
		r.addProvider(id, nil, true)
	}
	if p := r.providers[id]; r.take(p) {
		a.Set(p.ID, "default_provider")
		a.Set(model, "default_model")
	}
}

// take carries a provider over, if Reef can reach it.
func (r *reader) take(p *provider) bool {
	usable := p.URL != "" || preset(p.ID) != ""
	if p.taken {
		return usable
	}
	p.taken = true
	if !usable || p.ID == "copaw-local" {
		p.URL = ""
		r.Leave("the provider "+p.ID, "it has no address, or CoPaw ran its models itself; choose another with `host onboard`")
		return false
	}
	p.Set(r.Agents[0])
	p.settings.SkipKeys("id", "name", "models", "extra_models", "api_key_prefix", "is_local", "is_custom", "freeze_url",
		"require_api_key", "support_model_discovery", "support_connection_check", "default_base_url", "meta")
	p.settings.LeaveUnread(r.Plan, "the provider "+p.ID)
	return true
}
