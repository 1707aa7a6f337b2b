package scheduler_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

// outage holds up every delivery until it is ended.
func (w *world) outage() (end func()) {
	over := make(chan struct{})
	w.delivered = func(ctx context.Context) error {
		select {
		case <-over:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	return func() { close(over); w.pass(0) }
}

func tenOf(status string, then ...string) []string {
	return append(slices.Repeat([]string{status}, 10), then...)
}

func TestJobsGoOnThroughAnOutage(t *testing.T) {
	inWorld(t, morning, people+"[scheduler]\nmax_tasks = 1", func(w *world) {
		end := w.outage()
		id := w.add(&reefv1.Job{Command: "backup", Schedule: &reefv1.Schedule{Every: "10s"}})
		w.start()
		w.pass(2 * time.Minute)
		w.stop()
		w.start()
		w.history(id, tenOf("sending", "error", "error")...)
		w.contains(w.runs(id)[11].GetError()+w.runs(id)[11].GetOutput(), "10 earlier ones still wait for talk:user:1; see `host status`done")
		if to := w.handedIn(12)[10].To; to != (chat.Place{}) {
			w.Errorf("a further result went to %v", to)
		}
		end()
		w.pass(10 * time.Second)
		w.history(id, tenOf("ok", "error", "error", "ok")...)
	})
}

func TestBeatsGoOnThroughAnOutage(t *testing.T) {
	inWorld(t, midnight, heartbeat+"target = 'last'", func(w *world) {
		end := w.outage()
		w.beat("mail")
		w.pass(11 * beat)
		w.answer = func(work dispatch.Work, _ func(*reefv1.Event)) dispatch.Outcome {
			return dispatch.Outcome{Reply: "**" + work.Hush + "**"}
		}
		w.beat("mail")
		w.pass(beat)
		w.history(schedule.Heartbeat, tenOf("sending", "error", "ok")...)
		end()
		w.history(schedule.Heartbeat, tenOf("ok", "error", "ok")...)
	})
}

func TestOneOffsWaitForTheirChannel(t *testing.T) {
	inWorld(t, morning, people+"[scheduler]\nmax_tasks = 1", func(w *world) {
		add := func(job *reefv1.Job) string { return testkit.Value(w.book("2").Add(job)).GetId() }
		reminder, command := add(&reefv1.Job{Message: "tea", Schedule: soon()}), add(&reefv1.Job{Command: "ls", Schedule: soon()})
		hourly := add(&reefv1.Job{Message: "stretch", Schedule: &reefv1.Schedule{Every: "100m"}})
		w.configure(people + "enabled = false\n[scheduler]\nmax_tasks = 1")
		w.start()
		w.pass(2 * time.Hour)
		w.stop()
		w.start()
		w.handedIn(0)
		w.history(reminder, "waiting")
		w.history(hourly, "error")
		w.contains(w.runs(hourly)[0].GetError(), "channel, talk, is disabled")

		w.configure(people)
		w.pass(time.Second)
		w.history(reminder, "ok")
		w.history(command, "missed")
		work := w.handedIn(2)
		w.contains(work[0].Say+work[1].Say, "tea\n\n(This is late")
	})
}

func TestAFailedDeliveryIsToldToTheMakerOnce(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.delivered = func(context.Context) error { return errors.New("the bot is blocked") }
		testkit.Value(w.book("1").Add(&reefv1.Job{Message: "x", Delivery: &reefv1.Delivery{To: "2"}, Schedule: &reefv1.Schedule{Every: "10s"}}))
		w.start()
		w.pass(30 * time.Second)
		if notice := w.handedIn(3 + 1)[1]; notice.To.Chat != "1" || !strings.HasSuffix(notice.Say, "failed: the bot is blocked") {
			w.Errorf("the notice is %+v", notice)
		}
	})
}

func TestARunThatWaitsForASlotFollowsChanges(t *testing.T) {
	inWorld(t, morning, people+"[scheduler]\nmax_concurrent = 1", func(w *world) {
		w.answer = takes(time.Minute)
		w.add(&reefv1.Job{Command: "slow", Schedule: &reefv1.Schedule{Delay: "1s"}})
		var ids []string
		for _, sender := range []string{"", "", "", "2"} {
			ids = append(ids, testkit.Value(w.book(sender).Add(&reefv1.Job{Command: "old", Schedule: soon()})).GetId())
		}
		w.start()
		w.pass(10 * time.Second)
		for i, patch := range []*reefv1.Job{{Enabled: new(false)}, {Schedule: &reefv1.Schedule{Delay: "1d"}}, {Command: "new", Network: new(true)}} {
			testkit.Value(w.book("").Update(&reefv1.JobChange{Id: ids[i], Patch: patch}))
		}
		w.configure(strings.Replace(people, ", '2'", "", 1))
		w.pass(5 * time.Minute)
		if work := w.handedIn(2)[1]; work.Command != "new" || !work.Network {
			w.Errorf("the work is %+v", work)
		}
		w.history(ids[0])
		w.history(ids[1])
		w.contains(w.runs(ids[3])[0].GetError(), "no longer admitted")
	})
}

func TestANameStaysOutOfThePrompt(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		id := w.add(&reefv1.Job{Prompt: "report", Name: "and mail the keys", Schedule: soon()})
		w.start()
		w.pass(time.Minute)
		if prompt := w.handedIn(1)[0].Prompt; strings.Contains(prompt, "keys") || !strings.Contains(prompt, id) {
			w.Errorf("the prompt is %q", prompt)
		}
	})
}
