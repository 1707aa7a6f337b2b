package dispatch

import (
	"slices"
	"testing"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/proto/reefv1"
)

// On a team's chat, a message outside any thread is the root of its own.
func TestAStopThatOpensAThreadMeansTheChatsOthers(t *testing.T) {
	in := func(room, thread string) chat.Place {
		return chat.Place{Channel: "team", Chat: room, Thread: thread, Group: true}
	}
	hub := &Hub{lanes: lanes{queues: map[string][]*task{}}}
	for _, place := range []chat.Place{in("a", "1"), in("a", "2"), in("ab", "3")} {
		hub.queues[place.String()] = nil
	}
	for thread, want := range map[string][]string{
		"9": {in("a", "1").String(), in("a", "2").String()},
		"2": {in("a", "2").String()},
	} {
		x := &exchange{hub: hub, task: newTask(Work{To: in("a", thread), Message: &reefv1.Inbound{Id: "9", Text: "/stop"}})}
		if got := slices.Sorted(slices.Values(x.lanesMeant())); !slices.Equal(got, want) {
			t.Errorf("in thread %s it means %q, want %q", thread, got, want)
		}
	}
}
