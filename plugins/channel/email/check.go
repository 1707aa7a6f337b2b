package email

import (
	"context"
	"errors"
	"fmt"

	"github.com/reef/reef/proto/reefv1"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// sampleSize is how many of the newest mails show what the server does.
const sampleSize = 10

// Check logs in to both servers, and looks whether the one that receives gives verdicts. It changes no flag.
func (b *bot) Check(ctx context.Context) (*reefv1.Account, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	box, err := b.open(ctx, true)
	if err != nil {
		return nil, err
	}
	refused, err := b.account.CheckSender(ctx)
	if err != nil {
		return nil, err
	}
	account := &reefv1.Account{Name: b.account.From.Address}
	if refused != nil {
		account.Warnings = append(account.Warnings, "It may not send as from_address. "+reefv1.ErrorText(refused))
	}
	sample, err := b.sample(box)
	if warning := b.guard.advice(sample); warning != "" {
		account.Warnings = append(account.Warnings, warning)
	}
	return account, err
}

// sample is people's newest mails that can be read, oldest first.
func (b *bot) sample(box *mailbox) (heads []mailkit.Head, err error) {
	uids, err := box.newest(sampleSize)
	for _, uid := range uids {
		h, err := box.head(uid)
		if err != nil {
			continue
		}
		if from, err := author(h.Header); err == nil && !b.guard.isOwn(from) && !automatic(h.Header, from.Address) {
			heads = append(heads, h)
		}
	}
	return heads, err
}

// advice says what keeps the guard from admitting mail, if anything.
func (g guard) advice(sample []mailkit.Head) string {
	if len(sample) == 0 && g.server == "" {
		return "There is no mail yet to show whether the server checks senders: send one from another provider, and run this again"
	} else if len(sample) == 0 {
		return ""
	}
	newest := sample[len(sample)-1]
	id, _ := parseResults(newest.Get(resultsHeader))
	unjudged := 0
	for _, h := range sample {
		if len(verdictOf(h.Header, g.server)) == 0 {
			unjudged++
		}
	}
	switch _, err := g.admit(newest.Header, newest.Arrived); {
	case errors.Is(err, errNoVerdict) && len(verdictOf(newest.Header, id)) > 0:
		return fmt.Sprintf("The newest mail has a verdict from %q, which isn't known to be your server. If it is, and gives one on every mail, set authserv_id = %[1]q", mailkit.Clip(id, mailkit.MaxLine))
	case errors.Is(err, errNoVerdict):
		return "The server put no verdict in Authentication-Results on the newest mail, and such mail is skipped: have it check DKIM and DMARC, as Rspamd does. Mail from its own users often has none"
	case err != nil:
		return fmt.Sprintf("Mail like the newest, from %q, is skipped: %v", mailkit.Clip(newest.Get("From"), mailkit.MaxLine), err)
	case unjudged > 0 && g.server != "":
		return fmt.Sprintf("%d of the newest %d mails have no verdict from %s. Whoever sends mail that the server doesn't check could forge one: have it check all", unjudged, len(sample), g.server)
	}
	return ""
}
