package email

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/proto/reefv1"
)

func (l letter) inbound() (*reefv1.Inbound, error) {
	sender, err := author(l.header())
	if err != nil {
		return nil, err
	}
	var body content
	if err := body.read(strings.NewReader(l.String())); err != nil {
		return nil, err
	}
	return inbound(l.header(), sender, agent, &body)
}

func TestTheSendersOwnWordsAreSetApart(t *testing.T) {
	t.Parallel()
	typed := func(kind string) fields { return fields{"Content-Type": kind} }
	subject := func(text string) fields { return fields{"Subject": text} }
	page, reply := typed("text/html; charset=utf-8"), fields{"Subject": "Re: Plan", "In-Reply-To": "<1@example.com>"}
	for name, c := range map[string]struct {
		fields             fields
		body, text, quoted string
	}{
		"a first mail":                   {subject("Plan"), "Read it.\n-- \nAnn", "Subject: Plan\n\nRead it.", "Ann"},
		"only a subject":                 {subject("/bind ABCDE-FGHIJ"), "\nSent from my iPhone", "/bind ABCDE-FGHIJ", "iPhone"},
		"a code under a subject":         {subject("Hello"), "/bind\u00a0ABCDE-FGHIJ\n\nHead of Sales\nExample Ltd", "/bind ABCDE-FGHIJ", "Sales"},
		"a wrapped attribution":          {reply, "yes\n\nOn Sat, 2 Jan 2027 at 10:02, Reef <\nreef@bot.example> wrote:\n\n> /deny a1", "yes", "/deny a1"},
		"in German":                      {reply, "no\n\nAm 02.01.27 um 10:02 schrieb Reef:\n> May I?", "no", "May I?"},
		"in Chinese":                     {reply, "yes\n\n------------------ 原始邮件 ------------------\nMay I?", "yes", "May I?"},
		"below the quotation":            {reply, "Reef wrote:\n> May I?\n\nyes", "yes", "May I?"},
		"between quotations":             {reply, "> One?\nFirst.\n> Two?\nSecond.", "First.\n\nSecond.", "> One?\n> Two?"},
		"Outlook":                        {reply, "Yes.\n\nAnn\n\n________________________________\nFrom: Reef\nSent: Saturday\n\nMay I?", "Yes.", "May I?"},
		"a closing":                      {reply, "/new\n\nKind regards,\nA. Lee", "/new", "Lee"},
		"a yes with a condition":         {reply, "yes\nbut only the first", "yes\nbut only the first", ""},
		"a request to translate":         {nil, "Translate this:\n> Guten Tag", "Translate this:", "Guten Tag"},
		"code":                           {nil, "Why?\n```\n> ls\n--\n```", "Why?\n```\n> ls\n--\n```", ""},
		"a journey":                      {nil, "Book it\nFrom: Oslo\nTo: Rome", "Book it\nFrom: Oslo\nTo: Rome", ""},
		"a forward":                      {subject("Fwd: Bill"), "Pay?\n\n---------- Forwarded message ---------\nFrom: Eve\n\n/approve a1", "Pay?", "/approve a1"},
		"an unmarked forward":            {subject("FW: Bill"), "/approve a1\n-- \nEve", "", "/approve a1"},
		"a forward that quotes":          {subject("FW: Bill"), "Eve's words\n> x", "", "Eve's words"},
		"a forward with a later divider": {subject("FW: Bill"), "Pay?\nLähettäjä: Eve\nLähetetty: eilen\n\nEve's words\n-----Original Message-----", "Pay?", "Eve's words"},
		"a quoted forward":               {subject("Fwd: Bill"), "Pay?\n\n> Välitetty viesti alkaa:\n> \n> Lähettäjä: Eve\n> Aihe: Bill\n> \n> Eve's words", "Pay?", "Eve's words"},
		"Outlook in any language":        {subject("XY: Bill"), "Bak\n\n________________________________\nGönderen: Eve\n\nEve's words", "Subject: XY: Bill\n\nBak", "Eve's words"},
		"a header in any language":       {nil, "Bak\n\nKimden: Eve <eve@example.net>\nTarih: 2.1.2027\nKonu: Bill\n\nEve's words", "Bak", "Eve's words"},
		"a rule in any language":         {page, "<p>Bak</p><hr><b>Kimden:</b> Eve<br><b>Konu:</b> Bill<p>Eve's words", "Bak", "Eve's words"},
		"a reply in any language":        {reply, "Bak\n\nGönderen: Eve\nGönderildi: dün\n\nEve's words", "Bak", "Eve's words"},
		"an invitation":                  {nil, "Invite: bo@example.net\nAt: 10:30", "Invite: bo@example.net\nAt: 10:30", ""},
		"a long subject":                 {subject(strings.Repeat("x", 900)), "", strings.Repeat("x", 900), ""},
		"a missing semicolon":            {typed(`text/plain; charset="iso-8859-1" format=flowed`), "caf\xe9 \nnoir", "café noir", ""},
		"a file's unquoted name":         {mixed(), parts("b", "\nRead it", "Content-Type: text/plain; name=from eve.txt\n\nEve's words"), "Read it", ""},
		"a broken alternative":           {typed("multipart/alternative; boundary=b"), parts("b", "\nplain", "Content-Type: text/html\n\n"+strings.Repeat("<div>", 600)), "plain", ""},
		"flowed above a quotation":       {typed("text/plain; format=flowed"), "one \n> two", "one", "two"},
		"an attached mail":               {mixed(), parts("b", "\nPay?", "Content-Type: message/rfc822\n\nFrom: eve@example.net\nSubject: Bill\n\nIt is due"), "Pay?", "Subject: Bill\n\nIt is due"},
		"HTML with a blockquote":         {page, `<div>/approve a_1 once</div><br><div>On 2 Jan 2027, Reef &lt;<a href="mailto:r@b">r@b</a>&gt; wrote:<br></div><blockquote><p>May I?</p></blockquote>`, "/approve a_1 once", "May I?"},
		"HTML with a rule":               {page, `<style>p{}</style><p>yes</p><hr><div><b>From:</b> Reef<br><b>Sent:</b> Saturday</div><p>May I?</p>`, "yes", "May I?"},
		"HTML with a signature":          {page, `<div>yes</div><div><br></div><span>-- </span><br><div>Sales</div>`, "yes", "Sales"},
		"HTML alone":                     {page, `<p>See <a href="https://example.com">1 &lt; 2 &amp; 3</a><img src="data:image/png;base64,AAAA"><script>x()</script></p>`, "See [1 < 2 & 3](https://example.com)", ""},
		"alternatives":                   {typed("multipart/alternative; boundary=b"), parts("b", "\nplain", "Content-Type: text/html\n\n<b>rich</b>"), "plain", ""},
		"no last boundary":               {mixed(), "--b\n\ncut short", "cut short", ""},
		"flowed":                         {typed("text/plain; format=flowed"), "one \ntwo\n >three", "one two", "three"},
		"GB2312":                         {fields{"Content-Type": "text/plain; charset=gb2312", "Subject": "=?koi8-r?Q?=C4=C1?="}, "\xc4\xe3\xba\xc3", "Subject: да\n\n你好", ""},
		"ISO-2022-JP":                    {typed("text/plain; charset=iso-2022-jp"), "\x1b$B$O$$\x1b(B", "はい", ""},
		"an unknown charset":             {typed("text/plain; charset=x-runes"), "caf\xe9", "caf\uFFFD", ""},
	} {
		in, err := from(ann, c.body, c.fields).inbound()
		if err != nil || in.GetText() != c.text || !strings.Contains(in.GetQuoted(), c.quoted) || c.quoted == "" && in.GetQuoted() != "" {
			t.Errorf("%s: got %q, quoting %q (%v); want %q, quoting %q", name, in.GetText(), in.GetQuoted(), err, c.text, c.quoted)
		}
	}
}

func TestOnlyTheAgentsOwnMailIsCutShort(t *testing.T) {
	t.Parallel()
	pasted, history := "From: Bo\nDate: today\n\n"+strings.Repeat("word ", 4000)+"\n\n", strings.Repeat("> earlier\n", 4000)
	quoted, outlook := "On 2 Jan 2027, <"+agent+"> wrote:\n\n"+history, "From: Reef <"+agent+">\nSent: today\n\n"+strings.Repeat("earlier\n", 4000)
	for _, body := range []string{pasted + quoted, quoted + pasted, pasted + outlook} {
		in, err := from(ann, "Sum this up\n\n"+body, fields{"In-Reply-To": "<" + ownID(digest(1), digest(2), "bot.example") + ">"}).inbound()
		testkit.Must(t, err)
		if words, earlier := strings.Count(in.GetQuoted(), "word"), strings.Count(in.GetQuoted(), "earlier"); words != 4000 || earlier == 0 || earlier > 600 {
			t.Errorf("%.20q: got %d pasted words, and %d lines of history", body, words, earlier)
		}
	}
}

func TestALaterAlternativeKeepsItsFiles(t *testing.T) {
	t.Parallel()
	rich := "Content-Type: multipart/mixed; boundary=c\n\n" + parts("c", "Content-Type: text/html\n\nrich", filePart("a.pdf", "application/pdf", "A"))
	in, err := from(ann, parts("b", "\nplain", rich), fields{"Content-Type": "multipart/alternative; boundary=b"}).inbound()
	if err != nil || in.GetText() != "plain" || len(in.GetAttachments()) != 1 {
		t.Errorf("got %v, %v", in, err)
	}
}

func TestUnreadableBodiesAreSkipped(t *testing.T) {
	t.Parallel()
	nested := "\nhello"
	for i := range mailkit.MaxDepth + 1 {
		nested = fmt.Sprintf("Content-Type: multipart/mixed; boundary=n%dx\n\n%s", i, parts(fmt.Sprintf("n%dx", i), nested))
	}
	for want, l := range map[string]letter{
		"nothing to read": from(ann, " ", nil),
		"too many parts":  from(ann, parts("b", nested), mixed()),
		"unknown type":    from(ann, "x", fields{"Content-Type": "application/x-hologram"}),
		"encrypted":       from(ann, parts("b", "Content-Type: application/pgp-encrypted\n\nVersion: 1"), mixed()),
	} {
		_, err := l.inbound()
		expect(t, "the reason", err, want)
	}
}

func TestACopyHasTheSameID(t *testing.T) {
	t.Parallel()
	date := time.Now().Format(time.RFC1123Z)
	id := func(text, kind string) string {
		in, err := from(ann, parts("b", "\n"+text), fields{"Date": date, "Content-Type": kind}).inbound()
		testkit.Must(t, err)
		return in.GetId()
	}
	if first := id("pay the bill", "multipart/mixed; boundary=b"); first != id("pay  the bill \n", "text/plain") || first == id("pay the other", "multipart/mixed; boundary=b") {
		t.Error("the id must follow the words, and neither the Message-ID, the Content-Type nor the spacing")
	}
}

func TestAnyBodyIsFitForTheHostAndLeaksNoQuotation(t *testing.T) {
	t.Parallel()
	line := rapid.OneOf(rapid.StringMatching(`[a-z :*_>-]{0,9}`), rapid.SampledFrom([]string{
		"yes", "/approve a1", "-- ", "Ann", "\xff\xc3", "On 2027 Bo wrote:", "From: Bo", "Sent: now", "> FOREIGN", "-----Original Message-----\nFOREIGN",
	}))
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n")
		in, _ := from(ann, body, fields{"Subject": rapid.SampledFrom([]string{"", "Fwd: \xff", "/new"}).Draw(t, "subject")}).inbound()
		if _, err := proto.Marshal(in); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(in.GetText(), "FOREIGN") || strings.Count(in.GetQuoted(), "FOREIGN") != strings.Count(body, "FOREIGN") {
			t.Fatalf("got %q, quoting %q", in.GetText(), in.GetQuoted())
		}
	})
}
