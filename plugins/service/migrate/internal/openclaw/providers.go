package openclaw

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// builtin gives Reef's preset for one of OpenClaw's own providers, and the variable that has its key there.
func builtin(id string) (preset, variable string) {
	same := "anthropic openai openrouter deepseek xai mistral groq together fireworks minimax nvidia novita venice cohere opencode synthetic qianfan ollama lmstudio vllm sglang"
	if slices.Contains(strings.Fields(same), id) {
		return id, strings.ToUpper(id) + "_API_KEY"
	}
	other := map[string][2]string{
		"google": {"gemini", "GEMINI_API_KEY"}, "moonshot": {"moonshot-intl", "MOONSHOT_API_KEY"}, "zai": {"glm", "ZAI_API_KEY"},
		"kimi-coding": {"kimi-code", "KIMI_API_KEY"}, "kimi": {"kimi-code", "KIMI_API_KEY"}, "opencode-go": {"opencode-go", "OPENCODE_API_KEY"},
		"vercel-ai-gateway": {"vercel", "AI_GATEWAY_API_KEY"}, "volcengine": {"doubao", "VOLCANO_ENGINE_API_KEY"}, "amazon-bedrock": {"bedrock", "AWS_BEARER_TOKEN_BEDROCK"},
	}[id]
	return other[0], other[1]
}

func (r *reader) readProviders(ctx context.Context) {
	r.providers = map[string]*source.Provider{}
	r.config.At("models").SkipKeys("mode")
	r.config.At("auth").SkipKeys("profiles") // It only describes what the stores hold.
	for _, id := range r.config.At("models", "providers").Keys() {
		r.provider(ctx, id)
	}
	stores := r.keyStores(ctx, r.agents[0])
	r.each(ctx, r.state, "config_machine_state", "WHERE state_key = 'authProfiles.store'", func(row source.Row) {
		stores = append(stores, r.document("the shared key profiles", row["value_json"]))
	})
	r.Keys = r.keys(ctx, stores)
	source.LeaveIfThere(r.Plan, filepath.Join(r.home, "credentials", "oauth.json"), source.SignInReason)
}

// provider carries one over when it is first named. It is nil if Reef can't reach it.
func (r *reader) provider(ctx context.Context, id string) *source.Provider {
	if known, seen := r.providers[id]; seen {
		return known
	}
	table := r.config.At("models", "providers", id)
	preset, variable := builtin(id)
	p := &source.Provider{ID: source.ProviderID(id), Preset: preset, URL: table.At("baseUrl").Text()}
	switch api := table.At("api").Text(); {
	case api == "anthropic-messages" && id != "anthropic":
		p.Preset = "anthropic-custom"
	case api == "google-generative-ai":
		p.Preset = "gemini"
	case api == "ollama":
		p.Preset = api
	case api == "openai-responses":
		p.Preset, p.Wire = cmp.Or(preset, "custom"), "responses"
	case api == "openai-completions" && (preset == "" || slices.Contains([]string{"anthropic", "gemini", "ollama"}, preset)), api == "" && preset == "":
		p.Preset = "custom"
	}
	if p.Preset == "" || p.URL == "" && p.Preset != preset {
		r.providers[id] = nil
		table.Skip()
		r.Leave("the provider "+id, "Reef doesn't know its address or its protocol; see `host providers`")
		return nil
	}
	table.SkipKeys("models") // Reef asks the service.
	if p.Key = r.key(ctx, "the key of "+id, table.At("apiKey")); strings.HasSuffix(p.Key, "_API_KEY") && p.Key == strings.ToUpper(p.Key) {
		p.Key = r.variables.get(p.Key) // The older form names a variable.
	} else if p.Key == "" && r.variables.values[variable] != "" {
		p.Key = r.variables.get(variable)
	}
	if r.providers[id] = p; table != nil || p.Key != "" {
		p.Set(r.Agents[0])
	} else {
		p.ID = preset
	}
	return p
}

func (r *reader) keyStores(ctx context.Context, a *agent) (stores []*source.Node) {
	r.each(ctx, a.db, "auth_profile_store", "", func(row source.Row) {
		stores = append(stores, r.document(a.name+"'s key profiles", row["store_json"]))
	})
	return append(stores, source.OptionalTree(r.Plan, filepath.Join(a.stateDir, "auth-profiles.json")))
}

// keys gives the stores' keys, each provider's in the order that the config gives. Of two with one id, the first holds.
func (r *reader) keys(ctx context.Context, stores []*source.Node) (keys []plan.Key) {
	var ids []string
	for _, order := range r.config.At("auth", "order").Fields() {
		ids = append(ids, order.Texts()...)
	}
	profiles := map[string]*source.Node{}
	for _, store := range slices.Backward(stores) {
		for id, profile := range store.At("profiles").Fields() {
			ids, profiles[id] = append(ids, id), profile
		}
	}
	for _, id := range ids {
		profile, what := profiles[id], "the key profile "+id
		if delete(profiles, id); profile == nil {
			continue
		}
		secret := r.key(ctx, what, cmp.Or(profile.At("keyRef"), profile.At("tokenRef"), profile.At("key"), profile.At("token")))
		if profile.At("type").Text() == "oauth" || source.IsSubscription(secret) {
			r.Leave(what, source.SignInReason)
		} else if p := r.provider(ctx, profile.At("provider").Text()); p != nil && secret != "" {
			name := strings.FieldsFunc(strings.ToLower(id[strings.Index(id, ":")+1:]), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
			keys = append(keys, plan.Key{Provider: p.ID, Profile: strings.Join(name, "-"), Secret: secret})
		}
	}
	return keys
}

// resolve gives PROVIDER/MODEL for a model's name or alias.
func (a *agent) resolve(name string) string {
	for _, models := range []*source.Node{a.own.At("models"), a.defaults.At("models")} {
		for full, model := range models.Fields() {
			if name != "" && strings.EqualFold(model.At("alias").Text(), name) {
				return full
			}
		}
	}
	if name != "" && !strings.Contains(name, "/") {
		return "anthropic/" + name
	}
	return name
}

func (r *reader) readModel(ctx context.Context, a *agent) {
	if a.ID != "" {
		r.readOwnKeys(ctx, a)
	}
	if tokens := a.setting("contextTokens").Int(); tokens > 0 {
		a.Set(tokens, "agent", "max_input_length")
	}
	id, model, _ := strings.Cut(a.model, "/")
	if id == "" {
		return
	}
	if p := r.provider(ctx, id); p != nil {
		a.Set(p.ID, "default_provider")
		a.Set(model, "default_model")
	}
	r.readFallbacks(ctx, a)
}

func (a *agent) primary() string {
	own, shared := a.own.At("model"), a.defaults.At("model")
	return a.resolve(cmp.Or(own.Text(), own.At("primary").Text(), shared.Text(), shared.At("primary").Text()))
}

// readFallbacks makes a route of each, since each has a model of its own.
func (r *reader) readFallbacks(ctx context.Context, a *agent) {
	var (
		routes []map[string]any
		hints  []string
	)
	for _, name := range a.setting("model").At("fallbacks").Texts() {
		id, model, _ := strings.Cut(a.resolve(name), "/")
		if p := r.provider(ctx, id); p != nil {
			hint := "fallback-" + strconv.Itoa(len(routes)+1)
			routes, hints = append(routes, map[string]any{"hint": hint, "provider": p.ID, "model": model}), append(hints, "hint:"+hint)
		}
	}
	source.SetOwn(r.Plan, a.Agent, routes, "model_routes")
	source.SetOwn(r.Plan, a.Agent, hints, "reliability", "fallback_providers")
}

// readOwnKeys gives a profile its own table for each provider that it has another key for. Key profiles are the whole home's.
func (r *reader) readOwnKeys(ctx context.Context, a *agent) {
	taken := map[string]bool{}
	for _, key := range r.keys(ctx, r.keyStores(ctx, a)) {
		switch {
		case slices.Contains(r.Keys, key):
		case taken[key.Provider]:
			r.Leave(a.name+"'s key profile "+key.Provider+":"+key.Profile, "a profile keeps one key of its own for a provider")
		default:
			for _, p := range r.providers {
				if p != nil && p.ID == key.Provider {
					source.Provider{ID: p.ID, Preset: p.Preset, URL: p.URL, Wire: p.Wire, Key: key.Secret}.Set(a.Agent)
				}
			}
		}
		taken[key.Provider] = true
	}
}

func (r *reader) readSearch(ctx context.Context) {
	search := r.config.At("tools", "web", "search")
	brave := r.config.At("plugins", "entries", "brave", "config", "webSearch", "apiKey")
	if engine := cmp.Or(search.At("provider").Text(), "brave"); engine != "brave" {
		r.Leave("searching the web with "+engine, "choose a service in [web_search]")
	} else if key := cmp.Or(r.key(ctx, "the key of Brave Search", cmp.Or(brave, search.At("apiKey"))), r.variables.values["BRAVE_API_KEY"]); key != "" {
		r.Agents[0].Set(map[string]any{"enabled": true, "provider": engine, "brave_api_key": key}, "web_search")
	}
}
