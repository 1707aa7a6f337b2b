package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// doubtLasts is how long a mail that may have gone isn't sent again. A daily one is no repeat.
const doubtLasts = 12 * time.Hour

// filesItself are the SMTP servers that are known to put a copy in Sent, though perhaps not at once.
var filesItself = []string{"smtp.gmail.com", "smtp.googlemail.com", "smtp.office365.com", "smtp-mail.outlook.com"}

// unshown notes the replies whose last preview failed. The owner then saw no recipients, whatever they answered.
type unshown struct{ sync.Map }

func (s *skill) previewLetter(ctx context.Context, _ *sdk.Call, args letterArguments) (string, error) {
	l, err := s.compose(ctx, args)
	if err != nil {
		s.unshown.Store(args.ReplyTo, true)
		return "Nothing would be sent or saved: " + sdk.ErrorText(err), nil
	}
	s.unshown.Delete(args.ReplyTo)
	return "From: " + describe(s.account.From) + "\n" + l.String(), nil
}

// prepare gives the letter that a preview would show.
func (s *skill) prepare(ctx context.Context, args letterArguments) (*letter, encoded, error) {
	_, unshown := s.unshown.LoadAndDelete(args.ReplyTo)
	l, err := s.compose(ctx, args)
	if err != nil {
		return nil, encoded{}, err
	} else if unshown && args.ReplyTo != "" {
		return nil, encoded{}, errors.New("nothing was sent or saved, since the owner couldn't be shown the recipients: try again")
	}
	mail, err := l.encode(s.account)
	return l, mail, err
}

func (s *skill) draft(ctx context.Context, _ *sdk.Call, args letterArguments) (string, error) {
	_, mail, err := s.prepare(ctx, args)
	if err != nil {
		return "", err
	}
	box, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	defer box.drop()
	folder, err := box.provide(drafts)
	if err != nil {
		return "", err
	}
	return "Saved in " + folder + ". Nothing was sent.", box.append(folder, mail.ours, imap.FlagDraft, imap.FlagSeen)
}

func (s *skill) send(ctx context.Context, call *sdk.Call, args letterArguments) (string, error) {
	l, mail, err := s.prepare(ctx, args)
	if err != nil {
		return "", err
	}
	to, fingerprint := each(l.all(), bare), l.fingerprint()
	if len(to) == 0 {
		return "", errors.New("it has no recipient: give to, or reply_to")
	}
	if err := beginSending(ctx, call.Store, fingerprint); err != nil {
		return "", err
	}
	err = s.account.Send(ctx, bytes.NewReader(mail.theirs), to...)
	if chatapi.Is(err, chatapi.Interrupted) {
		return "", fmt.Errorf("whether the mail went is unknown, so don't send it again, and tell the owner. %s", sdk.ErrorText(err))
	}
	defer func() { // A call that was given up has told nobody its outcome.
		if err != nil || ctx.Err() == nil {
			_ = call.Store.Delete(context.WithoutCancel(ctx), fingerprint) // Left there, it only holds back a repeat.
		}
	}()
	if err != nil {
		return "", fmt.Errorf("nothing was sent. %s", sdk.ErrorText(err))
	}
	result := "Sent to " + mailkit.Clip(strings.Join(to, ", "), call.MaxOutput/4) + "."
	if err := s.file(ctx, l, mail); err != nil {
		result += " Don't send it again, though the mailbox couldn't be told: " + sdk.ErrorText(err)
	}
	return result, nil
}

// beginSending notes a send until its outcome is known, so that not even a crash leads to a second copy.
func beginSending(ctx context.Context, store sdk.Store, fingerprint string) error {
	noted, _, err := store.Get(ctx, fingerprint)
	if err != nil {
		return err
	}
	if began, err := time.Parse(time.RFC3339, string(noted)); err == nil && time.Since(began) < doubtLasts {
		return fmt.Errorf("it wasn't sent now, since the same mail may have gone at %s. Tell the owner; if they want another, reword it or save a draft", noted)
	}
	return store.Set(ctx, fingerprint, []byte(time.Now().Format(time.RFC3339)))
}

// file keeps a copy of a mail that was sent, and marks the one that it answers.
func (s *skill) file(ctx context.Context, l *letter, mail encoded) error {
	copies, answers := s.SaveSent && !slices.Contains(filesItself, s.account.SMTP.Host), l.answers.uid != 0
	if !copies && !answers {
		return nil
	}
	box, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer box.drop()
	if copies {
		err = box.keep(mail)
	}
	if answers && box.enter(l.answers, toChange) == nil {
		_ = box.store([]imap.UID{l.answers.uid}, imap.StoreFlagsAdd, imap.FlagAnswered) // The mark is a courtesy.
	}
	return err
}

// keep puts a mail in Sent, unless the server has.
func (m *mailbox) keep(mail encoded) error {
	folder, err := m.provide(sent)
	if err != nil {
		return err
	}
	if _, err := m.open(folder, toLook); err != nil {
		return err
	}
	// The day spares the server reading older headers. It is taken early enough for any zone.
	same := &imap.SearchCriteria{Since: time.Now().AddDate(0, 0, -2), Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: mail.messageID}}}
	if copies, _ := m.Search(same); len(copies) > 0 { // In doubt, two copies are better than none.
		return nil
	}
	return m.append(folder, mail.ours, imap.FlagSeen)
}
