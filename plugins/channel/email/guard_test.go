package email

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"pgregory.net/rapid"
)

func (l letter) header() mail.Header {
	entity, err := message.Read(strings.NewReader(l.String()))
	if entity == nil {
		panic(err)
	}
	return mail.Header{Header: entity.Header}
}

func guardOf(server string) guard { return guard{own: []string{agent}, server: server} }

// expect wants no error, or one with these words.
func expect(t *testing.T, what string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v, want %q", what, err, words)
	}
}

func TestOnlyTheServersOwnVerdictCounts(t *testing.T) {
	t.Parallel()
	const (
		pass             = "dkim=pass header.d=example.com; dmarc=pass header.from=example.com"
		unjudged, failed = "no DKIM or DMARC verdict", "neither DMARC nor DKIM"
		mine, google     = "mx.bot.example", "mx.google.com"
	)
	own := func(text string) string { return results(mine+"; "+text) + received }
	apple := func(text string) string { return results("check.icloud.com; " + text) }
	fastmail := func(text string) string { return results("phl-mx-01.messagingengine.com;\n    " + text) }
	for name, c := range map[string]struct{ server, trace, want string }{
		"OpenDMARC above OpenDKIM":    {"", handOver + results(mine+"; dmarc=none (p=none dis=none) header.from=example.com") + own("dkim=pass (2048-bit key) header.d=example.com"), ""},
		"Gmail":                       {knownServer("imap.gmail.com"), received + results(google+";\n dkim=pass header.i=@example.com header.s=a;\n spf=neutral (google.com: no record) smtp.mailfrom=a@b.example"), ""},
		"Fastmail":                    {knownServer("imap.fastmail.com"), handOver + received + fastmail("x-csa=none") + fastmail("arc=none (no signatures found)") + fastmail(pass) + received, ""},
		"Microsoft":                   {nameless, received + results("spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=example.com; bot.example; dkim=none (message not signed)\n header.d=none;dmarc=pass action=none header.from=example.com;compauth=pass\n reason=100"), ""},
		"iCloud":                      {knownServer("imap.mail.me.com"), received + results(`bimi.icloud.com; bimi=skipped reason="no dmarc"`) + results("dmarc.icloud.com; dmarc=pass header.from=example.com"), ""},
		"Yahoo":                       {knownServer("imap.mail.yahoo.com"), received + results("atlas1.mail.yahoo.com; dmarc=pass(p=NONE) header.from=example.com;"), ""},
		"a named server":              {mine, received + results(mine+" 1; "+pass), ""},
		"iCloud with no DMARC record": {iCloud, received + apple("dmarc=none") + apple("dkim=pass header.d=example.net") + apple("dkim=pass header.d=example.com") + apple("spf=none") + received, ""},

		"the sender's, below iCloud's last": {iCloud, received + apple("dmarc=none") + apple("dkim=none") + apple("spf=none") + apple(pass), failed},
		"the sender's, below iCloud's line": {iCloud, received + apple("dmarc=none") + received + apple(pass), failed},
		"Received-SPF alone":                {"", "Received-SPF: Pass (mailfrom) envelope-from=ann@example.com\n" + received, unjudged},
		"no verdict":                        {"", received, unjudged},
		"the sender's, with none above":     {"", handOver + received + own(pass), unjudged},
		"with no record of its arrival":     {"", results(mine + "; " + pass), unjudged},
		"an arrival dressed as hand-over":   {"", "Received: from x with LMTP by mx.bot.example with ESMTP\n" + own(pass), unjudged},
		"another server's":                  {google, received + results("mx.google.com.example.net; "+pass), unjudged},
		"below another server's":            {google, received + results("relay.example; dkim=none") + results(google+"; "+pass), unjudged},
		"the sender's, below the server's":  {google, received + results(google+"; spf=none") + results(google+"; "+pass), failed},
		"below a bare none":                 {mine, received + results(mine+"; none") + results(mine+"; "+pass), failed},
		"below a malformed one":             {mine, received + results(mine+"; spf=none (") + results(mine+"; "+pass), unjudged},
		"SPF alone":                         {"", own("spf=pass smtp.mailfrom=ann@example.com"), failed},
		"another domain's passes":           {"", own("dkim=pass header.d=example.net; dmarc=pass header.from=ample.com"), failed},
		"a subdomain's signature":           {"", own("dkim=pass header.d=users.example.com"), failed},
		"a pass that names nobody":          {"", own("dkim=fail header.d=example.com; dkim=pass; dmarc=pass"), failed},
		"DKIM against DMARC":                {"", own("dkim=pass header.d=example.com; dmarc=fail header.from=example.com"), failed},
		"the domain as a local part":        {"", own("dkim=pass header.i=@example.com@example.net"), failed},
		"a comment within a name":           {"", own("dkim=pass header.d=example.com(.example.net header.s=x)"), failed},
		"a pass in a nested comment":        {"", own("spf=none (a (b) ; " + pass + " )"), failed},
	} {
		_, err := guardOf(c.server).admit(from(ann, "", nil).under(c.trace).header(), time.Now())
		expect(t, name, err, c.want)
	}
}

func TestWhatTheServerRepeatsOfTheSenderIsNoVerdict(t *testing.T) {
	t.Parallel()
	piece := rapid.SampledFrom([]string{"(", ")", ";", " ", `\"`, `\\`, "é", "\u00a0", "; dkim=pass header.d=example.com ", ";dmarc=pass header.from=example.com;"})
	rapid.Check(t, func(t *rapid.T) {
		sender := `"` + strings.Join(rapid.SliceOf(piece).Draw(t, "local part"), "") + `"@example.net`
		_, v := parseResults(fmt.Sprintf("mx; spf=pass (domain of %s allows it) smtp.mailfrom=%[1]s; dkim=none", sender))
		if len(v) != 2 || v.proves("example.com") || v.direct(ann, ann) {
			t.Fatalf("got %d results, or a proof", len(v))
		}
	})
}

func TestAProvenMailMustBeAPersonsAndForTheAgent(t *testing.T) {
	t.Parallel()
	const robot, unsealed = "automatic", "signature leaves out"
	dated := func(d time.Duration) fields { return fields{"Date": time.Now().Add(d).Format(time.RFC1123Z)} }
	for _, c := range []struct {
		fields fields
		want   string
	}{
		{fields{"To": "Bo <bo@example.net>", "Cc": "REEF+notes@Bot.Example"}, ""},
		{fields{"From": "ann@mail.example.com", "Auto-Submitted": "no (a person)"}, ""},
		{fields{"DKIM-Signature": "d=example.com; h=From : To:\n Date:Content-Type"}, ""},
		{dated(-2 * day), ""},
		{fields{"From": "ann@example.com, bo@example.com"}, "one address"},
		{fields{"From": ""}, "one address"},
		{fields{"From": "ann@example.com\nFrom: bo@example.com"}, "several From"},
		{fields{"To": agent + "\nTo: bo@example.net"}, "several To"},
		{fields{"From": `"bo@example.net"@example.com`}, "mistaken"},
		{fields{"From": "ann@\u212a.example.com"}, "mistaken"},
		{fields{"From": `"ann@example.com" <eve@example.net>`}, "neither DMARC"},
		{fields{"To": "eve@example.net", "Delivered-To": agent}, "neither To nor Cc"},
		{dated(-5 * day), "date"},
		{dated(2 * day), "date"},
		{fields{"Date": ""}, "date"},
		{fields{"To": "eve@example.net", "Cc": agent, "DKIM-Signature": "d=example.com; h=from:to:date:content-type"}, unsealed},
		{fields{"DKIM-Signature": "d=example.com; h=from:to:date:content-type\nDKIM-Signature: d=example.com; h=from:date"}, unsealed},
		{fields{"DKIM-Signature": "d=example.com; h=from:to:date:content-type; l=10"}, "some of the body"},
		{fields{"DKIM-Signature": "d=example.com; h=from:to:date"}, "leaves out Content-Type"},
		{fields{"DKIM-Signature": "d=example.com; h=from:to:date", "Content-Type": ""}, "leaves out Content-Type"},
		{fields{"DKIM-Signature": "d=example.com; h=from:to:date:content-type", "Content-Transfer-Encoding": "base64"}, "leaves out Content-Transfer"},
		{fields{"From": "J\xfcrgen <ann@example.com>", "To": "\"Ren\xe9\" <bo@example.net>, " + agent}, ""},
		{fields{"From": "j\xfcrgen@example.com"}, "mistaken"},
		{fields{"From": "Reef+x@bot.example"}, "own address"},
		{fields{"From": "MAILER-DAEMON@example.com"}, robot},
		{fields{"From": "no-reply@example.com"}, robot},
		{fields{"Auto-Submitted": "auto-replied; owner-email=ann"}, robot},
		{fields{"Precedence": "Bulk"}, robot},
		{fields{"List-Id": "<all.example.com>"}, robot},
		{fields{"X-Autoreply": "yes"}, robot},
		{fields{"Return-Path": "<>"}, robot},
		{fields{"Content-Type": "multipart/report; report-type=disposition-notification; boundary=b"}, robot},
	} {
		_, err := guardOf("").admit(from(ann, "", c.fields).header(), time.Now())
		expect(t, fmt.Sprint(c.fields), err, c.want)
	}
}

func TestAnUnsignedToNeedsSPFForTheSendersAddress(t *testing.T) {
	t.Parallel()
	const dmarc = "dmarc=pass header.from=example.com"
	spf := func(envelope string) string { return results("mx.icloud.com; spf=pass smtp.mailfrom=" + envelope) }
	policy := func(text string) string { return "Received-SPF: " + text + "; receiver=<UNKNOWN>\n" }
	signed := results("mx.icloud.com; " + dmarc)
	for trace, want := range map[string]bool{
		signed + spf("Ann@example.com") + received:                                  true,
		received + signed + spf(ann):                                                true,
		"Return-Path: <ann@example.com>\n" + signed + spf("example.com") + received: true,
		signed + policy("Pass (mailfrom) identity=mailfrom; helo=out.example.com;\n envelope-from=ann@example.com") + received: true,

		signed + spf("eve@example.com") + received:                                                                        false,
		"Return-Path: <eve@example.com>\n" + signed + spf("example.com") + received:                                       false,
		"Return-Path: <ann@example.com>\n" + signed + spf("example.net") + received:                                       false,
		signed + received + policy("Pass (mailfrom) envelope-from=ann@example.com"):                                       false,
		signed + policy("Softfail (mailfrom) envelope-from=ann@example.com") + received:                                   false,
		signed + policy("Pass (helo) identity=helo; envelope-from=ann@example.com") + received:                            false,
		signed + policy("Pass (mailfrom) helo=x;envelope-from=ann@example.com; envelope-from=eve@example.net") + received: false,
	} {
		l := from(ann, "", fields{"DKIM-Signature": "d=example.com; h=from:date:content-type"}).under(trace)
		if _, err := guardOf(iCloud).admit(l.header(), time.Now()); (err == nil) != want {
			t.Errorf("got %v under\n%s", err, trace)
		}
	}
}
