package mailkit

import (
	"context"
	"errors"
	"io"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail/smtp"

	"github.com/reef/reef/sdk/chatapi"
)

// submit gives a connection that is logged in, and lasts as long as the context.
func (a *Account) submit(ctx context.Context) (*smtp.Client, error) {
	conn, err := a.SMTP.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer watch(conn, Patience)()
	client, err := smtp.NewClient(conn, a.SMTP.Host)
	if err == nil {
		err = client.Hello(DomainOf(a.From.Address))
	}
	if err == nil && a.SMTP.security == startTLS {
		err = client.StartTLS(a.SMTP.tls())
	}
	if err != nil {
		return nil, a.SMTP.unreachable(err)
	}
	offered, mechanisms := client.Extension("AUTH")
	if !offered { // It is a relay that knows this machine, or it will say so.
		return client, nil
	}
	// The endpoint has seen to it that only this machine is spoken to in the clear.
	auth := smtp.LoginAuth(a.Username, a.password, a.SMTP.Host, true)
	if slices.Contains(strings.Fields(strings.ToUpper(mechanisms)), "PLAIN") {
		auth = smtp.PlainAuth("", a.Username, a.password, a.SMTP.Host, true)
	}
	err = client.Auth(auth)
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= permanent {
		return nil, a.SMTP.refusedLogin(reply.Msg)
	}
	return client, a.smtpFailure(err)
}

// CheckSender logs in, and asks whether the account's address may send. The server's no is refused.
func (a *Account) CheckSender(ctx context.Context) (refused, err error) {
	client, err := a.submit(ctx)
	if err != nil {
		return nil, err
	}
	refused = a.smtpFailure(client.Mail("<" + a.From.Address + ">"))
	_ = client.Quit()
	return refused, nil
}

// Send gives a mail to all of the recipients or to none. Only a [chatapi.Interrupted] one may have gone.
func (a *Account) Send(ctx context.Context, letter io.WriterTo, to ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := a.submit(ctx)
	if err != nil {
		return err
	}
	data, err := write(client, a.From.Address, to, letter)
	if err != nil {
		return a.smtpFailure(err)
	}
	// Only the final dot commits a mail, so only a silence after it leaves any doubt.
	err = data.Close()
	if _, answered := errors.AsType[*textproto.Error](err); err != nil && !answered {
		return a.SMTP.Fail(chatapi.Interrupted, "broke off before answering", chatapi.Cause(err))
	}
	_ = client.Text.PrintfLine("QUIT") // To wait for the answer would risk a timeout, and with it a second copy.
	return a.smtpFailure(err)
}

// senderError came in answer to from_address.
type senderError struct{ error }

func (e senderError) Unwrap() error { return e.error }

// recipientError came in answer to an address.
type recipientError struct {
	error
	address string
}

func (e recipientError) Unwrap() error { return e.error }

// aboutSetUp reports whether a refusal would meet any mail, until the settings are mended. Many servers keep it until RCPT.
func aboutSetUp(err error) bool {
	_, ofSender := errors.AsType[senderError](err)
	says := func(words string) bool { return strings.Contains(strings.ToLower(err.Error()), words) }
	return ofSender || slices.ContainsFunc([]string{"sender address rejected", "relay access denied", "relaying denied", "relay not permitted"}, says)
}

// write sends all but the final dot.
func write(client *smtp.Client, from string, to []string, letter io.WriterTo) (io.Closer, error) {
	// A mail that is marked SMTPUTF8 bounces at any later server that lacks it.
	client.SkipSMTPUTF8(IsASCII(from + strings.Join(to, "")))
	if err := client.Mail("<" + from + ">"); err != nil {
		return nil, senderError{err}
	}
	for _, address := range to {
		if err := client.Rcpt("<" + address + ">"); err != nil {
			return nil, recipientError{err, address}
		}
	}
	data, err := client.Data()
	if err == nil {
		_, err = letter.WriteTo(data)
	}
	return data, err
}

// SMTP's codes.
const (
	permanent    = 500
	loginMissing = 530
	// dailyLimit is the status with which Gmail refuses, as if for good, what it will take tomorrow.
	dailyLimit = "5.4.5 "
)

// smtpFailure is for a mail that provably wasn't taken.
func (a *Account) smtpFailure(err error) error {
	if err == nil {
		return nil
	}
	reply, answered := errors.AsType[*textproto.Error](err)
	if !answered {
		return a.SMTP.Lost(err)
	}
	kind := chatapi.Refused
	switch {
	case reply.Code < permanent:
		kind = chatapi.Unreachable
	case strings.HasPrefix(reply.Msg, dailyLimit):
		kind = chatapi.RateLimited
	case reply.Code == loginMissing || aboutSetUp(err):
		kind = chatapi.Auth
	}
	what := "answered " + strconv.Itoa(reply.Code)
	if recipient, ok := errors.AsType[recipientError](err); ok {
		what += " for " + recipient.address
	}
	return a.SMTP.Fail(kind, what, reply.Msg)
}
