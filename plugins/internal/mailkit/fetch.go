package mailkit

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	maxHeader = 1 << 20
	// MaxMail is the most that is read of a mail. It holds the largest attachment that the host takes, in base64.
	MaxMail      = 80 << 20
	downloadTime = 10 * time.Minute
)

// Head is what is known of a mail before its body is downloaded.
type Head struct {
	mail.Header
	// Damage says why the header has only the fields before a fault.
	Damage  error
	Arrived time.Time
	Flags   []imap.Flag
	Size    int64
}

// Flagged reports whether the mail has a flag.
func (h Head) Flagged(flag imap.Flag) bool { return slices.Contains(h.Flags, flag) }

// Heads leaves out the mails that are gone. If fields are named, the headers have only those.
func (m *Mailbox) Heads(uids []imap.UID, fields ...string) (map[imap.UID]Head, error) {
	defer m.Watch(Patience)()
	section := &imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, HeaderFields: fields, Peek: true, Partial: &imap.SectionPartial{Size: maxHeader}}
	options := &imap.FetchOptions{UID: true, InternalDate: true, Flags: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{section}}
	found, err := m.Client.Fetch(imap.UIDSetNum(uids...), options).Collect()
	if err != nil {
		return nil, m.fetchFailure(err)
	}
	heads := map[imap.UID]Head{}
	for _, data := range found {
		if len(data.BodySection) > 0 {
			header, _, err := Split(bytes.NewReader(data.BodySection[0].Bytes))
			heads[data.UID] = Head{mail.Header{Header: message.Header{Header: header}}, err, data.InternalDate, data.Flags, data.RFC822Size}
		}
	}
	return heads, nil
}

// Head is that of one mail.
func (m *Mailbox) Head(uid imap.UID) (Head, error) {
	heads, err := m.Heads([]imap.UID{uid})
	head, found := heads[uid]
	if err == nil && !found {
		err = m.gone()
	}
	return head, err
}

// File downloads an attachment, up to one byte over [manifest.MaxFileSize]. A text file keeps its own charset.
func (m *Mailbox) File(uid imap.UID, at Place) (data []byte, err error) {
	section := imap.FetchItemBodySection{Part: at.Part}
	if len(at.Part) == 0 {
		section.Specifier = imap.PartSpecifierText
	}
	err = m.Read(uid, section, func(r io.Reader) error {
		part, err := message.New(message.HeaderFromMap(map[string][]string{"Content-Transfer-Encoding": {at.Encoding}}), r)
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(part.Body, manifest.MaxFileSize+1))
		}
		return err
	})
	if _, failed := reefv1.AsFailure(err); err != nil && !failed {
		return nil, m.Server.Fail(chatapi.NotFound, "has only a damaged copy of that file", "")
	}
	return data, err
}

// Read streams a part of a mail, or all of it, and leaves it unseen.
func (m *Mailbox) Read(uid imap.UID, section imap.FetchItemBodySection, use func(io.Reader) error) error {
	defer m.Watch(downloadTime)()
	section.Peek, section.Partial = true, &imap.SectionPartial{Size: MaxMail}
	fetch := m.Client.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{&section}})
	result := m.gone()
	for data := fetch.Next(); data != nil; data = fetch.Next() {
		for item := data.Next(); item != nil; item = data.Next() {
			if body, ok := item.(imapclient.FetchItemDataBodySection); ok && body.Literal != nil {
				result = use(body.Literal)
			}
		}
	}
	if err := fetch.Close(); err != nil {
		return m.fetchFailure(err)
	}
	return result
}

func (m *Mailbox) gone() error {
	return m.Server.Fail(chatapi.NotFound, "no longer has that mail", "")
}

// fetchFailure takes no refusal for final: servers word a bad minute and a bad mail alike.
func (m *Mailbox) fetchFailure(err error) error {
	return m.Server.Fail(chatapi.Unreachable, "didn't hand over a mail", chatapi.Cause(err))
}
