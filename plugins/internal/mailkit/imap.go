package mailkit

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// Mailbox is an IMAP connection that is logged in.
type Mailbox struct {
	Server Endpoint
	Client *imapclient.Client
	// News has a value when mail may have come.
	News chan struct{}
	conn net.Conn
}

// Open gives a mailbox that lasts as long as the context.
func (a *Account) Open(ctx context.Context) (*Mailbox, error) {
	conn, err := a.IMAP.dial(ctx)
	if err != nil {
		return nil, err
	}
	m := &Mailbox{Server: a.IMAP, conn: conn, News: make(chan struct{}, 1)}
	defer m.Watch(Patience)()
	if err := m.greet(); err != nil {
		return nil, a.IMAP.unreachable(err)
	}
	if err := m.Client.Login(a.Username, a.password).Wait(); Refusal(err) != nil {
		return nil, a.IMAP.refusedLogin(Refusal(err).Text)
	} else if err != nil {
		return nil, a.IMAP.Lost(err)
	}
	if m.Client.Caps().Has(imap.CapID) { // NetEase opens no folder for a client without a name.
		_, _ = m.Client.ID(&imap.IDData{Name: "Reef"}).Wait()
	}
	return m, nil
}

func (m *Mailbox) greet() (err error) {
	options := &imapclient.Options{TLSConfig: m.Server.tls(), UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case m.News <- struct{}{}:
			default:
			}
		},
	}}
	if m.Server.security == startTLS {
		m.Client, err = imapclient.NewStartTLS(m.conn, options)
		return err
	}
	m.Client = imapclient.New(m.conn, options)
	return m.Client.WaitGreeting()
}

// Watch closes the connection unless stop is called in time.
func (m *Mailbox) Watch(limit time.Duration) (stop func() bool) { return watch(m.conn, limit) }

// Refusal is the server's no, unless it says that the trouble will pass.
func Refusal(err error) *imap.Error {
	passing := []imap.ResponseCode{imap.ResponseCodeUnavailable, imap.ResponseCodeInUse, imap.ResponseCodeLimit, imap.ResponseCodeServerBug, "THROTTLED"}
	if no, ok := errors.AsType[*imap.Error](err); ok && !slices.Contains(passing, no.Code) {
		return no
	}
	return nil
}

// Search gives UIDs in rising order.
func (m *Mailbox) Search(criteria *imap.SearchCriteria) ([]imap.UID, error) {
	found, err := m.Client.UIDSearch(criteria, nil).Wait()
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(found.AllUIDs())), nil
}
