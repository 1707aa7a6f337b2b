package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/kv"
)

// Hooked is a channel with a webhook. It listens in the test's own process, where the clock can be faked.
type Hooked struct {
	sdk.Plugin
	stored []*reefv1.Inbound
}

// Hook starts a plugin with exactly these settings.
func Hook(t testing.TB, plugin sdk.Plugin, settings map[string]any, dataDir string) *Hooked {
	t.Helper()
	text, err := json.Marshal(settings)
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, plugin.Config))
	testkit.Must(t, plugin.Start(t.Context(), sdk.Env{Log: hclog.NewNullLogger(), DataDir: dataDir, Store: kv.Open(dataDir).Scope("")}))
	h := &Hooked{Plugin: plugin}
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait) // Until it ends, it may write to dataDir.
	listening.Go(func() {
		_ = plugin.Channel.Listen(t.Context(), "", func(batch *reefv1.Batch) error { // If it fails, so does each post.
			if messages := batch.GetMessages(); len(messages) > 0 {
				h.stored = append(h.stored, messages...)
			}
			return nil
		})
	})
	return h
}

// Post gives a request's status, and the messages that were stored before it. Make one at a time.
func (h *Hooked) Post(request *http.Request) (status int, stored []*reefv1.Inbound) {
	answer := httptest.NewRecorder()
	h.Web.ServeHTTP(answer, request)
	stored, h.stored = h.stored, nil
	return answer.Code, stored
}

// Gist tells each message in a line, at its longest like `ann in group team, to the bot: "this" on "Which?" with a.png`.
func Gist(messages ...*reefv1.Inbound) string {
	var lines []string
	for _, m := range messages {
		place := m.GetAddress().GetChat()
		if m.GetGroup() {
			place = "group " + place
		}
		if m.GetMentioned() {
			place += ", to the bot"
		}
		words := []string{fmt.Sprintf("%s in %s: %q", m.GetSender(), place, m.GetText())}
		if m.GetQuoted() != "" {
			words = append(words, fmt.Sprintf("on %q", m.GetQuoted()))
		}
		for _, file := range m.GetAttachments() {
			words = append(words, "with", file.GetName())
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}
