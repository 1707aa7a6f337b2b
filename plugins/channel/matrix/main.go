//go:build goolm

// Command reef-matrix is the channel for Matrix, encrypted rooms included.
// It needs the build tag goolm, without which mautrix encrypts through a C library.
package main

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"maunium.net/go/mautrix"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// maxLength lets the text fit an event's 65,536 bytes twice, as HTML and plain, and in base64 once it is encrypted.
const maxLength = 16000

const getToken = "sign the bot in afresh, as docs/channels/matrix.md shows" //nolint:gosec // It is advice.

func main() { sdk.Main(plugin()) }

type settings struct {
	Homeserver  string `json:"homeserver,omitempty" ask:"true" jsonschema:"The bot's server, like https://matrix.org"`
	AccessToken string `json:"access_token,omitempty" secret:"true" ask:"true" jsonschema:"From a login of its own, not Element's: see docs/channels/matrix.md"`
	RoomID      string `json:"room_id,omitempty" jsonschema:"The only group to listen in: an id or an alias"`
	UserID      string `json:"user_id,omitempty" jsonschema:"Learned from the token. The doctor warns if they disagree."`
	DeviceID    string `json:"device_id,omitempty" jsonschema:"Learned from the token. The doctor warns if they disagree."`
	chatapi.Proxy
}

type bot struct {
	settings settings
	dataDir  string
	log      hclog.Logger
	service  chatapi.Service
	// api knows the bot's user and device once signIn has succeeded. media has the patience for files.
	api, media *mautrix.Client

	signingIn sync.Mutex
	db        *database
	published atomic.Bool

	// opening keeps two messages to one person from starting two chats.
	opening sync.Mutex
}

func plugin() sdk.Plugin {
	b := &bot{}
	return sdk.Plugin{
		Name:        "matrix",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats, rooms and threads on Matrix, also encrypted",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		// Each homeserver has rates of its own, and says how long to wait.
		Terms: manifest.ChannelTerms{
			MaxLength: maxLength, CountsBytes: true, Markup: manifest.HTML, Edits: true, Files: true, Typing: true, Idempotent: true,
			CommandMark: "!", IDPattern: `@[^:]+:[^\s/]+`,
		},
	}
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	if err := s.tidy(); err != nil {
		return err
	}
	if b.service, err = s.Service("Matrix", s.AccessToken); err != nil {
		return err
	}
	b.dataDir, b.log = env.DataDir, env.Log
	if b.api, err = b.newClient(callTimeout, stayHome); err != nil {
		return err
	}
	b.media, err = b.newClient(fileTimeout, followDownload)
	return err
}

func (s *settings) tidy() (err error) {
	if err := chatapi.Need("homeserver", &s.Homeserver, "give the address of the bot's server, like https://matrix.org"); err != nil {
		return err
	}
	if !strings.Contains(s.Homeserver, "://") {
		s.Homeserver = "https://" + s.Homeserver
	}
	if s.Homeserver, err = chatapi.BaseURL("homeserver", s.Homeserver); err != nil {
		return err
	}
	s.RoomID, s.UserID, s.DeviceID = strings.TrimSpace(s.RoomID), strings.TrimSpace(s.UserID), strings.TrimSpace(s.DeviceID)
	if s.RoomID != "" && !namesRoom(s.RoomID) {
		return errors.New("room_id isn't a room's id or alias: write it like !abc:example.org or #room:example.org")
	}
	return chatapi.Need("access_token", &s.AccessToken, getToken)
}
