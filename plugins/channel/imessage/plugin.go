// Package imessage is the channel for the Messages app of a Mac. It reads the app's database, and sends with imsg.
package imessage

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reef/reef/plugins/channel/internal/phone"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	folderKey = "{db_path}"
	// askTime bounds the doctor's wait while macOS asks its user for a permission.
	askTime = 5 * time.Second
)

type settings struct {
	DBPath  string  `json:"db_path,omitempty" default:"~/Library/Messages/chat.db" jsonschema:"The database of Messages, which is only read."`
	PollSec float64 `json:"poll_sec,omitempty" default:"1" min:"0.01" max:"3600" jsonschema:"How often to look for messages."`
	Command string  `json:"command,omitempty" default:"imsg" jsonschema:"The imsg program, which sends"`
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	a := &app{}
	return sdk.Plugin{
		Name:        "imessage",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "The Messages app of a Mac",
		Permissions: manifest.Permissions{
			Folders: []manifest.Folder{{Path: folderKey, Access: manifest.Read, OfFile: true}},
			Host:    []string{"Attach"},
		},
		Config:  &a.settings,
		Start:   a.start,
		Channel: a,
		Terms: manifest.ChannelTerms{
			MaxLength: 10_000, Markup: manifest.Plain, Files: true, MentionOnly: true,
			IDs: manifest.Addresses, IDPattern: phone.IDPattern, AllowKey: "allowed_contacts",
		},
	}
}

type app struct {
	settings
	env sdk.Env
	// folder holds the database and the attachments.
	folder *os.Root
	db     *sql.DB
}

func (a *app) start(_ context.Context, env sdk.Env) error {
	folder, err := env.Folder(folderKey)
	if err != nil {
		return err
	}
	if a.folder, err = folder.OpenDir(); err != nil {
		return unreadable(err)
	}
	a.env, a.Command = env, strings.TrimSpace(a.Command)
	a.DBPath = filepath.Join(a.folder.Name(), filepath.Base(a.DBPath))
	a.db, err = open(a.DBPath)
	return err
}

// pause lasts until the next poll.
func (a *app) pause(ctx context.Context) error {
	return pause.For(ctx, time.Duration(a.PollSec*float64(time.Second)))
}

func (a *app) Check(ctx context.Context) (*reefv1.Account, error) {
	end, err := a.end(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := a.unread(ctx, end); err != nil { // The schema may have changed.
		return nil, err
	}
	if err := a.run(ctx, nil, a.Command, "--version"); err != nil {
		return nil, err
	}
	account := &reefv1.Account{Name: a.ownAddress(ctx)}
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	if err := a.run(ctx, nil, "osascript", "-e", `tell application "Messages" to count chats`); chatapi.Is(err, chatapi.Auth) {
		account.Warnings = append(account.Warnings, err.Error())
	}
	return account, nil
}
