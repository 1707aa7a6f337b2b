package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

const (
	morning = "2027-01-04 06:59:50"
	day     = 24 * time.Hour
)

func cron(expr, zone string) *reefv1.Job {
	return &reefv1.Job{Prompt: "report", Schedule: &reefv1.Schedule{Expr: expr, Tz: zone}}
}

func soon() *reefv1.Schedule { return &reefv1.Schedule{Delay: "5s"} }

func TestZoneSurvivesARestart(t *testing.T) {
	inWorld(t, "2027-01-04 23:59:00", people, func(w *world) {
		w.start()
		id := w.add(cron("0 9 * * *", "Asia/Tokyo"))
		for range 2 {
			w.contains(w.jobs()[0].GetWhen()+" "+w.jobs()[0].GetNextRun(), "(Asia/Tokyo) 2027-01-05T09:00:00+09:00")
			w.stop()
			w.start()
		}
		w.until("2027-01-04 23:59:59")
		w.handedIn(0)
		w.pass(time.Second)
		w.history(id, "ok 2027-01-05T09:00:00+09:00")
	})
}

func TestDaylightSaving(t *testing.T) {
	for from, want := range map[string][4]string{
		"2026-10-24 12:00:00": {"2026-10-25T09:00:00+01:00", "2026-10-26T09:00:00+01:00", "2026-10-25T02:30:00+02:00", "2026-10-26T02:30:00+01:00"},
		"2027-03-27 12:00:00": {"2027-03-28T09:00:00+02:00", "2027-03-29T09:00:00+02:00", "2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"},
	} {
		t.Run(from, func(t *testing.T) {
			inWorld(t, from, people, func(w *world) {
				nine, night := w.add(cron("0 9 * * *", "Europe/Paris")), w.add(cron("30 2 * * *", "Europe/Paris"))
				w.start()
				for range 2 * 24 * 6 {
					w.jump(10 * time.Minute)
				}
				w.history(nine, "ok "+want[0], "ok "+want[1])
				w.history(night, "ok "+want[2], "ok "+want[3])
				w.handedIn(4)
			})
		})
	}
}

func TestDowntime(t *testing.T) {
	for name, test := range map[string]struct {
		down time.Duration
		runs []string
		work int
	}{
		"within the grace":  {30 * time.Second, []string{"ok 2027-01-04T07:00"}, 1},
		"past it":           {2 * time.Hour, []string{"missed 2027-01-04T07:00"}, 0},
		"three days":        {3*day - time.Hour, []string{"missed 2027-01-04T07:00"}, 0},
		"and then just due": {3*day + 30*time.Second, []string{"missed 2027-01-04T07:00", "ok 2027-01-07T07:00"}, 1},
	} {
		for way, lose := range map[string]func(*world){
			"stopped": func(w *world) { w.stop(); w.pass(test.down); w.start() },
			"asleep":  func(w *world) { w.jump(test.down) },
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				inWorld(t, morning, people, func(w *world) {
					id := w.add(cron("0 7 * * *", ""))
					w.start()
					lose(w)
					w.pass(time.Minute)
					w.history(id, test.runs...)
					w.handedIn(test.work)
					w.contains(w.jobs()[0].GetNextRun(), "T07:00:00Z")
				})
			})
		}
	}
}

func TestLateOneOffs(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		reminder, command := w.add(&reefv1.Job{Message: "tea", Schedule: soon()}), w.add(&reefv1.Job{Command: "ls", Schedule: soon()})
		w.pass(30 * day)
		w.start()
		w.history(reminder, "ok")
		w.history(command, "missed")
		work := w.handedIn(2)
		w.contains(work[0].Say+work[1].Say, "tea\n\n(This is late: it was due on Mon 2027-01-04 06:59:55 UTC.)")
		w.contains(work[0].Say+work[1].Say, command+" was missed")
		if jobs := w.jobs(); len(jobs) != 1 || jobs[0].GetLastStatus() != "missed" {
			w.Errorf("the jobs are %v", jobs)
		}
	})
}

func TestClockSetBack(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		id := w.add(cron("0 7 * * *", ""))
		w.start()
		w.pass(20 * time.Second)
		w.jump(-time.Minute)
		w.pass(2 * time.Minute)
		w.history(id, "ok 2027-01-04")

		w.jump(3000*day + 2*time.Hour) // A board without a battery starts with any date.
		w.jump(-3000 * day)
		w.contains(w.jobs()[0].GetNextRun(), "2027-01-05T07:00")
	})
}

func TestSlowJobRunsOnce(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.answer = takes(10 * time.Second)
		id := w.add(cron("0 7 * * *", ""))
		w.start()
		w.pass(15 * time.Second)
		w.history(id, "running")
		w.stop()
		w.start()
		w.pass(time.Minute)
		w.history(id, "ok")
		if work := w.handedIn(1)[0]; !work.Unattended || work.To != (chat.Place{Channel: "talk", User: "1"}) || !strings.HasSuffix(work.Prompt, "\nreport") {
			w.Errorf("the work is %+v", work)
		}
	})
}

func TestRunsNeverOverlap(t *testing.T) {
	inWorld(t, morning, people+"[cron]\nmax_run_history = 2", func(w *world) {
		w.answer = takes(10 * time.Second)
		id := w.add(&reefv1.Job{Command: "ls", Schedule: &reefv1.Schedule{Every: "1s"}})
		w.start()
		w.pass(45 * time.Second)
		w.handedIn(5)
		w.history(id, "ok", "ok", "running")
		testkit.Value(0, w.book("").Remove(id))
		w.pass(time.Minute)
		w.handedIn(5)
		w.history("")
	})
}

func TestSuccessWaitsForDelivery(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		fate := make(chan error)
		w.delivered = func(context.Context) error { return <-fate }
		w.start()
		for _, test := range []struct {
			delivery   error
			bestEffort bool
			want       string
		}{{nil, false, "ok"}, {errors.New("the bot is blocked"), true, "ok"}, {errors.New("the bot is blocked"), false, "error"}} {
			id := w.add(&reefv1.Job{Prompt: "x", Schedule: soon(), Delivery: &reefv1.Delivery{BestEffort: test.bestEffort}})
			w.pass(time.Minute)
			w.history(id, "sending")
			fate <- test.delivery
			w.pass(time.Minute)
			w.history(id, test.want)
		}
		if jobs := w.jobs(); len(jobs) != 1 || jobs[0].GetLastError() != "the bot is blocked" || jobs[0].GetNextRun() != "" {
			w.Errorf("the jobs are %v", jobs)
		}
		w.handedIn(3)
	})
}

func TestRetriesRepeatNoSideEffect(t *testing.T) {
	unreachable := fails(reefv1.FailureKind_FAILURE_KIND_UNREACHABLE)
	for name, test := range map[string]struct {
		job     *reefv1.Job
		answer  func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome
		restart bool
		tries   int
	}{
		"an outage":     {job: &reefv1.Job{Prompt: "x"}, answer: unreachable, tries: 3},
		"a refused key": {job: &reefv1.Job{Prompt: "x"}, answer: fails(reefv1.FailureKind_FAILURE_KIND_AUTH), tries: 1},
		"a command":     {job: &reefv1.Job{Command: "x"}, answer: unreachable, tries: 1},
		"after a tool": {job: &reefv1.Job{Prompt: "x"}, tries: 1, answer: func(work dispatch.Work, emit func(*reefv1.Event)) dispatch.Outcome {
			emit(&reefv1.Event{Event: &reefv1.Event_ToolStarted{ToolStarted: &reefv1.ToolActivity{}}})
			return unreachable(work, emit)
		}},
		"after a restart": {job: &reefv1.Job{Prompt: "x"}, restart: true, tries: 1, answer: func(work dispatch.Work, emit func(*reefv1.Event)) dispatch.Outcome {
			time.Sleep(5 * time.Second)
			return unreachable(work, emit)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, morning, people, func(w *world) {
				w.answer, test.job.Schedule = test.answer, soon()
				id := w.add(test.job)
				w.start()
				if w.pass(6 * time.Second); test.restart {
					w.stop()
					w.start()
				}
				w.pass(2 * time.Minute)
				w.history(id, "error")
				w.contains(w.handedIn(test.tries + 1)[test.tries].Say, "failed: the service says no")
			})
		})
	}
}

func TestRepeatedFailureIsToldOnce(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.answer = fails(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED)
		id := w.add(&reefv1.Job{Command: "false", Schedule: &reefv1.Schedule{Every: "10s"}})
		w.start()
		w.pass(30 * time.Second)
		w.history(id, "error", "error", "error")
		w.handedIn(3 + 1)
	})
}

func TestLimitsOfConcurrency(t *testing.T) {
	inWorld(t, morning, people+"[scheduler]\nmax_concurrent = 2\nmax_tasks = 4", func(w *world) {
		w.answer = takes(time.Minute)
		for range 3 {
			w.add(&reefv1.Job{Prompt: "slow", Schedule: soon()})
		}
		reminder := w.add(&reefv1.Job{Message: "tea", Schedule: &reefv1.Schedule{Delay: "6s"}})
		w.add(&reefv1.Job{Prompt: "slow", Schedule: &reefv1.Schedule{Delay: "7s"}})
		last := w.add(&reefv1.Job{Prompt: "slow", Schedule: &reefv1.Schedule{Delay: "8s"}})
		w.start()
		w.pass(10 * time.Second)
		w.handedIn(2 + 1)
		w.history(reminder, "ok")
		w.history(last)
		w.pass(3 * time.Minute)
		w.handedIn(6)
		w.history(last, "ok")
	})
}

func TestPauseAndResume(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.start()
		id := w.add(cron("* * * * *", ""))
		for _, enabled := range []bool{false, true} {
			testkit.Value(w.book("").Update(&reefv1.JobChange{Id: id, Patch: &reefv1.Job{Enabled: &enabled}}))
			w.pass(2 * time.Minute)
		}
		w.history(id, "ok 2027-01-04T07:02", "ok 2027-01-04T07:03")
	})
}

func TestRightsAreThoseOfTheDay(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		members := testkit.Value(w.book("2").Add(&reefv1.Job{Prompt: "x", SessionTarget: "main", Model: "m", Schedule: &reefv1.Schedule{Every: "1m"}})).GetId()
		owners := testkit.Value(w.book("1").Add(&reefv1.Job{Message: "x", Delivery: &reefv1.Delivery{To: "2"}, Schedule: &reefv1.Schedule{Delay: "2m"}})).GetId()
		w.start()
		w.pass(time.Minute)
		if work := w.handedIn(1)[0]; work.From != w.book("2").From || work.To != work.From.Place || work.Conversation != dispatch.ChatConversation || work.Model != "m" {
			w.Errorf("the work is %+v", work)
		}
		w.configure("[channels_config.talk]\nallowed_users = ['1', '*']")
		w.pass(time.Minute)
		w.configure("[channels_config.talk]\nallowed_users = ['1']")
		w.pass(time.Minute)
		told := w.handedIn(3)[1:]
		w.contains(told[0].Say+told[1].Say, "no longer the owner")
		w.contains(told[0].Say+told[1].Say, "now a guest")
		w.contains(w.runs(owners)[0].GetError(), "no longer the owner")
		w.contains(w.runs(members)[1].GetError(), "now a guest")
		w.contains(w.runs(members)[2].GetError(), "no longer admitted")
	})
}

func TestWithNoChat(t *testing.T) {
	inWorld(t, morning, "", func(w *world) {
		reminder, command := w.add(&reefv1.Job{Message: "tea", Schedule: soon()}), w.add(&reefv1.Job{Command: "ls", Schedule: soon()})
		w.start()
		w.pass(time.Minute)
		w.history(reminder, "waiting")
		w.contains(w.jobs()[0].GetLastError(), "host onboard --channels-only")
		w.contains(w.runs(command)[0].GetOutput(), "done")
		w.configure(people)
		w.pass(time.Second)
		w.history(reminder, "ok")
	})
}

func TestIdleTickReadsNoJob(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.add(cron("0 9 * * *", ""))
		w.start()
		// Reading this one would end the scheduler with an error.
		testkit.Value(0, w.scheduler.Journal.Update(func(tx *journal.Tx) error {
			return journal.Facts[string](schedule.Jobs).Put(tx, "damaged", "no job", journal.Forever)
		}))
		w.pass(time.Minute)
		w.handedIn(0)
	})
}

func TestRunOnRequest(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.answer = takes(time.Minute)
		id := w.add(&reefv1.Job{Prompt: "x", Schedule: &reefv1.Schedule{Delay: "1d"}})
		_, err := w.book("").Run(w.Context(), id, time.Hour)
		w.contains(fmt.Sprint(err), "no daemon is running")

		w.start()
		w.contains(testkit.Value(w.book("").Run(w.Context(), id, 5*time.Second)).GetStatus(), "running")
		_, err = w.book("").Run(w.Context(), id, time.Hour)
		w.contains(fmt.Sprint(err), "is running already")
		w.pass(time.Minute)
		w.contains(testkit.Value(w.book("").Run(w.Context(), id, time.Hour)).GetOutput(), "done")
		w.handedIn(2)
		w.contains(w.jobs()[0].GetNextRun(), "2027-01-05T06:59:50")
	})
}

func TestEditsDuringARunHold(t *testing.T) {
	inWorld(t, morning, people, func(w *world) {
		w.answer = takes(time.Minute)
		id := w.add(&reefv1.Job{Prompt: "first", Schedule: soon()})
		w.start()
		w.pass(10 * time.Second)
		testkit.Value(w.book("").Update(&reefv1.JobChange{Id: id, Patch: &reefv1.Job{Prompt: "second", Schedule: &reefv1.Schedule{Delay: "2m"}}}))
		w.pass(5 * time.Minute)
		w.contains(w.handedIn(2)[1].Prompt, "second")
		if jobs := w.jobs(); len(jobs) > 0 {
			w.Errorf("the jobs are %v", jobs)
		}
	})
}
