package mailtest

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-smtp"
)

// Nobody is an address that the world refuses.
const Nobody = "nobody@example.com"

// Sent is a mail that reached the world.
type Sent struct {
	mail.Header
	// To is the envelope's recipients.
	To         []string
	Text, HTML string
	Names      []string
	Files      [][]byte
}

// World is the SMTP server of everyone else.
type World struct {
	Port int
	fate func(c *smtp.Conn, to string) error

	mu    sync.Mutex
	mails []Sent
}

// NewWorld starts one that lasts until the test ends. fate, if there is one, answers each mail's final dot in its place.
func NewWorld(t testing.TB, fate func(c *smtp.Conn, to string) error) *World {
	listener := Listen(t)
	w := &World{Port: listener.Addr().(*net.TCPAddr).Port, fate: fate}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &visit{World: w, conn: c}, nil }))
	server.Domain, server.MaxLineLength = "world.example", 1000
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return w
}

// SentTo lists the mails for an address, oldest first.
func (w *World) SentTo(address string) []Sent {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.mails), func(s Sent) bool { return !slices.Contains(s.To, address) })
}

type visit struct {
	*World
	conn *smtp.Conn
	to   []string
}

func (v *visit) Reset()      { v.to = nil }
func (*visit) Logout() error { return nil }

func (*visit) Mail(sender string, _ *smtp.MailOptions) error {
	if sender != Address {
		return &smtp.SMTPError{Code: 553, Message: "not yours"}
	}
	return nil
}

func (v *visit) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == Nobody {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	v.to = append(v.to, to)
	return nil
}

func (v *visit) Data(r io.Reader) error {
	reader, err := mail.CreateReader(r)
	if err != nil {
		return err
	}
	s := Sent{Header: reader.Header, To: v.to}
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		data, _ := io.ReadAll(part.Body)
		if file, ok := part.Header.(*mail.AttachmentHeader); ok {
			name, _ := file.Filename()
			s.Names, s.Files = append(s.Names, name), append(s.Files, data)
		} else if strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
			s.HTML = string(data)
		} else {
			s.Text = strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
		}
	}
	if v.fate != nil {
		return v.fate(v.conn, v.to[0])
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.mails = append(v.mails, s)
	return nil
}
