package mail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
)

const inbox = "INBOX"

// role is what a folder is for.
type role struct {
	// mark is a server's word for it.
	mark imap.MailboxAttr
	// names are those that mail programs give it where a server marks none. The first stands for the role.
	names []string
}

var (
	sent    = role{imap.MailboxAttrSent, []string{"Sent", "Sent Items", "Sent Messages", "Sent Mail"}}
	drafts  = role{imap.MailboxAttrDrafts, []string{"Drafts", "Draft"}}
	trash   = role{imap.MailboxAttrTrash, []string{"Trash", "Deleted Items", "Deleted Messages"}}
	junk    = role{imap.MailboxAttrJunk, []string{"Junk", "Spam", "Junk Email"}}
	archive = role{imap.MailboxAttrArchive, []string{"Archive", "Archives"}}
	roles   = []role{sent, drafts, trash, junk, archive}
)

// folders are those that can hold messages.
type folders []*imap.ListData

func (m *mailbox) folders(counts bool) (folders, error) {
	options, caps := &imap.ListOptions{}, m.Client.Caps()
	options.ReturnSpecialUse = caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended)
	if counts && caps.Has(imap.CapListStatus) {
		options.ReturnStatus = &imap.StatusOptions{NumMessages: true, NumUnseen: true}
	}
	all, err := m.Client.List("", "*", options).Collect()
	return slices.DeleteFunc(all, func(f *imap.ListData) bool {
		return slices.Contains(f.Attrs, imap.MailboxAttrNoSelect) || slices.Contains(f.Attrs, imap.MailboxAttrNonExistent)
	}), m.failure("list the folders", err)
}

func (all folders) first(matches func(*imap.ListData) bool) string {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i].Mailbox
	}
	return ""
}

func (all folders) marked(mark imap.MailboxAttr) string {
	return all.first(func(f *imap.ListData) bool { return slices.Contains(f.Attrs, mark) })
}

// called ignores the case, and the INBOX with which some servers begin every name.
func (all folders) called(name string) string {
	return all.first(func(f *imap.ListData) bool {
		return strings.EqualFold(f.Mailbox, name) || strings.EqualFold(f.Mailbox, inbox+string(f.Delim)+name)
	})
}

// serving is the folder with a role, or "".
func (all folders) serving(r role) string {
	found := all.marked(r.mark)
	for _, name := range r.names {
		found = cmp.Or(found, all.called(name))
	}
	if found == "" && r.mark == archive.mark { // On Gmail, to archive is to move to All Mail.
		return all.marked(imap.MailboxAttrAll)
	}
	return found
}

// find takes a folder's name, or a role's.
func (m *mailbox) find(name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" || strings.EqualFold(name, inbox) {
		return inbox, nil
	}
	all, err := m.folders(false)
	found := all.first(func(f *imap.ListData) bool { return f.Mailbox == name })
	for _, r := range roles {
		if strings.EqualFold(name, r.names[0]) {
			found = cmp.Or(found, all.serving(r))
		}
	}
	if found = cmp.Or(found, all.called(name)); found == "" && err == nil {
		err = fmt.Errorf("there is no folder %q: mail_list with folders = true lists them", name)
	}
	return found, err
}

// provide finds the folder with a role, and makes it if there is none.
func (m *mailbox) provide(r role) (string, error) {
	all, err := m.folders(false)
	if found := all.serving(r); found != "" || err != nil {
		return found, err
	}
	name := r.names[0]
	if m.Client.Caps().Has(imap.CapNamespace) {
		if spaces, err := m.Client.Namespace().Wait(); err == nil && len(spaces.Personal) > 0 {
			name = spaces.Personal[0].Prefix + name
		}
	}
	if err := m.Client.Create(name, nil).Wait(); err != nil {
		return "", m.failure("make the folder "+name, err)
	}
	_ = m.Client.Subscribe(name).Wait() // Some programs show no other folders, but the mail is safe there anyway.
	return name, nil
}

func (all folders) String() string {
	notes := map[string][]string{}
	for _, r := range roles {
		name := all.serving(r)
		notes[name] = append(notes[name], strings.ToLower(r.names[0]))
	}
	var lines []string
	for _, f := range all {
		fields := append([]string{f.Mailbox}, notes[f.Mailbox]...)
		if s := f.Status; s != nil && s.NumMessages != nil && s.NumUnseen != nil {
			fields = append(fields, fmt.Sprintf("%d messages, %d unread", *s.NumMessages, *s.NumUnseen))
		}
		lines = append(lines, strings.Join(fields, " | "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
