// Package mail is the skill that reads and sends the owner's own mail.
package mail

import (
	"context"
	"fmt"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

const table = "mail"

type settings struct {
	mailkit.Servers
	Username    string `json:"username,omitempty" ask:"true" jsonschema:"The mailbox's login."`
	Password    string `json:"password,omitempty" ask:"true" secret:"true" jsonschema:"An app password, from the account's security settings"`
	FromAddress string `json:"from_address,omitempty" jsonschema:"Your name and address, if the username isn't enough"`
	SaveSent    bool   `json:"save_sent,omitempty" default:"true" jsonschema:"Put a copy in Sent, unless the server does."`
}

type skill struct {
	settings
	account *mailkit.Account
	pager   web.Pager
	unshown unshown
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{pager: web.Pager{How: "the same arguments and "}}
	return sdk.Plugin{
		Name:        "mail",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Reads and sends the owner's mail, over IMAP and SMTP",
		Permissions: manifest.Permissions{Network: true, Data: true, Roots: manifest.Write},
		Config:      &s.settings,
		ConfigTable: table,
		ConfigNeeds: []string{"password"},
		Start:       s.start,
		// What changes the mailbox sends: it leaves this machine, and a bundled tool that only writes would never be asked about.
		Tools: []sdk.Tool{
			sdk.NewTool(tool("mail_list", manifest.Reads, "List or search the owner's email, newest first, or list its folders."), s.list),
			sdk.NewTool(tool("mail_read", manifest.Reads, "Read an email, and list its attachments. It stays unread."), s.read),
			sdk.NewTool(tool("mail_save_attachment", manifest.Writes, "Download an email's attachment to a new file."), s.save),
			sdk.NewPreviewedTool(tool("mail_send", manifest.Sends, "Send an email as the owner, or reply to one."), s.send, s.previewLetter),
			sdk.NewPreviewedTool(tool("mail_draft", manifest.Sends, "Save an email or a reply in Drafts, unsent."), s.draft, s.previewLetter),
			sdk.NewPreviewedTool(tool("mail_update", manifest.Sends, "Mark emails read or unread, flag, archive, move or delete them."), s.update, s.previewUpdate),
		},
	}
}

// tool is Outside even if it sends, since the sender of a mail chooses where a reply goes.
func tool(name string, effect manifest.Effect, description string) sdk.ToolInfo {
	return sdk.ToolInfo{Name: name, Description: description, Effect: effect, Private: true, Outside: true, Repeatable: name == "mail_list"}
}

func (s *skill) start(context.Context, sdk.Env) (err error) {
	s.account, err = s.Account(table, s.Username, s.Password, s.FromAddress)
	return err
}

// paged gives the part of a text that a cursor names, and makes the text only if it isn't kept.
func (s *skill) paged(call *sdk.Call, cursor string, text func() (string, error)) (string, error) {
	if part, err := s.pager.Next(call, cursor); err == nil {
		return part, nil
	}
	whole, err := text()
	if err != nil {
		return "", err
	}
	if first := s.pager.First(call, whole); cursor == "" {
		return first, nil
	}
	return s.pager.Next(call, cursor)
}

func sizeOf(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d bytes", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%d KB", bytes>>10)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
}
