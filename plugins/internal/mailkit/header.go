package mailkit

import (
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"
	gomail "github.com/wneessen/go-mail"

	"github.com/reef/reef/proto/manifest"
)

const maxReferences = 10

// IsPlain reports whether an address needs no quotes, and so reads the same to everyone.
func IsPlain(address string) bool {
	parsed, err := mail.ParseAddress(address)
	return err == nil && parsed.Address == address
}

// DomainOf leaves a bare domain as it is.
func DomainOf(address string) string {
	return manifest.Addresses.Canonical(address[strings.LastIndex(address, "@")+1:])
}

// Untagged is ann@example.com for Ann+shop@example.com.
func Untagged(address string) string {
	local, domain, _ := strings.Cut(manifest.Addresses.Canonical(address), "@")
	local, _, _ = strings.Cut(local, "+")
	return local + "@" + domain
}

// SubjectOf is decoded, and on one line.
func SubjectOf(h mail.Header) string {
	subject, _ := h.Subject() // In an unknown charset, it stays as it came.
	return OneLine(subject)
}

// Ancestors is the Message-IDs of what a mail answers, oldest first.
func Ancestors(h mail.Header) []string {
	ids, _ := h.MsgIDList("References") // A malformed list gives those before the fault.
	parents, _ := h.MsgIDList("In-Reply-To")
	return slices.Compact(append(ids, parents...))
}

// Lineage is what an answer to a mail refers to.
func Lineage(h mail.Header) []string {
	id, _ := h.MessageID()
	ids := slices.DeleteFunc(append(Ancestors(h), id), func(id string) bool {
		return id == "" || len(id) > MaxLine || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
	})
	if len(ids) > maxReferences {
		return slices.Delete(ids, 1, len(ids)-maxReferences+1)
	}
	return ids
}

// ReplySubject has one "Re:".
func ReplySubject(subject string) string {
	if strings.HasPrefix(strings.ToLower(subject), "re:") {
		return subject
	}
	return "Re: " + subject
}

// NewLetter is a mail with no recipient, subject or body. It answers the last of a [Lineage], if there is one.
func (a *Account) NewLetter(id string, lineage []string) *gomail.Msg {
	letter := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	letter.FromMailAddress(a.From)
	letter.SetMessageIDWithValue(id)
	if n := len(lineage); n > 0 {
		letter.SetGenHeader(gomail.HeaderInReplyTo, "<"+lineage[n-1]+">")
		letter.SetGenHeader(gomail.HeaderReferences, "<"+strings.Join(lineage, "> <")+">")
	}
	return letter
}
