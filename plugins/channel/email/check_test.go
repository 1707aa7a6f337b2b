package email

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/proto/reefv1"

	"github.com/reef/reef/plugins/internal/mailkit"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	p.receive(from(ann, "hello", nil).under(received + results("mx.bot.example; dkim=pass header.d=example.com")))
	p.receive(from(agent, "its own", nil).under(received))
	for want, settings := range map[string]object{
		`set authserv_id = "mx.bot.example"`: nil,
		agent + " [] <nil>":                  {"authserv_id": " MX.bot.example ", "imap_host": " " + p.Address("imaps") + "/", "imap_port": 1, "from_address": ""},
		"can't open imap_folder":             {"imap_folder": "Missing"},
		"imap_security":                      {"imap_port": p.Ports["imap"]},
	} {
		account, err := p.start(settings).Check(t.Context(), &reefv1.Empty{})
		if got := fmt.Sprintf("%s %v %v", account.GetName(), account.GetWarnings(), err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if p.unseen() != 2 {
		t.Error("it marked a mail as seen")
	}
}

func TestAdvice(t *testing.T) {
	t.Parallel()
	arrived := func(l letter) mailkit.Head { return mailkit.Head{Header: l.header(), Arrived: time.Now()} }
	good, bare := arrived(from(ann, "", nil)), arrived(from(ann, "", nil).under(received))
	failed := arrived(from(ann, "", nil).under(results("mx.bot.example; dkim=none") + received))
	for _, c := range []struct {
		server, want string
		sample       []mailkit.Head
	}{
		{"", "no mail yet", nil},
		{"", "put no verdict", []mailkit.Head{good, bare}},
		{"", "neither To nor Cc", []mailkit.Head{arrived(from(ann, "", fields{"To": "alias@bot.example"}))}},
		{"", "leaves out To", []mailkit.Head{arrived(from(ann, "", fields{"DKIM-Signature": "d=example.com; h=from"}))}},
		{"", "set up DKIM", []mailkit.Head{failed}},
		{"mx.bot.example", "could forge one", []mailkit.Head{bare, good}},
		{"", "", []mailkit.Head{bare, good}},
	} {
		if got := guardOf(c.server).advice(c.sample); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
