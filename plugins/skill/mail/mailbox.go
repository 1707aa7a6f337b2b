package mail

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/sdk/chatapi"
)

// id names a message. A server that gives a UID to another message changes the folder's validity.
type id struct {
	folder   string
	validity uint32
	uid      imap.UID
}

func (i id) String() string { return fmt.Sprintf("%s/%d/%d", i.folder, i.validity, i.uid) }

func parseID(text string) (id, error) {
	parts := strings.Split(strings.TrimSpace(text), "/")
	if n := len(parts) - 2; n > 0 {
		validity, errValidity := strconv.ParseUint(parts[n], 10, 32)
		uid, errUID := strconv.ParseUint(parts[n+1], 10, 32)
		if errValidity == nil && errUID == nil && uid != 0 { // The library writes 0 as *, the newest message.
			return id{strings.Join(parts[:n], "/"), uint32(validity), imap.UID(uid)}, nil
		}
	}
	return id{}, fmt.Errorf("%q isn't a message's id: give one from mail_list, such as INBOX/1700000000/42", mailkit.Clip(text, mailkit.MaxLine))
}

// mailbox is one call's connection. It is dropped, never closed by IMAP's CLOSE, which would expunge.
type mailbox struct {
	*mailkit.Mailbox
	drop context.CancelFunc
}

// connect gives a mailbox whose commands have no time limit but the call's.
func (s *skill) connect(ctx context.Context) (*mailbox, error) {
	ctx, drop := context.WithCancel(ctx)
	box, err := s.account.Open(ctx)
	if err != nil {
		drop()
		return nil, err
	}
	return &mailbox{box, drop}, nil
}

type access bool

const (
	toLook   access = true
	toChange access = false
)

func (m *mailbox) open(folder string, readOnly access) (validity uint32, err error) {
	selected, err := m.Client.Select(folder, &imap.SelectOptions{ReadOnly: bool(readOnly)}).Wait()
	if err != nil {
		return 0, m.failure("open "+folder, err)
	}
	return selected.UIDValidity, nil
}

// enter opens a message's folder, if its id still means what it did.
func (m *mailbox) enter(at id, mode access) error {
	validity, err := m.open(at.folder, mode)
	if err == nil && validity != at.validity {
		return fmt.Errorf("%s is out of date, as the server has numbered that folder anew: list it again", at)
	}
	return err
}

// reach connects, and finds a message. Drop the mailbox afterwards.
func (s *skill) reach(ctx context.Context, name string) (*message, error) {
	at, err := parseID(name)
	if err != nil {
		return nil, err
	}
	box, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	m := &message{box: box, id: at}
	if err = box.enter(at, toLook); err == nil {
		m.Head, err = box.Head(at.uid)
	}
	if err != nil {
		box.drop()
		return nil, err
	}
	return m, nil
}

// failure tells the server's no from a lost connection. It is nil for nil.
func (m *mailbox) failure(what string, err error) error {
	if no, refused := errors.AsType[*imap.Error](err); refused {
		return m.Server.Fail(chatapi.Refused, "refused to "+what, no.Text)
	} else if err != nil {
		return m.Server.Fail(chatapi.Interrupted, "broke off when asked to "+what, chatapi.Cause(err))
	}
	return nil
}

func (m *mailbox) store(uids []imap.UID, op imap.StoreFlagsOp, flag imap.Flag) error {
	flags := &imap.StoreFlags{Op: op, Silent: true, Flags: []imap.Flag{flag}}
	return m.failure("change a flag", m.Client.Store(imap.UIDSetNum(uids...), flags, nil).Close())
}

func (m *mailbox) append(folder string, letter []byte, flags ...imap.Flag) error {
	command := m.Client.Append(folder, int64(len(letter)), &imap.AppendOptions{Flags: flags})
	_, _ = command.Write(letter) // Wait says what went wrong, here and in Close.
	_ = command.Close()
	_, err := command.Wait()
	return m.failure("save in "+folder, err)
}
