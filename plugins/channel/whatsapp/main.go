// Command whatsapp is the channel for WhatsApp: through Meta's Cloud API, or as a linked device like WhatsApp Web.
package main

import (
	"context"
	"net/http"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const sessionFolder = "{session_path}"

const route = "/whatsapp"

type settings struct {
	PhoneNumberID string `json:"phone_number_id,omitempty" ask:"true" jsonschema:"Cloud API: from WhatsApp > API Setup in your Meta app. Leave it empty to link a phone"`
	AccessToken   string `json:"access_token,omitempty" secret:"true" ask:"true" jsonschema:"Cloud API: a system user's token"`
	AppSecret     string `json:"app_secret,omitempty" secret:"true" ask:"true" jsonschema:"Cloud API: from App settings > Basic"`
	VerifyToken   string `json:"verify_token,omitempty" secret:"true" ask:"true" jsonschema:"Cloud API: any text, which you also give Meta for the webhook"`
	PairPhone     string `json:"pair_phone,omitempty" ask:"true" jsonschema:"Web: the phone's number, to link by a code in place of a QR code"`
	PairCode      string `json:"pair_code,omitempty" jsonschema:"Has no effect: the code is always generated"`
	SessionPath   string `json:"session_path,omitempty" jsonschema:"Web: the session's file, if not in the plugin's own folder"`
	APIURL        string `json:"api_url,omitempty" jsonschema:"Replaces the Graph API's address or, for Web, names a relay."`
	chatapi.Unsigned
	chatapi.Proxy
}

// mode is one of the two ways to reach WhatsApp.
type mode interface {
	sdk.Channel
	sdk.Checker
	sdk.Fetcher
	sdk.Linker
	sdk.Typist
	http.Handler
}

type channel struct {
	mode
	settings settings
}

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	c := &channel{}
	return sdk.Plugin{
		Name:        "whatsapp",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "WhatsApp, through the Cloud API or as a linked device",
		Permissions: manifest.Permissions{
			Network: true, Data: true,
			Folders: []manifest.Folder{{Path: sessionFolder, Access: manifest.Write, OfFile: true}},
		},
		Config:    &c.settings,
		ConfigEnv: map[string][]string{"app_secret": {"REEF_WHATSAPP_APP_SECRET", "ZEROCLAW_WHATSAPP_APP_SECRET"}},
		Start:     c.start,
		Channel:   c,
		Terms: manifest.ChannelTerms{
			MaxLength: 4000, Markup: manifest.HTML, Edits: true, Files: true, Typing: true, Links: true, MentionOnly: true,
			ChatPerMinute: 120, GroupPerMinute: 30, IDs: manifest.Addresses, IDPattern: `\+\d+|\d+@lid`, AllowKey: "allowed_numbers",
		},
		Modes: []manifest.ChannelMode{{When: "phone_number_id", ChannelTerms: manifest.ChannelTerms{
			MaxLength: 4000, Markup: manifest.HTML, Buttons: true, Files: true, Typing: true,
			PerSecond: 80, ChatPerMinute: 10, ChatBurst: 45, IDs: manifest.Addresses, IDPattern: `\+\d+|[a-z]{2}\..+`,
		}}},
		Web:    c,
		Routes: []manifest.Route{{Path: route, Open: true, MaxBodyKB: 3 << 10}},
	}
}

func (c *channel) start(_ context.Context, env sdk.Env) (err error) {
	s := c.settings
	for _, pasted := range []*string{&s.PhoneNumberID, &s.AppSecret, &s.VerifyToken, &s.PairPhone, &s.APIURL} {
		*pasted = strings.TrimSpace(*pasted)
	}
	if s.APIURL != "" {
		if s.APIURL, err = chatapi.BaseURL("api_url", s.APIURL); err != nil {
			return err
		}
	}
	if s.PhoneNumberID != "" {
		c.mode, err = newCloud(s, env.Log)
	} else {
		c.mode, err = newWeb(s, env)
	}
	return err
}
