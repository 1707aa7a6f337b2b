package openai

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reef/reef/proto/reefv1"
)

// These tests name real hosts, so they stop at resolve, which sends nothing.

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ preset, url, path, chat, models string }{
		{"groq", "", "", "https://api.groq.com/openai/v1/chat/completions", "https://api.groq.com/openai/v1/models"},
		{"modelscope", "", "", "https://api-inference.modelscope.cn/v1/chat/completions", ""},
		{"qwen", "", "", "https://dashscope.aliyuncs.com/compatible-mode/v1/chat/completions", ""},
		{"aliyun-codingplan", "", "", "https://coding.dashscope.aliyuncs.com/v1/chat/completions", ""},
		{"xai", "https://api.x.ai/", "", "https://api.x.ai/v1/chat/completions", ""},
		{"openai", "https://proxy.test", "", "https://proxy.test/chat/completions", ""},
		{"azure_openai", "https://mine.test/", "", "https://mine.test/openai/v1/chat/completions", ""},
		{"azure_openai", "https://mine.test/openai/deployments/d?api-version=2025-01-01", "", "https://mine.test/openai/deployments/d/chat/completions?api-version=2025-01-01", ""},
		{"custom", "http://box.test", "", "http://box.test/chat/completions", "http://box.test/models"},
		{"custom", " http://box.test/a%2Fb/v1//\n", "", "http://box.test/a%2Fb/v1/chat/completions", ""},
		{"custom", "http://box.test/v1/chat/completions/?a=1", "", "http://box.test/v1/chat/completions?a=1", "http://box.test/v1/models?a=1"},
		{"custom", "http://box.test/v1?a=1", "talk?b=2", "http://box.test/v1/talk?a=1&b=2", "http://box.test/v1/models?a=1"},
		{"lmstudio", "", "", "http://localhost:1234/v1/chat/completions", ""},
		{"lmstudio", "box.test", "", "http://box.test:1234/v1/chat/completions", "http://box.test:1234/v1/models"},
		{"lmstudio", `"box.test:99/llm"`, "", "http://box.test:99/llm/v1/chat/completions", ""},
		{"lmstudio", "0.0.0.0", "", "http://localhost:1234/v1/chat/completions", ""},
		{"lmstudio", "[::]:99", "", "http://localhost:99/v1/chat/completions", ""},
		{"lmstudio", ":99", "", "http://localhost:99/v1/chat/completions", ""},
		{"lmstudio", "::1", "", "http://[::1]:1234/v1/chat/completions", ""},
		{"lmstudio", "http://box.test/api/", "", "http://box.test/v1/chat/completions", ""},
		{"lmstudio", "box.test/v1/", "", "http://box.test:1234/v1/chat/completions", ""},
		{"llamacpp", "http://box.test:1/chat/completions", "", "http://box.test:1/chat/completions", ""},
		{"llamacpp", "http://box.test:1", "/v1/talk", "http://box.test:1/v1/talk", "http://box.test:1/v1/models"},
	} {
		to, err := resolve(presets(), &reefv1.Endpoint{Provider: c.preset, Url: c.url, Path: c.path, ApiKey: "dummy"}, "my model")
		if err != nil {
			t.Errorf("%s %q: %v", c.preset, c.url, err)
		} else if to.URL.String() != c.chat || c.models != "" && to.models.String() != c.models {
			t.Errorf("%s %q: got %s and %s", c.preset, c.url, to.URL, to.models)
		}
	}
}

func TestProtocolsAndRoutes(t *testing.T) {
	const (
		box   = "https://box.test"
		old   = "?api-version=2024-10-21"
		dated = box + "/openai/deployments/my%20model"
	)
	for _, c := range []struct{ preset, url, path, option, chat, embeddings string }{
		{"openai", "", "", "", "https://api.openai.com/v1/responses", "https://api.openai.com/v1/embeddings"},
		{"openai", "https://api.openai.com", "", "", "https://api.openai.com/v1/responses", ""},
		{"openai", "", "", "wire_api=chat_completions", "https://api.openai.com/v1/chat/completions", ""},
		{"openai", "https://api.openai.com/v1/chat/completions", "", "", "https://api.openai.com/v1/chat/completions", ""},
		{"openai", "", "/talk", "", "https://api.openai.com/v1/talk", ""},
		{"openai", box + "/v1", "", "", box + "/v1/chat/completions", box + "/v1/embeddings"},
		{"openai-responses", box + "/v1/", "", "", box + "/v1/responses", ""},
		{"custom", box + "/v1", "", "wire_api=responses", box + "/v1/responses", ""},
		{"custom", box + "/v1/responses", "", "", box + "/v1/responses", box + "/v1/embeddings"},
		{"custom", box, "/api/responses", "", box + "/api/responses", box + "/v1/embeddings"},
		{"custom", box + "/api/v3/embeddings?a=1", "", "", box + "/api/v3/chat/completions?a=1", box + "/api/v3/embeddings?a=1"},
		{"custom", box + "/embeddings", "", "", box + "/chat/completions", box + "/embeddings"},
		{azure, box, "", "", box + "/openai/v1/chat/completions", box + "/openai/v1/embeddings"},
		{azure, box + "/openai/", "", "api_version=v1", box + "/openai/v1/chat/completions", ""},
		{azure, box + "/openai/v1/", "", "api_version=2024-10-21", box + "/openai/v1/chat/completions", ""},
		{azure, box, "", "wire_api=responses", box + "/openai/v1/responses", ""},
		{azure, box, "", "api_version=2024-10-21", dated + "/chat/completions" + old, dated + "/embeddings" + old},
		{azure, box + "/openai/deployments/d", "", "", box + "/openai/deployments/d/chat/completions" + old, dated + "/embeddings" + old},
		{azure, box + "/openai/deployments/d/chat/completions" + old, "", "api_version=2020-01-01", box + "/openai/deployments/d/chat/completions" + old, ""},
		{azure, box + "/openai/responses" + old, "", "", box + "/openai/responses" + old, ""},
	} {
		name, value, _ := strings.Cut(c.option, "=")
		to, err := resolve(presets(), &reefv1.Endpoint{Provider: c.preset, Url: c.url, Path: c.path, ApiKey: "dummy", Options: map[string]string{name: value}}, "my model")
		if err != nil {
			t.Errorf("%+v: %v", c, err)
		} else if to.URL.String() != c.chat || to.responses != strings.Contains(c.chat, responsesPath) || c.embeddings != "" && to.embeddings.String() != c.embeddings {
			t.Errorf("%+v: got %s and %s, by Responses: %v", c, to.URL, to.embeddings, to.responses)
		}
	}
}

func TestAzureTakesAKeyOrAToken(t *testing.T) {
	r := newRig(t)
	r.req.Endpoint.Provider, r.req.Endpoint.ApiKey = azure, "dummy"
	for i, want := range []string{"dummy|", "|Bearer dummy"} {
		r.req.Endpoint.SignedIn = i == 1
		r.ask(fine)
		if header := r.server.Requests()[i].Header; header.Get("Api-Key")+"|"+header.Get("Authorization") != want {
			t.Errorf("got %v, want %s", header, want)
		}
	}
}

func TestEndpointsAreChecked(t *testing.T) {
	for _, c := range []struct{ preset, url, key, want string }{
		{"openai", "", "sk-ant-hidden", "the API key is one for anthropic, so it was not sent to api.openai.com:443"},
		{"deepseek", "https://api.deepseek.com/v1", "gsk_hidden", "one for groq"},
		{"openrouter", "", "sk-hidden", "one for another service"},
		{"openrouter", "", " sk-or-hidden\r\n", ""},
		{"deepseek", "", "sk-hidden", ""},
		{"openai", "https://proxy.test", "sk-ant-hidden", ""},
		{"openai", "https://proxy.test", "", ""},
		{"lmstudio", "", "sk-or-hidden", ""},
		{"openai", "", "", "no API key for OpenAI"},
		{"openai", "", "hidden\nkey", "line break"},
		{"custom", "", "", "api_url is not set"},
		{"custom", "box.test:80", "", "starts with http://"},
		{"custom", "http://me:hidden@box test", "", "starts with http://"},
		{"nobody", "", "", `no provider named "nobody"`},
	} {
		_, err := resolve(presets(), &reefv1.Endpoint{Provider: c.preset, Url: c.url, ApiKey: c.key}, "my model")
		if got := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.Contains(got, c.want) || strings.Contains(got, "hidden") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	_, err := resolve(presets(), &reefv1.Endpoint{Provider: "lmstudio", Headers: map[string]string{"X-A": "a\r\nX-B: b"}}, "my model")
	if err == nil {
		t.Error("a header with a line break was accepted")
	}
}

func TestPresetsAreUnambiguous(t *testing.T) {
	taken := map[string]string{}
	for _, preset := range presets() {
		claims := append([]string{preset.ID}, preset.Aliases...)
		if preset.Detect {
			claims = append(claims, preset.KeyEnv...)
		}
		for _, claim := range claims {
			if other, ok := taken[claim]; ok {
				t.Errorf("%s belongs to both %s and %s", claim, other, preset.ID)
			}
			taken[claim] = preset.ID
		}
	}
}

// The host detects a preset by its first variable, and names that one when a key is missing.
func TestFirstKeyVariable(t *testing.T) {
	want := map[string]string{
		"kimi-code": "KIMI_CODE_API_KEY", "doubao": "ARK_API_KEY",
		"minimax": "MINIMAX_API_KEY", "minimax-cn": "MINIMAX_API_KEY",
	}
	for _, preset := range presets() {
		if len(preset.KeyEnv) > 1 && preset.KeyEnv[0] != want[preset.ID] {
			t.Errorf("%s has %v, want %q first", preset.ID, preset.KeyEnv, want[preset.ID])
		}
	}
}

func TestDocsListThePresets(t *testing.T) {
	code := func(words ...string) string {
		if joined := strings.Join(words, "`, `"); joined != "" {
			return "`" + joined + "`"
		}
		return ""
	}
	var table strings.Builder
	for _, p := range presets() {
		address := code(p.URL)
		if p.URLEnv != "" {
			address = strings.TrimPrefix(address+" or `$"+p.URLEnv+"`", " or ")
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s | %s |\n",
			p.ID, address, code(p.KeyEnv...), code(p.Model), map[bool]string{true: "yes"}[p.Detect], code(p.Aliases...))
	}
	page, err := os.ReadFile("../../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "|---|\n"+table.String()+"\n") {
		t.Errorf("the table in docs/providers.md should be:\n%s", &table)
	}
}
