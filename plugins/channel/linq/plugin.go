// Package linq is the channel for Linq's Partner API, which carries iMessage, RCS and SMS.
package linq

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/channel/internal/phone"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const route = "/linq"

type settings struct {
	APIToken      string  `json:"api_token,omitempty" secret:"true" ask:"true" jsonschema:"From Linq's dashboard"`
	FromPhone     string  `json:"from_phone,omitempty" ask:"true" jsonschema:"Your Linq number, with its country code"`
	SigningSecret string  `json:"signing_secret,omitempty" secret:"true" ask:"true" jsonschema:"Shown when you subscribe the gateway's /linq to webhooks"`
	APIURL        string  `json:"api_url,omitempty" default:"https://api.linqapp.com/api/partner/v3" jsonschema:"Replaces the service's address."`
	PollSec       float64 `json:"poll_sec,omitempty" default:"600" min:"0.01" max:"86400" jsonschema:"How often to look for messages that no webhook brought"`
	chatapi.Unsigned
	chatapi.Proxy
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	l := &line{}
	return sdk.Plugin{
		Name:        "linq",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "iMessage, RCS and SMS through Linq",
		Permissions: manifest.Permissions{Network: true},
		Config:      &l.settings,
		ConfigEnv:   map[string][]string{"signing_secret": {"REEF_LINQ_SIGNING_SECRET", "ZEROCLAW_LINQ_SIGNING_SECRET"}},
		Start:       l.start,
		Channel:     l,
		Terms: manifest.ChannelTerms{
			MaxLength: 10_000, Markup: manifest.HTML, Files: true, Typing: true, Idempotent: true,
			ChatPerMinute: 30, GroupPerMinute: 30, IDs: manifest.Addresses, IDPattern: phone.IDPattern, AllowKey: "allowed_senders",
		},
		Web:    &l.hook,
		Routes: []manifest.Route{{Path: route, Open: true, MaxBodyKB: 1024}},
	}
}

// line is one of an account's phone numbers.
type line struct {
	settings
	service chatapi.Service
	hook    chatapi.Webhook
	// typing holds, by chat, when the sign of typing that it shows was asked for.
	typing sync.Map
}

func (l *line) start(_ context.Context, env sdk.Env) (err error) {
	if err := chatapi.Need("api_token", &l.APIToken, "copy it from Linq's dashboard"); err != nil {
		return err
	}
	if err := phone.Need("from_phone", &l.FromPhone); err != nil {
		return err
	}
	if l.APIURL, err = chatapi.BaseURL("api_url", l.APIURL); err != nil {
		return err
	}
	l.hook = chatapi.Webhook{
		Unsigned: l.Unsigned, SecretKey: "signing_secret", Secret: strings.TrimSpace(l.SigningSecret),
		Verify: l.verify, Parse: l.parse, Log: env.Log,
	}
	l.service, err = l.Service("Linq", l.APIToken)
	return err
}

// call is a GET if there is no body.
func (l *line) call(ctx context.Context, path string, body, result any) error {
	api := l.service
	api.Judge = judge
	return api.Call(ctx, chatapi.Request{URL: l.APIURL + path, Header: chatapi.Bearer(l.APIToken), Body: body}, result)
}

func judge(s chatapi.Service, reply chatapi.Reply) error {
	if reply.Status < http.StatusBadRequest {
		return nil
	}
	var body struct{ Error struct{ Message string } }
	_ = json.Unmarshal(reply.Body, &body) // A proxy's page has no detail.
	if reply.Status == http.StatusUnauthorized {
		return s.Fail(chatapi.Auth, "refused api_token", body.Error.Message)
	}
	return s.Fail(chatapi.KindOf(reply.Status), "answered "+http.StatusText(reply.Status), body.Error.Message)
}

func (l *line) Check(ctx context.Context) (*reefv1.Account, error) {
	type number struct {
		Number string `json:"phone_number"`
	}
	var owned struct {
		Numbers []number `json:"phone_numbers"`
	}
	if err := l.call(ctx, "/phone_numbers", nil, &owned); err != nil {
		return nil, err
	}
	account := &reefv1.Account{Name: l.FromPhone, Webhook: route}
	if !slices.Contains(owned.Numbers, number{l.FromPhone}) {
		account.Warnings = append(account.Warnings, "from_phone isn't among this account's numbers: copy one from Linq's dashboard")
	}
	var hooks struct{ Subscriptions []subscription }
	if l.call(ctx, "/webhook-subscriptions", nil, &hooks) == nil {
		for _, kind := range []string{received, failed} {
			if !slices.ContainsFunc(hooks.Subscriptions, func(s subscription) bool { return s.tells(kind, l.FromPhone) }) {
				account.Warnings = append(account.Warnings, "no active webhook has "+kind+" for this number: subscribe the gateway to it")
			}
		}
	}
	return account, l.hook.Ready()
}

type subscription struct {
	Active  bool     `json:"is_active"`
	Events  []string `json:"subscribed_events"`
	Numbers []string `json:"phone_numbers"`
}

func (s subscription) tells(kind, number string) bool {
	return s.Active && slices.Contains(s.Events, kind) && (len(s.Numbers) == 0 || slices.Contains(s.Numbers, number))
}
