package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.mau.fi/whatsmeow"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const (
	botNumber = "+15550000001"
	ann       = "+15550000101"
	bob       = "+15550000999"
)

func TestMain(m *testing.M) {
	whatsmeow.WACertPubKey = *rootKey().Pub // Only this binary trusts the stand-in.
	plugintest.Main(m, plugin)
}

func warns(t testing.TB, account *reefv1.Account, keys ...string) {
	t.Helper()
	if !slices.EqualFunc(account.GetWarnings(), keys, strings.Contains) {
		t.Errorf("got %q; want warnings of %q", account.GetWarnings(), keys)
	}
}

// voices says which of a message's files are voice notes, and what it quotes.
func voices(m *reefv1.Inbound) string {
	var voice []bool
	for _, file := range m.GetAttachments() {
		voice = append(voice, file.GetVoice())
	}
	return fmt.Sprint(voice, " ", m.GetQuoted())
}

func start(t *testing.T, settings object, dataDir string) *conformance.Channel {
	t.Helper()
	return conformance.Start(t, plugin(), plugintest.Options{Config: settings, DataDir: dataDir})
}

func deliver(t *testing.T, c *conformance.Channel, chat string, m *reefv1.Outbound) (string, error) {
	if m.GetAddress() == nil {
		m.Address = &reefv1.Address{Chat: chat}
	}
	sent, err := c.Deliver(t.Context(), m)
	return sent.GetId(), err
}

func logs(t *testing.T, c *conformance.Channel, words string) {
	t.Helper()
	testkit.Await(t, "the log to say "+words, func() bool { return strings.Contains(c.Log(), words) })
}
