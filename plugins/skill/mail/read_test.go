package mail

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"pgregory.net/rapid"
)

func TestSearch(t *testing.T) {
	f := newFixture(t)
	on := func(day int, flags ...imap.Flag) *imap.AppendOptions {
		return &imap.AppendOptions{Time: time.Date(2026, 3, day, 12, 0, 0, 0, time.UTC), Flags: flags}
	}
	f.Append(inbox, crlf(note("high tide")), on(2, imap.FlagSeen))
	f.Append(inbox, crlf("From: "+bo+"\nSubject: =?gb2312?B?xOO6ww==?=\n\nthe tide is high\n"), on(3, imap.FlagFlagged))
	f.Append(inbox, crlf(note("oldest")), on(1))
	f.Append(inbox, crlf(note("deleted")), on(4, imap.FlagDeleted))
	for _, c := range []struct {
		args object
		want string
	}{
		{nil, "[你好 high tide oldest]"},
		{object{"query": "tide HIGH"}, "[你好 high tide]"},
		{object{"query": `"high tide"`}, "[high tide]"},
		{object{"query": "“high tide”"}, "[high tide]"},
		{object{"query": `From:ann@example.com subject:"high tide"`}, "[high tide]"},
		{object{"subject": "你好"}, "[你好]"},
		{object{"from": "ann@", "to": "reef@", "unread": true}, "[oldest]"},
		{object{"flagged": true, "folder": "inbox"}, "[你好]"},
		{object{"since": "2026-03-02", "before": "2026-03-03"}, "[high tide]"},
		{object{"query": "x\\\r\nA1 DELETE INBOX"}, "[]"},
	} {
		f.equal(f.subjects(c.args), c.want)
	}
	f.fails("mail_list", object{"since": "March"}, "isn't a day")
	f.fails("mail_list", object{"folder": "Nowhere"}, "no folder")
	f.restart(object{"password": "mistyped"})
	f.fails("mail_list", nil, "app password")
}

func TestPagesHoldWhileMailComesAndGoes(t *testing.T) {
	for name, config := range map[string]string{"sorted": "", "by UID": "imap_capability = IMAP4rev1"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, config)
			for i := range 9 {
				f.Append(inbox, crlf(note(fmt.Sprint(i))), nil)
			}
			var all []string
			for args := (object{"limit": 5}); args["cursor"] != ""; {
				page := f.within(512, "mail_list", args)
				all, args["cursor"] = append(all, column(page, 4)...), cursorOf(page)
				f.call("mail_update", object{"ids": column(page, 0), "action": "archive"})
				f.Append(inbox, crlf(note("later")), nil)
			}
			f.equal(all, "[8 7 6 5 4 3 2 1 0]")
			f.fails("mail_list", object{"cursor": "INBOX/1/10"}, "out of date")
		})
	}
}

func TestFolders(t *testing.T) {
	f := newFixture(t, "namespace inbox {\ninbox = yes\nseparator = /\nmailbox Gesendet {\nauto = create\nspecial_use = \\Sent\n}\n}")
	f.must(f.Client.Create("Büro/2026", nil).Wait())
	f.Append("Büro/2026", crlf(note("filed")), nil)
	f.Append("Gesendet", crlf(note("mine")), nil)
	f.holds(f.call("mail_list", object{"folders": true}), "Büro/2026 | 1 messages, 1 unread", "Gesendet | sent | 1", "INBOX | 0")
	f.equal(f.subjects(object{"folder": "sent"}), "[mine]")
	f.holds(f.call("mail_read", object{"id": column(f.call("mail_list", object{"folder": "büro/2026"}), 0)[0]}), "About filed")
}

func TestRead(t *testing.T) {
	f := newFixture(t)
	for text, want := range map[string]string{
		"Subject: =?koi8-r?Q?=C4=C1=0D=0ACc:_x?=\n\nx\n":                                    "Subject: да Cc: x\n",
		"Content-Type: text/plain; charset=shift_jis\n\n\x82\xcd\x82\xa2\n":                 "\n\nはい",
		"Content-Type: text/html\n\n<style>p{}</style><a href='https://example.com'>go</a>": "\n\n[go](https://example.com)",
		"Subject: Sealed\nContent-Type: application/pkcs7-mime\n\nAAAA\n":                   "it is encrypted",
		"Subject: Torn\nnot a header\n\nx\n":                                                "can't be read",
		"Content-Type: message/rfc822\n\n" + note("inner"):                                  "About inner",
		withFile("see", "=?utf-8?Q?caf=C3=A9.csv?=", "text/csv", "a,b"):                     "Attachment 1: \"café.csv\", text/csv, 3 bytes\n\nsee",
	} {
		f.holds(f.call("mail_read", object{"id": f.receive(text)}), want)
	}
	f.equal(len(f.subjects(object{"unread": true})), 7)
}

func TestANameCantPassForAnAddress(t *testing.T) {
	f := newFixture(t)
	for from, want := range map[string]string{
		`"boss@example.com <boss@example.com> ` + strings.Repeat("Chief ", 20) + `" <x@example.net>`: `x@example.net, named "boss@`,
		`"boss@example.com ` + strings.Repeat(".", 90) + `"@example.net`:                             `an odd address at "example.net"`,
		"=?utf-8?Q?boss=40example.com?=":                                                             `no valid address, but "boss@example.com"`,
	} {
		f.holds(f.call("mail_read", object{"id": f.receive("From: " + from + "\n\nx\n")}), "From: "+want)
		f.holds(f.call("mail_list", object{"limit": 1}), "| "+want)
	}
}

func TestHTMLIsAddedOnlyIfItSaysMore(t *testing.T) {
	f := newFixture(t)
	const page = "<a href='https://example.com/a/b/c'>Your flight</a> leaves at 09:40"
	for plain, times := range map[string]int{"Your mail program can't show HTML.": 1, "Your flight leaves at 09:40": 0} {
		text := f.call("mail_read", object{"id": f.receive("Content-Type: multipart/alternative; boundary=b\n\n--b\n\n" + plain + "\n--b\nContent-Type: text/html\n\n" + page + "\n--b--\n")})
		f.holds(text, plain, "leaves at 09:40")
		f.equal(strings.Count(text, "formatted version"), times)
	}
}

func TestALongMailIsReadInPartsAcrossRestarts(t *testing.T) {
	f := newFixture(t)
	text := strings.Repeat("潮汐 rises\n", 400) + "end"
	whole := ""
	for args := (object{"id": f.receive("Subject: Long\n\n" + text)}); args["cursor"] != ""; f.restart(nil) {
		part := f.within(2000, "mail_read", args)
		whole, args["cursor"] = whole+cursorNote.ReplaceAllString(part, ""), cursorOf(part)
	}
	f.holds(whole, "\n\n"+text)
}

func TestSaveAttachment(t *testing.T) {
	f := newFixture(t)
	text := withFile("see", "../../a.csv", "text/csv; charset=iso-8859-1", "caf\xe9\n")
	id := f.receive(text)
	for number, want := range []string{crlf(text), "caf\xe9\n"} {
		name := fmt.Sprint("in/", number)
		f.call("mail_save_attachment", object{"id": id, "attachment": number, "path": f.path(name)})
		got, err := os.ReadFile(filepath.Join(f.root, name))
		f.must(err)
		f.equal(string(got), want)
	}
	f.fails("mail_save_attachment", object{"id": id, "attachment": 1, "path": f.path("in/0")}, "exists already")
	f.fails("mail_save_attachment", object{"id": id, "attachment": 1, "path": f.path("in")}, "is a directory")
	f.fails("mail_save_attachment", object{"id": id, "attachment": 2, "path": f.path("b")}, "the message has 1")
	f.equal(f.subjects(object{"unread": true}), "[A file]")
}

func TestAnyIDNamesOneMessageOrNone(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := id{rapid.StringMatching(`[a-zü0-9][a-z0-9 /]{0,9}`).Draw(t, "folder"), rapid.Uint32().Draw(t, "validity"), imap.UID(rapid.Uint32().Draw(t, "uid"))}
		if got, err := parseID(want.String()); (err != nil) != (want.uid == 0) || err == nil && got != want {
			t.Fatalf("got %v, %v", got, err)
		}
		if got, err := parseID(want.String() + rapid.SampledFrom([]string{":*", ",2", "/", "9999999999"}).Draw(t, "tail")); err == nil {
			t.Fatalf("got %v", got)
		}
	})
}
