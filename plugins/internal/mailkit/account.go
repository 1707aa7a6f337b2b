// Package mailkit is what the email channel and the mail skill share: IMAP and SMTP connections, and the reading of a mail.
package mailkit

import (
	"cmp"
	"errors"
	"net/mail"
	"strings"

	"github.com/reef/reef/sdk/chatapi"
)

// MaxFileMB comes to the usual limit of 25 MB a mail, once it is in base64.
const MaxFileMB = 17

// Servers are the settings that say where an account is.
type Servers struct {
	IMAPHost     string `json:"imap_host,omitempty" ask:"true" jsonschema:"From your mail provider, such as imap.gmail.com"`
	SMTPHost     string `json:"smtp_host,omitempty" ask:"true" jsonschema:"Such as smtp.gmail.com, or HOST:587"`
	IMAPPort     int    `json:"imap_port,omitempty" default:"993" min:"1" max:"65535" jsonschema:"The IMAP server's port."`
	SMTPPort     int    `json:"smtp_port,omitempty" default:"465" min:"1" max:"65535" jsonschema:"The SMTP server's port."`
	IMAPSecurity string `json:"imap_security,omitempty" enum:"tls,starttls,none" jsonschema:"When unset, by the port. none is only for this machine."`
	SMTPSecurity string `json:"smtp_security,omitempty" enum:"tls,starttls,none" jsonschema:"When unset, by the port. none is only for this machine."`
	SMTPTLS      bool   `json:"smtp_tls,omitempty" default:"true" jsonschema:"False means no TLS on this machine, and elsewhere STARTTLS on any port but 465."`
}

// Account is a mailbox, and the way to send from it.
type Account struct {
	IMAP, SMTP Endpoint
	From       *mail.Address
	Username   string
	password   string
}

// Account checks the settings, which are those of the named table, and connects to nothing.
func (s Servers) Account(table, username, password, from string) (a *Account, err error) {
	hint := "add it to [" + table + "] in config.toml"
	if err := cmp.Or(
		chatapi.Need("imap_host", &s.IMAPHost, hint), chatapi.Need("smtp_host", &s.SMTPHost, hint),
		chatapi.Need("username", &username, hint), chatapi.Need("password", &password, hint),
	); err != nil {
		return nil, err
	}
	a = &Account{Username: username, password: password}
	if a.From, err = mail.ParseAddress(cmp.Or(strings.TrimSpace(from), username)); err != nil {
		return nil, errors.New("from_address isn't an address: write it like name@example.com, or Name <name@example.com>")
	}
	if a.IMAP, err = a.endpoint("imap", s.IMAPHost, s.IMAPPort, s.IMAPSecurity, true); err != nil {
		return nil, err
	}
	a.SMTP, err = a.endpoint("smtp", s.SMTPHost, s.SMTPPort, s.SMTPSecurity, s.SMTPTLS)
	return a, err
}

// Addresses are the account's own, [Untagged].
func (a *Account) Addresses() []string {
	return []string{Untagged(a.From.Address), Untagged(a.Username)}
}
