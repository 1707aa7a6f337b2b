// Package feishu is the channel for Feishu and for Lark, which are one product on two sets of servers.
package feishu

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	lru "github.com/hashicorp/golang-lru"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	AppID             string `json:"app_id,omitempty" ask:"true" jsonschema:"From the developer console, under Credentials & Basic Info"`
	AppSecret         string `json:"app_secret,omitempty" secret:"true" ask:"true" jsonschema:"From the same page"`
	ReceiveMode       string `json:"receive_mode,omitempty" enum:"websocket,webhook" default:"websocket" jsonschema:"websocket needs no public address."`
	EncryptKey        string `json:"encrypt_key,omitempty" secret:"true" jsonschema:"Decrypts webhooks, and checks their signatures."`
	VerificationToken string `json:"verification_token,omitempty" secret:"true" jsonschema:"If set, every webhook must carry it."`
	APIURL            string `json:"api_url,omitempty" jsonschema:"Replaces the service's address."`
	chatapi.Unsigned
	chatapi.Proxy
}

type larkSettings struct {
	settings
	UseFeishu bool `json:"use_feishu,omitempty" jsonschema:"Use Feishu's servers."`
}

// Plugin describes the channel for Feishu.
func Plugin() sdk.Plugin {
	b := &bot{settings: larkSettings{UseFeishu: true}}
	return b.describe("Feishu", &b.settings.settings)
}

// Lark describes the channel for Lark.
func Lark() sdk.Plugin {
	b := &bot{}
	return b.describe("Lark", &b.settings)
}

func (b *bot) describe(title string, config any) sdk.Plugin {
	name := strings.ToLower(title)
	b.route = "/" + name
	return sdk.Plugin{
		Name:        name,
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats, groups and threads on " + title,
		Permissions: manifest.Permissions{Network: true},
		Config:      config,
		Start:       b.start,
		Channel:     b,
		Terms: manifest.ChannelTerms{
			// A request may have 30 KB. The text is JSON within JSON, where one character can take seven bytes.
			MaxLength: 4000, Markup: manifest.ChatMarkdown, Edits: true, Buttons: true, Files: true, MaxFileMB: 30, Idempotent: true,
			PerSecond: 16, ChatPerMinute: 300, GroupPerMinute: 300, IDPattern: `ou_\w+`,
		},
		Web:    b,
		Routes: []manifest.Route{{Path: b.route, Open: true, MaxBodyKB: 1024}},
	}
}

const maxSent = 1000

type bot struct {
	route    string
	settings larkSettings
	service  chatapi.Service
	token    chatapi.Token
	webhook  chatapi.Webhook
	log      hclog.Logger
	identity atomic.Pointer[identity]
	trail    trail
	// sent has the ids of its latest messages, so that a reply to one addresses it even if the quote can't be read.
	sent *lru.Cache
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	const hint = "copy it from the developer console, under Credentials & Basic Info"
	if err := cmp.Or(chatapi.Need("app_id", &s.AppID, hint), chatapi.Need("app_secret", &s.AppSecret, hint)); err != nil {
		return err
	}
	s.EncryptKey, s.VerificationToken = strings.TrimSpace(s.EncryptKey), strings.TrimSpace(s.VerificationToken)
	title, address := "Lark", "https://open.larksuite.com"
	if s.UseFeishu {
		title, address = "Feishu", "https://open.feishu.cn"
	}
	if s.APIURL, err = chatapi.BaseURL("api_url", cmp.Or(s.APIURL, address)); err != nil {
		return err
	}
	s.APIURL = strings.TrimSuffix(s.APIURL, apiPath)
	b.service, err = s.Service(title, s.AppSecret, s.EncryptKey, s.VerificationToken)
	b.service.Judge, b.token.Renew, b.log = judge, b.renew, env.Log
	b.sent, _ = lru.New(maxSent) // It refuses only a size below one.
	b.webhook = chatapi.Webhook{ //nolint:gosec // The names of settings.
		Unsigned: s.Unsigned, SecretKey: "encrypt_key or verification_token", Secret: cmp.Or(s.EncryptKey, s.VerificationToken),
		Verify: b.verify, Parse: b.parse, Log: env.Log,
	}
	return err
}

func (s *settings) usesWebhook() bool { return s.ReceiveMode == "webhook" }
