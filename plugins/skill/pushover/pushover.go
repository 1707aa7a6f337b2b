// Package pushover is the skill that sends a notification to the owner's devices through Pushover.
package pushover

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	timeoutSecs = 15
	maxMessage  = 1024
	// emergency is the priority that is repeated until someone confirms it.
	emergency = 2
)

type settings struct {
	Token   string `json:"token,omitempty" secret:"true" jsonschema:"The application's API token. Without it or user_key, the tool is off."`
	UserKey string `json:"user_key,omitempty" secret:"true" jsonschema:"The key of the user or group to notify."`
	APIURL  string `json:"api_url,omitempty" default:"https://api.pushover.net/1" jsonschema:"Replaces the service's address."`
}

type skill struct {
	settings
	api web.API
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{}
	return sdk.Plugin{
		Name:        "pushover",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Sends notifications through Pushover",
		Permissions: manifest.Permissions{Network: true, Host: []string{"ClearUrl"}},
		Config:      &s.settings, ConfigTable: "pushover", ConfigNeeds: []string{"token", "user_key"},
		ConfigEnv: map[string][]string{
			"token":    {"REEF_PUSHOVER_TOKEN", "PUSHOVER_TOKEN"},
			"user_key": {"REEF_PUSHOVER_USER_KEY", "PUSHOVER_USER_KEY"},
		},
		Start: s.start,
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "pushover",
			Description: "Send a push notification to the owner's phone.",
			Effect:      manifest.Sends,
		}, s.notify)},
	}
}

func (s *skill) start(context.Context, sdk.Env) error {
	base, err := chatapi.BaseURL("pushover.api_url", s.APIURL)
	s.Token, s.UserKey = strings.TrimSpace(s.Token), strings.TrimSpace(s.UserKey)
	s.api = web.NewAPI("Pushover", base, s.Token, timeoutSecs, "errors.0")
	return err
}

type arguments struct {
	Message  string `json:"message"`
	Title    string `json:"title,omitempty"`
	Priority int    `json:"priority,omitempty" min:"-2" max:"2" jsonschema:"-2 is silent, 1 passes quiet hours, 2 repeats until confirmed"`
	Sound    string `json:"sound,omitempty"`
}

func (s *skill) notify(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	if length := utf8.RuneCountInString(args.Message); length == 0 || length > maxMessage {
		return "", fmt.Errorf("the message has %d characters, and must have 1 to %d", length, maxMessage)
	}
	if err := s.api.Clear(ctx, call.Host); err != nil {
		return "", err
	}
	answer, err := s.api.JSON(ctx, chatapi.Request{URL: "/messages.json", Body: s.form(args)})
	if err != nil {
		return "", err
	}
	if answer.Get("status").Int() != 1 {
		return "", s.api.Misfit()
	}
	return "Sent.", nil
}

func (s *skill) form(args arguments) url.Values {
	form := url.Values{"token": {s.Token}, "user": {s.UserKey}, "message": {args.Message}, "priority": {strconv.Itoa(args.Priority)}}
	for name, value := range map[string]string{"title": args.Title, "sound": args.Sound} {
		if value != "" {
			form.Set(name, value)
		}
	}
	if args.Priority == emergency { // Pushover refuses it without these, which are seconds.
		form.Set("retry", "60")
		form.Set("expire", "3600")
	}
	return form
}
