package email

import (
	"crypto/rand"
	"testing"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const (
	agent    = mailtest.Address
	ann      = "ann@example.com"
	password = mailtest.Password
)

type object = map[string]any

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type provider struct {
	*mailtest.Provider
	t *testing.T
}

func newProvider(t *testing.T, moreConfig ...string) *provider {
	return &provider{mailtest.NewProvider(t, moreConfig...), t}
}

func (p *provider) receiveIn(folder string, l letter, options *imap.AppendOptions) {
	p.Append(folder, l.String(), options)
}

func (p *provider) start(changes object) *conformance.Channel {
	return conformance.Start(p.t, Plugin(), plugintest.Options{Config: p.Settings(changes), Env: p.Env(), DataDir: p.t.TempDir()})
}

func (p *provider) receive(l letter) { p.receiveIn("INBOX", l, nil) }

func (p *provider) unseen() int {
	status, err := p.Client.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
	testkit.Must(p.t, err)
	return int(*status.NumUnseen)
}

func deliver(t *testing.T, channel *conformance.Channel, to *reefv1.Address, text string) error {
	_, err := channel.Deliver(t.Context(), &reefv1.Outbound{IdempotencyKey: rand.Text()[:24], Address: to, Text: text})
	return err
}
