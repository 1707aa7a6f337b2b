// Package websearch is the skill that searches the web.
package websearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	Enabled      bool   `json:"enabled,omitempty" default:"false" jsonschema:"Offer the web_search tool."`
	Provider     string `json:"provider,omitempty" default:"duckduckgo" jsonschema:"duckduckgo, brave, tavily or searxng."`
	APIURL       string `json:"api_url,omitempty" jsonschema:"Replaces the service's address."`
	BraveAPIKey  string `json:"brave_api_key,omitempty" secret:"true" jsonschema:"The key for brave."`
	TavilyAPIKey string `json:"tavily_api_key,omitempty" secret:"true" jsonschema:"The key for tavily."`
	MaxResults   int    `json:"max_results,omitempty" default:"5" min:"1" max:"10" jsonschema:"Results of one search."`
	TimeoutSecs  int    `json:"timeout_secs,omitempty" default:"15" min:"1" max:"86400" jsonschema:"How long a search may take."`
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{}
	return sdk.Plugin{
		Name:        "web_search",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Searches the web",
		Permissions: manifest.Permissions{Network: true, Host: []string{"ClearUrl"}},
		Config:      &s.settings, ConfigTable: "web_search", ConfigNeeds: []string{"enabled"},
		ConfigEnv: map[string][]string{
			"brave_api_key":  {"REEF_BRAVE_API_KEY", "ZEROCLAW_BRAVE_API_KEY", "BRAVE_API_KEY"},
			"tavily_api_key": {"REEF_TAVILY_API_KEY", "TAVILY_API_KEY"},
		},
		Start: s.start,
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "web_search",
			Description: "Search the web (internet) for pages and current information.",
			Effect:      manifest.Reads, Outside: true,
		}, s.search)},
	}
}

type skill struct {
	settings
	provider provider
	api      web.API
	// unready is what the owner has yet to set. The model is told, so that it can say so.
	unready error
}

func (s *skill) start(context.Context, sdk.Env) error {
	s.unready = s.prepare()
	return nil
}

func (s *skill) prepare() (err error) {
	if s.provider, err = s.choose(); err != nil {
		return err
	}
	base, err := chatapi.BaseURL("web_search.api_url", cmp.Or(s.APIURL, s.provider.base))
	if u, _ := url.Parse(base); u.Path != "" { // People paste the whole endpoint too.
		base = strings.TrimSuffix(base, strings.TrimSuffix(s.provider.path, "/"))
	}
	s.api = web.NewAPI(s.provider.name, base, s.provider.key, s.TimeoutSecs, "error.detail", "detail.error", "error")
	return err
}

func (s *skill) choose() (provider, error) {
	need := func(value, command string) error {
		if value == "" {
			return fmt.Errorf("searching with %s needs a setting; the owner can run `host %s`", s.Provider, command)
		}
		return nil
	}
	switch strings.ToLower(strings.TrimSpace(s.Provider)) {
	case "duckduckgo", "ddg":
		return provider{"DuckDuckGo", "https://html.duckduckgo.com", "/html/", "", duckDuckGo}, nil
	case "brave":
		key := strings.TrimSpace(s.BraveAPIKey)
		return provider{"Brave", "https://api.search.brave.com", "/res/v1/web/search", key, brave}, need(key, "secrets set web_search.brave_api_key")
	case "tavily":
		key := strings.TrimSpace(s.TavilyAPIKey)
		return provider{"Tavily", "https://api.tavily.com", "/search", key, tavily}, need(key, "secrets set web_search.tavily_api_key")
	case "searxng":
		return provider{"SearXNG", "", "/search", "", searXNG}, need(s.APIURL, "config set web_search.api_url URL")
	}
	return provider{}, fmt.Errorf("web_search.provider is %q; the owner can set it to duckduckgo, brave, tavily or searxng", s.Provider)
}

type arguments struct {
	Query string `json:"query"`
}

type hit struct{ title, url, snippet string }

func (s *skill) search(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	query := strings.Join(strings.Fields(args.Query), " ")
	if query == "" {
		return "", errors.New("the query is empty")
	}
	if s.unready != nil {
		return "", s.unready
	}
	if err := s.api.Clear(ctx, call.Host); err != nil {
		return "", err
	}
	hits, err := s.provider.search(ctx, s, query)
	if err != nil {
		return "", err
	}
	return list(hits, s.MaxResults, call.MaxOutput), nil
}

// list gives the best hits that fit.
func list(hits []hit, count, room int) string {
	const maxTitle, maxSnippet = 200, 800
	var text string
	shown := map[string]bool{}
	for _, h := range hits {
		if h.url == "" || shown[h.url] || len(shown) == count {
			continue
		}
		shown[h.url] = true
		entry := fmt.Sprintf("%d. %s\n%s\n%s", len(shown), web.Brief(h.title, maxTitle), web.Brief(h.url, room), web.Brief(h.snippet, min(maxSnippet, room/count/2)))
		if text != "" && len(text)+len(entry) > room {
			break
		}
		text += strings.TrimSpace(entry) + "\n\n"
	}
	return cmp.Or(strings.TrimSpace(text), "No results.")
}
