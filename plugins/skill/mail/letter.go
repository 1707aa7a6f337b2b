package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	netmail "net/mail"
	"path"
	"slices"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/sdk"
)

const (
	// maxSubject fits a header's line even if it has no space to fold at.
	maxSubject = 900
	maxText    = 256 << 10
)

type letterArguments struct {
	To         string   `json:"to,omitempty" jsonschema:"Addresses, with commas"`
	Cc         string   `json:"cc,omitempty"`
	Bcc        string   `json:"bcc,omitempty"`
	Subject    string   `json:"subject,omitempty"`
	Text       string   `json:"text" jsonschema:"Plain text"`
	ReplyTo    string   `json:"reply_to,omitempty" jsonschema:"The id of the message to answer, which gives to and subject"`
	ReplyAll   bool     `json:"reply_all,omitempty"`
	Attachment sdk.Path `json:"attachment,omitzero" jsonschema:"A file's path"`
}

// letter is a mail to be sent or saved.
type letter struct {
	recipients
	subject, text string
	// answers and lineage are a reply's.
	answers  id
	lineage  []string
	filePath string
	file     []byte
}

func (s *skill) compose(ctx context.Context, args letterArguments) (*letter, error) {
	l := &letter{subject: strings.TrimSpace(args.Subject), text: args.Text}
	switch {
	case strings.ContainsFunc(l.subject, unicode.IsControl) || len(l.subject) > maxSubject:
		return nil, fmt.Errorf("the subject must be one line of at most %d bytes", maxSubject)
	case len(l.text) > maxText:
		return nil, fmt.Errorf("the text is over %s: attach it as a file", sizeOf(maxText))
	case args.ReplyAll && args.ReplyTo == "":
		return nil, errors.New("reply_all needs reply_to, the id of the message to answer")
	}
	if err := cmp.Or(l.parse(args.To, args.Cc, args.Bcc), l.attach(args.Attachment)); err != nil {
		return nil, err
	}
	if args.ReplyTo != "" {
		m, err := s.reach(ctx, args.ReplyTo)
		if err != nil {
			return nil, err
		}
		m.box.drop()
		if err := l.answer(m.Header, args.ReplyAll, s.account.Addresses()); err != nil {
			return nil, err
		}
		l.answers, l.lineage = m.id, mailkit.Lineage(m.Header)
		l.subject = cmp.Or(l.subject, mailkit.ReplySubject(field(m.Head, "Subject", maxSubject)))
	}
	return l, l.settle()
}

func (l *letter) attach(at sdk.Path) error {
	if name := at.String(); name == "" || name == "." { // For a path that is left out, the host gives the working folder.
		return nil
	}
	file, err := at.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > mailkit.MaxFileMB<<20 {
		return fmt.Errorf("%s is over the %d MB that a mail can carry", at, mailkit.MaxFileMB)
	}
	l.filePath, l.file = at.String(), make([]byte, info.Size())
	_, err = io.ReadFull(file, l.file)
	return err
}

// String is all that the letter would tell, and to whom. The file's digest has the owner asked again if it changes.
func (l *letter) String() string {
	var top strings.Builder
	for _, f := range l.fields() {
		for _, a := range *f.addresses {
			fmt.Fprintf(&top, "%s: %s\n", f.key, describe(a))
		}
	}
	fmt.Fprintf(&top, "Subject: %s\n", l.subject)
	if l.answers.uid != 0 {
		fmt.Fprintf(&top, "Answers: %s\n", l.answers)
	}
	if l.filePath != "" {
		fmt.Fprintf(&top, "Attachment: %q, %s, SHA-256 %.8x\n", l.filePath, sizeOf(int64(len(l.file))), sha256.Sum256(l.file))
	}
	return top.String() + "\n" + l.text
}

// encoded is a letter as mail.
type encoded struct {
	messageID string
	// ours is what the owner keeps. theirs is the same without Bcc.
	ours, theirs []byte
}

func (l *letter) encode(account *mailkit.Account) (encoded, error) {
	e := encoded{messageID: rand.Text() + "@" + mailkit.DomainOf(account.From.Address)}
	m := account.NewLetter(e.messageID, l.lineage)
	for key, addresses := range map[gomail.AddrHeader][]*netmail.Address{gomail.HeaderTo: l.to, gomail.HeaderCc: l.cc} {
		if len(addresses) > 0 {
			m.SetAddrHeaderFromMailAddress(key, addresses...)
		}
	}
	m.Subject(l.subject)
	m.SetBodyString(gomail.TypeTextPlain, l.text)
	if l.filePath != "" {
		m.AttachReadSeeker(mailkit.OneLine(path.Base(l.filePath)), bytes.NewReader(l.file))
	}
	var out bytes.Buffer
	out.Grow(len(l.file) * 3 / 2)
	if len(l.bcc) > 0 {
		out.WriteString("Bcc: " + strings.Join(each(l.bcc, (*netmail.Address).String), ",\r\n ") + "\r\n")
	}
	hidden := out.Len()
	_, err := m.WriteTo(&out)
	e.ours, e.theirs = out.Bytes(), out.Bytes()[hidden:]
	return e, err
}

// fingerprint is the same for letters that say the same to the same people.
func (l *letter) fingerprint() string {
	people := slices.Sorted(slices.Values(each(l.all(), key)))
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %x", people, l.subject, mailkit.OneLine(l.text), sha256.Sum256(l.file))))
}
