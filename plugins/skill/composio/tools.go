package composio

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/sdk/chatapi"
)

const maxTools = 200

func (s *skill) listTools(ctx context.Context, args arguments) (string, error) {
	if args.ToolSlug != "" {
		tool, err := s.tool(ctx, args.ToolSlug)
		return fmt.Sprintf("%s: %s\nparams: %s", tool.Get("slug"), tool.Get("description"), tool.Get("input_parameters|@ugly").Raw), err
	}
	tools, more, err := s.items(ctx, "/tools", url.Values{"toolkit_slug": {args.App}, "query": {args.Query}, "toolkit_versions": {"latest"}}, maxTools)
	if len(tools) == 0 {
		return "No tools were found; check the app's name.", err
	}
	var text strings.Builder
	for _, tool := range tools {
		fmt.Fprintf(&text, "%s: %s\n", tool.Get("slug"), web.Brief(tool.Get("description").Str, 120))
	}
	if more {
		text.WriteString("There are more; narrow the list with app or query. ")
	}
	return text.String() + "For a tool's params, list with its tool_slug.", nil
}

// tool takes a slug also in the older spelling, gmail-send-email.
func (s *skill) tool(ctx context.Context, slug string) (gjson.Result, error) {
	slug = strings.ReplaceAll(strings.ToUpper(slug), "-", "_")
	if slug == "" || strings.Trim(slug, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return gjson.Result{}, errors.New("give a tool_slug such as GMAIL_SEND_EMAIL; list shows them")
	}
	tool, err := s.ask(ctx, "/tools/"+slug, url.Values{"version": {"latest"}}, nil)
	if err == nil && (tool.Get("slug").Str == "" || tool.Get("toolkit.slug").Str == "") {
		err = s.api.Misfit()
	}
	return tool, err
}

func (s *skill) execute(ctx context.Context, user string, args arguments) (string, error) {
	request := chatapi.Object{"user_id": user, "version": "latest"}
	switch {
	case args.Text != "" && len(args.Params) > 0:
		return "", errors.New("give params or text, not both")
	case args.Text != "":
		request["text"] = args.Text
	case args.Params != nil:
		request["arguments"] = args.Params
	default:
		request["arguments"] = chatapi.Object{}
	}
	tool, err := s.tool(ctx, args.ToolSlug)
	if err != nil {
		return "", err
	}
	if !tool.Get("no_auth").Bool() {
		if request["connected_account_id"], err = s.chooseAccount(ctx, user, tool.Get("toolkit.slug").Str, strings.TrimSpace(args.AccountID)); err != nil {
			return "", err
		}
	}
	result, err := s.ask(ctx, "/tools/execute/"+url.PathEscape(tool.Get("slug").Str), nil, request)
	switch {
	case chatapi.Is(err, chatapi.Interrupted):
		return "", fmt.Errorf("%w; whether the tool took effect is unknown", err)
	case err != nil:
		return "", err
	case !result.Get("successful").Bool():
		return "", fmt.Errorf("%s failed: %s", tool.Get("slug"), web.Brief(result.Get("error").String(), 2000))
	}
	return result.Get("data|@ugly").Raw, nil
}
