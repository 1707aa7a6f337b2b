package email

import (
	"context"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/reef/reef/sdk/chatapi"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// mailbox is an IMAP connection with the bot's folder open.
type mailbox struct {
	*mailkit.Mailbox
	selected *imap.SelectData
	// id names the account, the folder and its UIDVALIDITY: all that gives a UID its meaning.
	id folderID
}

type folderID struct {
	Account  string `json:"account"`
	Validity uint32 `json:"validity"`
}

// open gives a mailbox that lasts as long as the context.
func (b *bot) open(ctx context.Context, readOnly bool) (*mailbox, error) {
	box, err := b.account.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer box.Watch(mailkit.Patience)()
	selected, err := box.Client.Select(b.Folder, &imap.SelectOptions{ReadOnly: readOnly}).Wait()
	if no := mailkit.Refusal(err); no != nil {
		return nil, box.Server.Fail(chatapi.NotFound, "can't open imap_folder", no.Text)
	} else if err != nil {
		return nil, box.Server.Lost(err)
	}
	return &mailbox{box, selected, folderID{digest(box.Server.Host, b.account.Username, b.Folder), selected.UIDValidity}}, nil
}

func (m *mailbox) search(criteria *imap.SearchCriteria) ([]imap.UID, error) {
	defer m.Watch(mailkit.Patience)()
	uids, err := m.Search(criteria)
	if err != nil {
		return nil, m.Server.Lost(err)
	}
	return uids, nil
}

func (m *mailbox) head(uid imap.UID) (mailkit.Head, error) {
	h, err := m.Head(uid)
	if h.Damage != nil {
		return mailkit.Head{}, skip{h.Damage}
	}
	return h, err
}

// newest lists the last n mails that the folder had when it was opened.
func (m *mailbox) newest(n uint32) ([]imap.UID, error) {
	count := m.selected.NumMessages
	if count == 0 {
		return nil, nil
	}
	return m.search(&imap.SearchCriteria{SeqNum: []imap.SeqSet{{{Start: count - min(n, count) + 1, Stop: count}}}})
}

// last is the highest UID that a mail may have had when the folder was opened.
func (m *mailbox) last() (imap.UID, error) {
	if next := m.selected.UIDNext; next > 0 {
		return next - 1, nil
	}
	uids, err := m.after(0)
	return slices.Max(append(uids, 0)), err
}

func (m *mailbox) after(last imap.UID) ([]imap.UID, error) {
	uids, err := m.search(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: last + 1}}}})
	// A range that ends in * has the newest mail, however high it starts.
	return slices.DeleteFunc(uids, func(uid imap.UID) bool { return uid <= last }), err
}

// markSeen lets a refusal pass, as from a folder that is read-only: the cursor is what counts.
func (m *mailbox) markSeen(uid imap.UID) error {
	defer m.Watch(mailkit.Patience)()
	err := m.Client.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagSeen}}, nil).Close()
	if err != nil && mailkit.Refusal(err) == nil {
		return m.Server.Lost(err)
	}
	return nil
}

func (m *mailbox) idles() bool { return m.Client.Caps().Has(imap.CapIdle) }

// await returns when mail may have come, and after limit at the latest.
func (m *mailbox) await(limit time.Duration) (err error) {
	var idle *imapclient.IdleCommand
	if m.idles() {
		stop := m.Watch(mailkit.Patience)
		idle, err = m.Client.Idle()
		if stop(); err != nil {
			return m.Server.Lost(err)
		}
	}
	select {
	case <-m.News:
	case <-m.Client.Closed():
	case <-time.After(limit):
	}
	defer m.Watch(mailkit.Patience)()
	if idle != nil {
		_ = idle.Close() // Wait says what went wrong.
		err = idle.Wait()
	} else {
		err = m.Client.Noop().Wait() // A search finds only the mail that the server has announced.
	}
	if err != nil {
		return m.Server.Lost(err)
	}
	return nil
}
