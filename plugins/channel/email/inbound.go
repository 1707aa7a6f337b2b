package email

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"

	"github.com/reef/reef/proto/reefv1"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	// maxText is the most of the sender's words, and of others'. Together they are within what the host takes.
	maxText = 2 << 20
)

// inbound is an admitted mail as the host wants it.
func inbound(h mail.Header, from *mail.Address, agent string, body *content) (*reefv1.Inbound, error) {
	subject, answers := mailkit.SubjectOf(h), mailkit.Ancestors(h)
	var own, others string
	switch {
	case patterns().forwardSubject.MatchString(subject):
		if own, others = cutForward(body.Text); others == "" && body.Forwarded == "" { // Nothing shows where the other's words begin.
			own, others = "", mailkit.Joined("Subject: "+subject, strings.TrimSpace(own))
		}
		own, others = separate(own, others)
	case slices.ContainsFunc(answers, isOwnID):
		own, others = separate(body.Text, "")
		others = withShortHistory(others, agent)
	case len(answers) > 0:
		own, others = separate(cutAtMail(body.Text))
	default:
		own, others = separate(body.Text, "")
		own = withSubject(subject, own)
	}
	own, closing := bareAnswer(own, from.Name)
	others = mailkit.Joined(closing, others, body.Forwarded)
	if own == "" && others == "" && len(body.Files) == 0 {
		return nil, errors.New("it has nothing to read")
	}
	// The id is made of what a signature covers, as Message-ID often isn't: a copy with another is still a repeat.
	date, _ := h.Date()
	id := digest(date.Unix(), subject, body.sum)
	return &reefv1.Inbound{
		Id:      id,
		Address: &reefv1.Address{Chat: url.PathEscape(from.Address), Thread: threadOf(h, id)},
		Sender:  from.Address, SenderHandle: mailkit.DomainOf(from.Address), SenderName: mailkit.Clip(from.Name, mailkit.MaxLine),
		Text: mailkit.Clip(own, maxText), Quoted: mailkit.Clip(others, maxText), Attachments: body.attachments(),
	}, nil
}

// withSubject is the words of a thread's first mail, whose subject may be all of it, or a command.
func withSubject(subject, text string) string {
	switch command := patterns().command; {
	case subject == "" || text == "" || command.MatchString(text):
		return cmp.Or(text, subject)
	case command.MatchString(subject):
		return mailkit.Joined(subject, text)
	}
	return mailkit.Joined("Subject: "+subject, text)
}
