//go:build !wasm

package sdk

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reef/reef/proto/reefv1"
)

// slowHost takes an event only when the test does.
type slowHost struct {
	chatStream
	offered chan string
	taken   chan struct{}
}

func (h slowHost) Send(event *reefv1.ChatEvent) error {
	h.offered <- fmt.Sprintf("%s|%s|%d", event.GetReasoning(), event.GetText(), event.GetUnshownBytes())
	<-h.taken
	return nil
}

func TestStreamJoinsWhatWaitsAndKeepsItsOrder(t *testing.T) {
	host := slowHost{offered: make(chan string, 10), taken: make(chan struct{})}
	out := &Stream{to: host}
	out.Reasoning("At once.")
	got := []string{<-host.offered}
	out.Reasoning("Let me ")
	out.Reasoning("see.")
	out.Text("Hel")
	out.Text("lo")
	out.Alive(3)
	out.Alive(4)
	out.Text("!")
	close(host.taken)
	out.sender.Wait()
	out.Text("Later.")
	out.sender.Wait()
	close(host.offered)
	for event := range host.offered {
		got = append(got, event)
	}
	if want := []string{"At once.||0", "Let me see.||0", "|Hello|0", "||7", "|!|0", "|Later.|0"}; !slices.Equal(got, want) {
		t.Errorf("the host got %q, want %q", got, want)
	}
}
