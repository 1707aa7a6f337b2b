package picoclaw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// protocols has PicoClaw's names for a service, Reef's preset or "custom", and PicoClaw's address for it.
const protocols = `
	openai,gpt openai https://api.openai.com/v1
	anthropic,claude,anthropic-messages anthropic https://api.anthropic.com/v1
	gemini,google gemini https://generativelanguage.googleapis.com/v1beta
	deepseek deepseek https://api.deepseek.com/v1
	openrouter openrouter https://openrouter.ai/api/v1
	qwen,qwen-portal qwen https://dashscope.aliyuncs.com/compatible-mode/v1
	qwen-intl,qwen-international,dashscope-intl qwen-intl https://dashscope-intl.aliyuncs.com/compatible-mode/v1
	qwen-us,dashscope-us qwen-us https://dashscope-us.aliyuncs.com/compatible-mode/v1
	moonshot moonshot https://api.moonshot.cn/v1
	volcengine doubao https://ark.cn-beijing.volces.com/api/v3
	zhipu,glm glm-cn https://open.bigmodel.cn/api/paas/v4
	zai,z.ai,z-ai zai https://api.z.ai/api/coding/paas/v4
	groq groq https://api.groq.com/openai/v1
	mistral mistral https://api.mistral.ai/v1
	nvidia nvidia https://integrate.api.nvidia.com/v1
	minimax minimax-cn https://api.minimaxi.com/v1
	modelscope modelscope https://api-inference.modelscope.cn/v1
	venice venice https://api.venice.ai/api/v1
	novita novita https://api.novita.ai/openai
	ollama ollama http://localhost:11434/v1
	vllm vllm http://localhost:8000/v1
	lmstudio lmstudio http://localhost:1234/v1
	azure,azure-openai azure_openai -
	bedrock bedrock -
	cerebras custom https://api.cerebras.ai/v1
	gpt4free,g4f custom http://localhost:1337/v1
	shengsuanyun custom https://router.shengsuanyun.com/api/v1
	siliconflow custom https://api.siliconflow.cn/v1
	vivgrid custom https://api.vivgrid.com/v1
	longcat custom https://api.longcat.chat/openai
	mimo custom https://api.xiaomimimo.com/v1
	avian custom https://api.avian.io/v1
	alibaba-coding,coding-plan,qwen-coding custom https://coding-intl.dashscope.aliyuncs.com/v1
	litellm custom http://localhost:4000/v1
	alibaba-coding-anthropic,coding-plan-anthropic anthropic-custom https://coding-intl.dashscope.aliyuncs.com/apps/anthropic
	github-copilot,copilot,antigravity,google-antigravity,claude-cli,claudecli,codex-cli,codexcli,elevenlabs - -`

// protocol gives "-" for what a service lacks, and "" if there is no such service.
func protocol(name string) (preset, address string) {
	for line := range strings.Lines(protocols) {
		if fields := strings.Fields(line); len(fields) > 0 && slices.Contains(strings.Split(fields[0], ","), strings.ToLower(name)) {
			return fields[1], fields[2]
		}
	}
	return "", ""
}

// model is an entry of model_list. Its preset is "" if Reef can't reach it.
type model struct {
	entry           *source.Node
	name, id        string
	preset, address string
	keys            []any
	// isDefault says that it is the main agent's, and routed that it needs a route.
	isDefault, routed bool
}

func (r *reader) newModel(entry *source.Node, name, service, id string) *model {
	if prefix, rest, found := strings.Cut(id, "/"); found && (service == "" || prefix == service && entry.At("model") == nil) {
		if preset, _ := protocol(prefix); preset != "" {
			service, id = prefix, rest
		}
	}
	m := &model{entry: entry, name: name, id: id, keys: r.secrets(entry), address: strings.TrimRight(entry.At("api_base").Text(), "/")}
	preset, usual := protocol(cmp.Or(service, "openai"))
	switch m.preset = strings.TrimPrefix(preset, "-"); {
	case strings.HasSuffix(preset, "custom"):
		m.address = cmp.Or(m.address, usual)
	case m.address == "" || m.address == usual || preset == "bedrock":
		m.address = ""
	case service == "anthropic-messages":
		m.preset, m.address = "anthropic-custom", strings.TrimSuffix(m.address, "/v1")
	case preset != "gemini" && usual != "-": // At any other address, PicoClaw speaks OpenAI's protocol.
		m.preset = "custom"
	}
	return m
}

func (r *reader) readModels() {
	for _, entry := range r.config.At("model_list").Items() {
		m := r.newModel(entry, entry.At("model_name").Text(), entry.At("provider").Text(), entry.At("model").Text())
		if same := r.model(m.name); same == nil {
			r.models = append(r.models, m)
		} else if same.preset == m.preset && same.address == m.address {
			same.keys = append(same.keys, m.keys...)
		} else {
			r.Leave("a further entry of the model "+m.name, "Reef doesn't spread calls over services")
		}
		entry.At("enabled").Skip()
	}
	// Version 0 has a table for each provider, and names the model apart.
	chosen, id := r.defaults.At("provider").Text(), r.defaultModel()
	for service, entry := range r.config.At("providers").Fields() {
		switch {
		case len(r.secrets(entry)) == 0 && entry.At("api_base").Text() == "":
			entry.Skip()
		case r.model(id) == nil && (chosen == "" || strings.EqualFold(chosen, service)):
			r.models = append(r.models, r.newModel(entry, id, service, id))
		default:
			r.models = append(r.models, r.newModel(entry, service, service, ""))
		}
	}
}

func (r *reader) defaultModel() string {
	return cmp.Or(r.defaults.At("model_name").Text(), r.defaults.At("model").Text())
}

func (r *reader) model(name string) *model {
	if i := slices.IndexFunc(r.models, func(m *model) bool { return m.name == name }); i >= 0 {
		return r.models[i]
	}
	return nil
}

// usable finds a model that is in use, and otherwise says why it is left out.
func (r *reader) usable(name string) *model {
	switch m := r.model(name); {
	case name == "":
	case m == nil:
		r.Leave("model "+name, "model_list has no such entry")
	case m.preset == "":
		r.Leave("model "+name, "Reef has no such provider; choose one with `host onboard`")
	default:
		return m
	}
	return nil
}

// choose sets an agent's model, and those that stand in for it.
func (r *reader) choose(agent *plan.Agent, name string, fallbacks []string) {
	hints := []string{}
	if m := r.usable(name); m != nil {
		if agent == r.Agents[0] {
			m.setDefault(agent)
		} else if !m.isDefault {
			agent.Set(r.route(m), "default_provider")
			agent.Set(m.id, "default_model")
		}
		fallbacks = slices.Concat(fallbacks, m.entry.At("fallbacks").Texts())
	}
	for _, name := range fallbacks {
		if m := r.usable(name); m != nil {
			hints = append(hints, "hint:"+strings.TrimPrefix(r.route(m), routePrefix))
		}
	}
	source.SetOwn(r.Plan, agent, hints, "reliability", "fallback_providers")
}

func (m *model) setDefault(agent *plan.Agent) {
	m.isDefault = true
	agent.Set(m.id, "default_model")
	if strings.HasSuffix(m.preset, "custom") {
		agent.Set(m.preset+":"+m.address, "default_provider")
	} else {
		agent.Set(m.preset, "default_provider")
		agent.Set(m.address, "api_url")
	}
	if len(m.keys) > 0 {
		agent.Set(m.keys[0], "api_key")
		agent.Set(m.keys[1:], "reliability", "api_keys")
	}
	for header, value := range m.entry.At("custom_headers").Fields() {
		agent.Set(value.Text(), "extra_headers", header)
	}
	if seconds := m.entry.At("request_timeout").Int(); seconds > 0 {
		agent.Set(seconds, "provider_timeout_secs")
	}
}

// routePrefix keeps a model's name from being taken for a preset's.
const routePrefix = "picoclaw-"

// route has a model become a route, and gives the id of its provider.
func (r *reader) route(m *model) string {
	m.routed = true
	return routePrefix + source.ProviderID(m.name)
}

// setRoutes gives each further model that is in use, or has a key, a provider and a route. A new home lists many that have neither.
func (r *reader) setRoutes() {
	var routes []object
	for _, m := range r.models {
		if !m.routed && (len(m.keys) == 0 || m.isDefault) || r.usable(m.name) == nil {
			if !m.isDefault {
				m.entry.Skip()
			}
			continue
		}
		id := r.route(m)
		source.Provider{ID: id, Preset: m.preset, URL: m.address}.Set(r.Agents[0])
		if len(m.keys) > 0 {
			r.Agents[0].Set(m.keys[0], "model_providers", id, "api_key")
		}
		if m.id != "" {
			routes = append(routes, object{"hint": strings.TrimPrefix(id, routePrefix), "provider": id, "model": m.id})
		}
	}
	source.SetOwn(r.Plan, r.Agents[0], routes, "model_routes")
}
