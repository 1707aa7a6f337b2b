package mail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// maxField holds some hundred recipients.
const maxField = 16 << 10

// message is one whose folder is open.
type message struct {
	mailkit.Head
	box *mailbox
	id  id
}

type readArguments struct {
	ID     string `json:"id" jsonschema:"From mail_list"`
	Cursor string `json:"cursor,omitempty"`
}

func (s *skill) read(ctx context.Context, call *sdk.Call, args readArguments) (string, error) {
	return s.paged(call, args.Cursor, func() (string, error) {
		m, err := s.reach(ctx, args.ID)
		if err != nil {
			return "", err
		}
		defer m.box.drop()
		body, err := m.body()
		return m.text(body, web.Zone(call)), err
	})
}

// body is what could be read of a message.
type body struct {
	mailkit.Content
	unreadable error
}

func (m *message) body() (b body, err error) {
	err = m.box.Read(m.id.uid, imap.FetchItemBodySection{}, func(raw io.Reader) error {
		header, rest, err := mailkit.Split(raw)
		if b.unreadable = err; err == nil {
			b.Content, b.unreadable = mailkit.ReadContent(header, rest)
		}
		return nil
	})
	return b, err
}

// text has all that Reef says above the sender's words, where they can't imitate it.
func (m *message) text(b body, zone *time.Location) string {
	var top strings.Builder
	for _, key := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Subject", "Date"} {
		if value := field(m.Head, key, maxField); value != "" {
			fmt.Fprintf(&top, "%s: %s\n", key, value)
		}
	}
	fmt.Fprintf(&top, "Arrived: %s", m.Arrived.In(zone).Format(timeLayout+" MST"))
	for i, file := range b.Files {
		fmt.Fprintf(&top, "\nAttachment %d: %q, %s, %s", i+1, file.Name, mailkit.OneLine(file.MediaType), sizeOf(file.Size))
	}
	const whole = "mail_save_attachment with attachment 0 saves the message as it is."
	switch {
	case b.unreadable != nil:
		fmt.Fprintf(&top, "\nIts text can't be read: %s. %s", mailkit.Clip(mailkit.OneLine(b.unreadable.Error()), mailkit.MaxLine), whole)
	case m.Size > mailkit.MaxMail:
		fmt.Fprintf(&top, "\nOnly the first %s of %s were read.", sizeOf(mailkit.MaxMail), sizeOf(m.Size))
	case b.Cut():
		top.WriteString("\nOnly the start of its text was read. " + whole)
	}
	if b.Forwarded != "" {
		b.Forwarded = "--- Attached messages ---\n" + b.Forwarded
	}
	if b.Alternative != "" {
		b.Alternative = "--- Its formatted version, which differs ---\n" + b.Alternative
	}
	return mailkit.Joined(top.String(), strings.TrimSpace(b.Text), b.Alternative, b.Forwarded)
}

type saveArguments struct {
	ID         string   `json:"id"`
	Attachment int      `json:"attachment" min:"0" jsonschema:"Its number in mail_read; 0 is the whole message, as .eml"`
	Path       sdk.Path `json:"path"`
}

func (s *skill) save(ctx context.Context, _ *sdk.Call, args saveArguments) (string, error) {
	if file, err := args.Path.Open(); err == nil {
		_ = file.Close()
		return "", fmt.Errorf("%s exists already: choose another name", args.Path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	m, err := s.reach(ctx, args.ID)
	if err != nil {
		return "", err
	}
	defer m.box.drop()
	data, err := m.attachment(args.Attachment)
	if err != nil {
		return "", err
	}
	if err := args.Path.WriteFile(data); err != nil {
		return "", err
	}
	return fmt.Sprintf("Saved %s (%s).", args.Path, sizeOf(int64(len(data)))), nil
}

func (m *message) attachment(number int) ([]byte, error) {
	if m.Size > mailkit.MaxMail {
		return nil, fmt.Errorf("the message has %s, and at most %s are downloaded", sizeOf(m.Size), sizeOf(mailkit.MaxMail))
	}
	if number == 0 {
		return m.source()
	}
	b, err := m.body()
	switch {
	case err != nil:
		return nil, err
	case number < 0 || number > len(b.Files):
		return nil, fmt.Errorf("there is no attachment %d: the message has %d", number, len(b.Files))
	case b.Files[number-1].Size > manifest.MaxFileSize:
		return nil, fmt.Errorf("the attachment is over the %s that can be saved", sizeOf(manifest.MaxFileSize))
	}
	return m.box.File(m.id.uid, b.Files[number-1].Place)
}

func (m *message) source() (data []byte, err error) {
	err = m.box.Read(m.id.uid, imap.FetchItemBodySection{}, func(raw io.Reader) (err error) {
		data, err = io.ReadAll(raw)
		return err
	})
	return data, err
}
