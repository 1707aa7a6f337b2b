package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"mime"
	"net/url"

	gomail "github.com/wneessen/go-mail"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// threadsPerPerson is how many threads' worth of replies one address gets in a day. Some robots begin a thread with each answer.
const threadsPerPerson = 4

// Deliver answers in a thread or, without one, begins one.
func (b *bot) Deliver(ctx context.Context, out *reefv1.Outbound) (string, error) {
	chat, name := out.GetAddress().GetChat(), out.GetAddress().GetThread()
	to, _ := url.PathUnescape(chat)
	if to = canonical(cmp.Or(to, out.GetAddress().GetUser())); !mailkit.IsPlain(to) {
		return "", reefv1.Failf(chatapi.NotFound, "%q isn't a mail address", mailkit.Clip(cmp.Or(to, chat), mailkit.MaxLine))
	}
	if name != "" && !isDigest(name) {
		name = digest(name)
	}
	t, err := b.threadToAnswer(ctx, chat, name)
	if err != nil {
		return "", err
	}
	// A second try has the same id, by which many mailboxes drop it.
	key := digest(cmp.Or(out.GetIdempotencyKey(), rand.Text()))
	id := ownID(cmp.Or(name, key), key, mailkit.DomainOf(b.account.From.Address))
	letter := b.letter(to, id, t)
	if err := fill(letter, out); err != nil {
		return "", err
	}
	if err := b.account.Send(ctx, letter, to); err != nil {
		return "", err
	}
	if name != "" {
		if err := b.threads.replied(ctx, chat, name); err != nil {
			b.log.Warn("A reply can't be counted", "cause", err)
		}
	}
	return id, nil
}

// threadToAnswer refuses for good at the cap, because a reply that was only put off would keep a loop going.
func (b *bot) threadToAnswer(ctx context.Context, chat, name string) (thread, error) {
	if name == "" {
		return thread{}, nil
	}
	t, err := b.threads.get(ctx, threadKey(chat, name))
	all, errAll := b.threads.get(ctx, threadKey(chat, ""))
	if err = cmp.Or(err, errAll); err != nil {
		return t, reefv1.Failf(chatapi.Unreachable, "the thread can't be read: %v", err)
	}
	if t.repliesToday() >= b.MaxReplies || all.repliesToday() >= threadsPerPerson*b.MaxReplies {
		return t, reefv1.Failf(chatapi.Refused, "this looks like a mail loop, with %d replies in the thread and %d to the address in a day: raise max_replies_per_thread if it isn't",
			t.repliesToday(), all.repliesToday())
	}
	return t, nil
}

// letter is a mail with its header and no body.
func (b *bot) letter(to, id string, t thread) *gomail.Msg {
	letter := b.account.NewLetter(id, t.References)
	_ = letter.To(to) // It has been checked.
	letter.SetGenHeader("X-Auto-Response-Suppress", "All")
	subject, submitted := cmp.Or(t.Subject, mailkit.OneLine(b.Subject)), "auto-generated"
	if t.Heard != 0 {
		subject, submitted = mailkit.ReplySubject(subject), "auto-replied"
	}
	letter.Subject(subject)
	letter.SetGenHeader("Auto-Submitted", submitted)
	return letter
}

func fill(letter *gomail.Msg, out *reefv1.Outbound) error {
	letter.SetBodyString(gomail.TypeTextPlain, out.GetText())
	if out.GetText() != "" && !out.GetPlain() {
		page, err := htmlOf(out.GetText())
		if err != nil {
			return reefv1.Failf(chatapi.BadMarkup, "%v", err)
		}
		letter.AddAlternativeString(gomail.TypeTextHTML, page)
	}
	for _, file := range out.GetAttachments() {
		kind, _, _ := mime.ParseMediaType(file.GetMediaType()) // Without one, the name decides.
		letter.AttachReadSeeker(cmp.Or(mailkit.OneLine(file.GetName()), "file"), bytes.NewReader(file.GetData()), gomail.WithFileContentType(gomail.ContentType(kind)))
	}
	return nil
}
