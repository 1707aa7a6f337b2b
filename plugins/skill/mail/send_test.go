package mail

import (
	"bytes"
	"net"
	netmail "net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-smtp"
	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
)

func (f *fixture) newest(folder string) string {
	f.Helper()
	return f.call("mail_read", object{"id": column(f.call("mail_list", object{"folder": folder}), 0)[0]})
}

func TestSend(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(filepath.Join(f.root, "潮.pdf"), []byte("%PDF\x00\n"), 0o600))
	text := "Grüße\n.\nQUIT\n" + strings.Repeat("x", 2000)
	args := object{
		"to": `"Lée, Ann" <` + ann + ">; " + bo + ";", "cc": "cy@example.org, ANN@example.com", "bcc": "di@example.org",
		"subject": "Café", "text": text, "attachment": f.path("潮.pdf"),
	}
	f.holds(f.preview("mail_send", args), "To: "+ann+`, named "Lée, Ann"`+"\nTo: "+bo+"\nCc: cy@example.org\nBcc: di@example.org\nSubject: Café\n", "潮.pdf", "\n\n"+text)
	f.equal(len(f.SentTo(ann)), 0)

	f.call("mail_send", args)
	got := f.SentTo(ann)[0]
	f.equal(got.To, []string{ann, bo, "cy@example.org", "di@example.org"})
	f.equal([]any{mailkit.SubjectOf(got.Header), got.Text, got.Names, string(got.Files[0])}, []any{"Café", text, "[潮.pdf]", "%PDF\x00\n"})
	f.equal(got.Has("Bcc") || got.Has("Auto-Submitted"), false)
	f.holds(f.newest("sent"), "Bcc: di@example.org", "Attachment 1", text)
	f.equal(f.subjects(object{"folder": "sent", "unread": true}), "[]")

	f.restart(object{"save_sent": false})
	f.call("mail_send", args)
	f.equal([]any{len(f.SentTo(ann)), f.count("Sent")}, "[2 1]")
}

func TestReplies(t *testing.T) {
	f := newFixture(t)
	id := f.receive("From: " + ann + "\nReply-To: list@example.com\nTo: Reef+x@bot.example, " + bo + "\nCc: cy@example.org, list@example.com\n" +
		"Subject: =?utf-8?Q?Plan=0D=0ABcc:_eve?=\nMessage-ID: <2@example.com>\nReferences: <1@example.com>\n\nWell?\n")
	all := object{"reply_to": id, "reply_all": true, "text": "Yes"}
	f.holds(f.preview("mail_send", all), "To: list@example.com\nCc: "+bo+"\nCc: cy@example.org\nSubject: Re: Plan Bcc: eve\n")
	f.call("mail_send", all)
	f.call("mail_send", object{"reply_to": id, "text": "Only you"})
	f.call("mail_send", object{"reply_to": column(f.call("mail_list", object{"folder": "sent"}), 0)[0], "text": "And more"})
	got := f.SentTo("list@example.com")
	f.equal([]any{got[0].To, got[1].To, got[2].To}, "[[list@example.com "+bo+" cy@example.org] [list@example.com] [list@example.com]]")
	f.equal([]string{got[0].Get("In-Reply-To"), got[0].Get("References"), got[2].Get("In-Reply-To"), got[2].Get("Subject")},
		[]string{"<2@example.com>", "<1@example.com> <2@example.com>", got[1].Get("Message-ID"), "Re: Plan Bcc: eve"})
	f.holds(f.call("mail_list", nil), "unread, answered")

	torn := f.receive("From: " + ann + "\nCc: <<\n\nx\n")
	f.fails("mail_send", object{"reply_to": torn, "reply_all": true, "text": "x"}, "Cc can't be read")
	f.call("mail_send", object{"reply_to": torn, "text": "x"})
}

func TestADraftIsNotSent(t *testing.T) {
	f := newFixture(t)
	f.call("mail_draft", object{"reply_to": f.receive(note("plan")), "bcc": bo, "text": "Perhaps"})
	f.holds(f.newest("drafts"), "To: "+ann, "Bcc: "+bo, "Re: plan", "Perhaps")
	f.call("mail_draft", object{"text": "To whom?"})
	_, err := f.Client.Select("Drafts", nil).Wait()
	f.must(err)
	found, err := f.Client.Search(&imap.SearchCriteria{Flag: []imap.Flag{imap.FlagDraft}}, nil).Wait()
	f.must(err)
	f.equal([]int{len(found.AllSeqNums()), len(f.SentTo(ann))}, "[2 0]")
}

func TestWhatCantBeSentGoesToNobody(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(filepath.Join(f.root, "big"), nil, 0o600))
	f.must(os.Truncate(filepath.Join(f.root, "big"), mailkit.MaxFileMB<<20+1))
	for reason, args := range map[string]object{
		"one line":                            {"to": ann, "subject": "a\r\nBcc: " + bo},
		"to isn't a list":                     {"to": ann + "\r\nBcc: " + bo},
		"cc isn't a list":                     {"to": ann, "cc": "Bo"},
		"plain mail address":                  {"to": ann + `, "a> b"@example.com`},
		"no recipient":                        {},
		"needs reply_to":                      {"to": ann, "reply_all": true},
		"over the 17 MB":                      {"to": ann, "attachment": f.path("big")},
		"no such file":                        {"to": ann, "attachment": f.path("missing")},
		"answered 550 for " + mailtest.Nobody: {"to": ann + "," + mailtest.Nobody},
	} {
		args["text"] = "x"
		f.fails("mail_send", args, reason)
		f.fails("mail_send", args, reason)
	}
	f.equal(len(f.SentTo(ann))+len(f.SentTo(bo)), 0)
}

func TestASendInDoubtIsNotRepeated(t *testing.T) {
	f := newFixture(t)
	var taken atomic.Int32
	silent := mailtest.NewWorld(t, func(c *smtp.Conn, _ string) error {
		taken.Add(1)
		return c.Conn().Close()
	})
	f.restart(object{"smtp_port": silent.Port, "smtp_security": "none"})
	f.fails("mail_send", object{"to": ann, "text": "Pay it"}, "unknown")
	f.restart(nil)
	f.fails("mail_send", object{"to": "Ann <" + ann + ">", "text": "Pay it\n"}, "may have gone")
	f.equal([]any{taken.Load(), len(f.SentTo(ann))}, "[1 0]")
	f.call("mail_send", object{"to": ann, "text": "Pay it, in case my last mail was lost"})
}

func TestAMailThatWentIsNoFailure(t *testing.T) {
	f := newFixture(t)
	silent := mailtest.Listen(t)
	t.Cleanup(func() { _ = silent.Close() })
	go func() {
		for conn, err := silent.Accept(); err == nil; conn, err = silent.Accept() {
			_ = conn.Close()
		}
	}()
	f.restart(object{"imap_port": silent.Addr().(*net.TCPAddr).Port})
	f.holds(f.call("mail_send", object{"to": ann, "text": "x"}), "Sent to "+ann, "Don't send it again")
}

func TestAReplyWhoseRecipientsWerentShownIsHeldBack(t *testing.T) {
	f := newFixture(t)
	f.must(f.Client.Create("Work", nil).Wait())
	f.Append("Work", crlf(note("plan")), nil)
	args := object{"reply_to": column(f.call("mail_list", object{"folder": "Work"}), 0)[0], "text": "x"}
	f.must(f.Client.Rename("Work", "Away", nil).Wait())
	f.holds(f.preview("mail_send", args), "Nothing would be sent")
	f.must(f.Client.Rename("Away", "Work", nil).Wait())
	f.fails("mail_send", args, "couldn't be shown")
	f.equal(len(f.SentTo(ann)), 0)
}

func TestTheServersOwnCopyIsEnough(t *testing.T) {
	f := newFixture(t)
	account, err := mailkit.Servers{IMAPHost: f.Address("imap"), IMAPSecurity: "none", SMTPHost: f.Address("smtp")}.Account(table, mailtest.Address, mailtest.Password, "")
	f.must(err)
	mail, err := (&letter{text: "x"}).encode(account)
	f.must(err)
	f.must(f.Client.Create("Sent Items", nil).Wait())
	f.Append("Sent Items", string(mail.theirs), nil)
	box, err := (&skill{account: account}).connect(t.Context())
	f.must(err)
	defer box.drop()
	f.must(box.keep(mail))
	f.equal(f.count("Sent Items"), 1)
}

func TestNoTextBecomesAHeader(t *testing.T) {
	t.Parallel()
	s := &skill{account: &mailkit.Account{From: &netmail.Address{Address: mailtest.Address}}}
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"\r", "\n", " ", `"`, "X-Evil: 1", "é", "a", "=?utf-8?Q?a=0D=0AX-Evil:_1?=", "\u2028"}), 0, 4)
	allowed := []string{"Date", "Mime-Version", "Message-Id", "Subject", "From", "To", "Content-Type", "Content-Transfer-Encoding"}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) string { return strings.Join(pieces.Draw(t, name), "") }
		l, err := s.compose(t.Context(), letterArguments{To: draw("name") + " <" + ann + ">", Subject: draw("subject"), Text: draw("text")})
		if err != nil {
			return
		}
		mail, _ := l.encode(s.account)
		got, err := netmail.ReadMessage(bytes.NewReader(mail.theirs))
		if err != nil {
			t.Fatal(err)
		}
		for key := range got.Header {
			if to, _ := got.Header.AddressList("To"); !slices.Contains(allowed, key) || len(to) != 1 || to[0].Address != ann {
				t.Fatalf("got %s", mail.theirs)
			}
		}
	})
}
