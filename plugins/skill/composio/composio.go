// Package composio is the skill that acts in the apps which a person has connected through Composio.
package composio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const timeoutSecs = 60

type settings struct {
	Enabled  bool   `json:"enabled,omitempty" default:"false" jsonschema:"Offer the composio tool. Also spelt enable."`
	APIKey   string `json:"api_key,omitempty" secret:"true" jsonschema:"Without one the tool is off."`
	EntityID string `json:"entity_id,omitempty" default:"default" jsonschema:"The owner's user id at Composio."`
	APIURL   string `json:"api_url,omitempty" default:"https://backend.composio.dev/api/v3.1" jsonschema:"Replaces the service's address."`
}

type skill struct {
	settings
	api   web.API
	pager web.Pager
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{pager: web.Pager{How: `action "more" and `}}
	return sdk.Plugin{
		Name:        "composio",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Acts in apps that are connected through Composio",
		Permissions: manifest.Permissions{Network: true, Host: []string{"ClearUrl"}},
		Config:      &s.settings, ConfigTable: "composio", ConfigNeeds: []string{"enabled", "api_key"},
		ConfigEnv: map[string][]string{"api_key": {"REEF_COMPOSIO_API_KEY", "COMPOSIO_API_KEY"}},
		Start:     s.start,
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "composio",
			Description: "Use apps such as Gmail, Calendar, Notion, GitHub or Slack: list an app's tools, connect an account, execute a tool.",
			Effect:      manifest.Sends, Outside: true,
			ReadsWhen: map[string][]string{"action": {"list", "list_accounts", "connected_accounts", "more"}},
		}, s.run)},
	}
}

func (s *skill) start(context.Context, sdk.Env) error {
	base, err := chatapi.BaseURL("composio.api_url", s.APIURL)
	if !strings.Contains(base, "/api/v") { // Composio's own libraries take the bare host.
		base += "/api/v3.1"
	}
	s.APIKey = strings.TrimSpace(s.APIKey)
	s.api = web.NewAPI("Composio", base, s.APIKey, timeoutSecs, "error.message", "error.suggested_fix")
	return err
}

type arguments struct {
	Action       string                     `json:"action" enum:"list,list_accounts,connected_accounts,connect,execute,more"`
	App          string                     `json:"app,omitempty" jsonschema:"Such as gmail"`
	Query        string                     `json:"query,omitempty" jsonschema:"Narrows list"`
	ToolSlug     string                     `json:"tool_slug,omitempty" jsonschema:"With list, shows its params"`
	ActionName   string                     `json:"action_name,omitempty" jsonschema:"Same as tool_slug"`
	Params       map[string]json.RawMessage `json:"params,omitempty"`
	Text         string                     `json:"text,omitempty" jsonschema:"The task in words, instead of params"`
	EntityID     string                     `json:"entity_id,omitempty"`
	AuthConfigID string                     `json:"auth_config_id,omitempty"`
	AccountID    string                     `json:"connected_account_id,omitempty"`
	Cursor       string                     `json:"cursor,omitempty"`
}

func (s *skill) run(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	if args.Action == "more" || args.Cursor != "" { // A cursor never repeats an action.
		return s.pager.Next(call, args.Cursor)
	}
	user, err := s.userOf(call, strings.TrimSpace(args.EntityID))
	if err != nil {
		return "", err
	}
	if err := s.api.Clear(ctx, call.Host); err != nil {
		return "", err
	}
	args.App, args.ToolSlug = strings.ToLower(strings.TrimSpace(args.App)), strings.TrimSpace(cmp.Or(args.ToolSlug, args.ActionName))
	var text string
	switch args.Action {
	case "list":
		text, err = s.listTools(ctx, args)
	case "list_accounts", "connected_accounts":
		text, err = s.listAccounts(ctx, user, args.App)
	case "connect":
		text, err = s.connect(ctx, user, args)
	case "execute":
		text, err = s.execute(ctx, user, args)
	default:
		err = fmt.Errorf("%q is not an action", args.Action)
	}
	return s.pager.First(call, text), err
}

// userOf is whose accounts a call reaches. The key reaches everyone's, so only the owner may choose.
func (s *skill) userOf(call *sdk.Call, asked string) (string, error) {
	if call.Owner {
		return cmp.Or(asked, strings.TrimSpace(s.EntityID), "default"), nil
	}
	if own := "reef-" + call.Caller; asked == "" || asked == own {
		return own, nil
	}
	return "", errors.New("only the owner may choose an entity_id; leave it out to use this person's own accounts")
}

// ask sends a POST if there is a body.
func (s *skill) ask(ctx context.Context, path string, query url.Values, body any) (gjson.Result, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return s.api.JSON(ctx, chatapi.Request{URL: path, Header: http.Header{"X-Api-Key": {s.APIKey}}, Body: body})
}

// items follows a listing's pages until it has at least limit items, and says whether more are left.
func (s *skill) items(ctx context.Context, path string, query url.Values, limit int) (items []gjson.Result, more bool, err error) {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	query.Set("limit", strconv.Itoa(min(limit, 200)))
	for {
		page, err := s.ask(ctx, path, query, nil)
		if err != nil {
			return nil, false, err
		}
		found, next := page.Get("items"), page.Get("next_cursor").Str
		if !found.IsArray() {
			return nil, false, s.api.Misfit()
		}
		before := len(items)
		if items = append(items, found.Array()...); next == "" || len(items) == before || len(items) >= limit {
			return items, next != "", nil
		}
		query.Set("cursor", next)
	}
}
