// Package email is the channel that reads a mailbox over IMAP, and answers over SMTP.
package email

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"

	"github.com/reef/reef/plugins/internal/mailkit"
)

type settings struct {
	mailkit.Servers
	Username    string `json:"username,omitempty" ask:"true" jsonschema:"The login of a mailbox that is the agent's alone"`
	Password    string `json:"password,omitempty" ask:"true" secret:"true" jsonschema:"An app password, from that account's security settings"`
	FromAddress string `json:"from_address,omitempty" ask:"true" jsonschema:"The agent's address, if it isn't the username"`
	Folder      string `json:"imap_folder,omitempty" default:"INBOX" jsonschema:"The folder to watch."`
	AuthservID  string `json:"authserv_id,omitempty" jsonschema:"The server's name in its Authentication-Results headers"`
	IdleSecs    int    `json:"idle_timeout_secs,omitempty" default:"1740" min:"1" jsonschema:"The longest time between looks at the folder."`
	PollSecs    int    `json:"poll_interval_secs,omitempty" min:"1" jsonschema:"Replaces idle_timeout_secs."`
	Subject     string `json:"default_subject,omitempty" default:"Reef Message" jsonschema:"The subject of a mail that answers none."`
	MaxReplies  int    `json:"max_replies_per_thread,omitempty" default:"50" min:"1" jsonschema:"In a day. Further replies are dropped, which ends a mail loop."`
}

type bot struct {
	settings
	account *mailkit.Account
	guard   guard
	threads *threads
	log     hclog.Logger
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	return sdk.Plugin{
		Name:        "email",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Answers mail, over IMAP and SMTP",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms: manifest.ChannelTerms{
			Markup: manifest.Markdown, Files: true, MaxFileMB: mailkit.MaxFileMB, PerSecond: 2,
			IDs: manifest.Addresses, AllowKey: "allowed_senders",
			IDPattern: `[^\s<>*@]+@[^\s<>@]+`, HandlePattern: `[^\s<>*@]+`,
		},
	}
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	if b.account, err = b.Account("channels_config.email", b.Username, b.Password, b.FromAddress); err != nil {
		return err
	}
	b.guard = guard{own: b.account.Addresses(), server: cmp.Or(canonical(b.AuthservID), knownServer(b.account.IMAP.Host))}
	b.threads, b.log = &threads{store: env.Store}, env.Log
	return nil
}

func jsonOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// digest is a short name for some values, which is safe in a header, a key and a place's name.
func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return hex.EncodeToString(sum[:digestLength/2])
}

const digestLength = 16
