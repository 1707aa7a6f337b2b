package scheduler_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/host/internal/scheduler"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const people = "user_timezone = 'UTC'\nowner = ['talk:1']\n[channels_config.talk]\nallowed_users = ['1', '2']\n"

// hub does work once for each key, and outlasts the scheduler, as the real one does through the journal.
type hub struct {
	// answer does the work. Without it, all goes well at once.
	answer    func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome
	delivered func(context.Context) error

	mu       sync.Mutex
	works    []dispatch.Work
	outcomes map[string]func() dispatch.Outcome
}

func (h *hub) Do(ctx context.Context, work dispatch.Work, emit func(*reefv1.Event)) (dispatch.Outcome, error) {
	h.mu.Lock()
	outcome := h.outcomes[work.Key]
	if outcome == nil {
		h.works = append(h.works, work)
		finished, done := make(chan struct{}), dispatch.Outcome{Reply: cmp.Or(work.Say, "done")}
		go func() {
			defer close(finished)
			if h.answer != nil && work.Say == "" {
				done = h.answer(work, emit)
			}
		}()
		outcome = func() dispatch.Outcome { <-finished; return done }
		h.outcomes[work.Key] = outcome
	}
	h.mu.Unlock()
	result := make(chan dispatch.Outcome, 1)
	go func() { result <- outcome() }()
	select {
	case done := <-result:
		return done, nil
	case <-ctx.Done():
		return dispatch.Outcome{}, ctx.Err()
	}
}

func (h *hub) Delivered(ctx context.Context, _, _ string) error {
	if h.delivered == nil {
		return nil
	}
	return h.delivered(ctx)
}

func takes(d time.Duration) func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome {
	return func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome {
		time.Sleep(d)
		return dispatch.Outcome{Reply: "done"}
	}
}

func fails(kind reefv1.FailureKind) func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome {
	return func(dispatch.Work, func(*reefv1.Event)) dispatch.Outcome {
		return dispatch.Outcome{Failure: reefv1.Failf(kind, "the service says no")}
	}
}

// world is a home in a bubble of fake time.
type world struct {
	*testing.T
	hub
	at        config.Location
	config    atomic.Pointer[config.Config]
	scheduler *scheduler.Scheduler
	// skew is how far the wall clock is ahead of the timers, as after a laptop has slept.
	skew atomic.Int64
	// stop ends what start began.
	stop func()
}

func inWorld(t *testing.T, now, settings string, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, at: config.Location{Home: t.TempDir()}, stop: func() {}}
		w.outcomes = map[string]func() dispatch.Outcome{}
		w.configure(settings)
		w.scheduler = &scheduler.Scheduler{
			Journal: journal.New(filepath.Join(w.at.Home, "journal.db")), Hub: &w.hub, Config: w.config.Load,
			Now: func() time.Time { return schedule.Now().Add(time.Duration(w.skew.Load())) },
		}
		defer w.scheduler.Journal.Close()
		defer func() { w.stop() }()
		w.until(now)
		test(w)
	})
}

func (w *world) configure(settings string) {
	testkit.Value(0, os.WriteFile(w.at.File(), []byte(settings), 0o600))
	catalog := registry.Discover([]registry.Source{{Dir: testkit.Value(filepath.Abs("../schedule/testdata")), Bundled: true}}, "")
	w.config.Store(testkit.Value(config.Load(w.at, catalog, nil, &redact.Secrets{})))
}

func (w *world) start() { w.run(w.scheduler.RunJobs) }

func (w *world) run(part func(context.Context, func(string)) error) {
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := part(ctx, func(string) {}); ctx.Err() == nil {
			w.Errorf("it ended: %v", err)
		}
	})
	w.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// until lets time pass up to one in UTC.
func (w *world) until(utc string) {
	w.pass(testkit.Value(time.Parse(time.DateTime, utc)).Sub(w.scheduler.Now()))
}

// jump moves the wall clock, and gives the scheduler a second to notice.
func (w *world) jump(d time.Duration) {
	w.skew.Add(int64(d - time.Second))
	w.pass(time.Second)
}

func (w *world) book(sender string) *schedule.Book {
	book := &schedule.Book{Config: w.config.Load(), Journal: w.scheduler.Journal, Who: policy.AtTerminal, Clear: func(*schedule.Job) error { return nil }}
	if sender != "" {
		book.From = chat.Origin{Place: chat.Place{Channel: "talk", Chat: sender}, Sender: sender}
		book.Who = testkit.Value(book.From.Who(book.Config))
	}
	return book
}

func (w *world) add(job *reefv1.Job) (id string) { return testkit.Value(w.book("").Add(job)).GetId() }

func (w *world) jobs() []*reefv1.Job { return testkit.Value(w.book("").List()).GetJobs() }

// runs are the oldest first.
func (w *world) runs(id string) []*reefv1.JobRun {
	runs := testkit.Value(w.book("").Runs(&reefv1.JobQuery{Id: id, Limit: 1000})).GetRuns()
	slices.Reverse(runs)
	return runs
}

// history checks a job's runs, each given as its status and, if that matters, when it was due.
func (w *world) history(id string, want ...string) {
	w.Helper()
	var got []string
	for _, run := range w.runs(id) {
		got = append(got, run.GetStatus()+" "+run.GetDueAt())
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		w.Errorf("the runs are %q, want %q", got, want)
	}
}

// handedIn checks how much work the hub has got, and returns it.
func (w *world) handedIn(want int) []dispatch.Work {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.works) != want {
		w.Fatalf("the hub got %d pieces of work, want %d: %+v", len(w.works), want, w.works)
	}
	return slices.Clone(w.works)
}

func (w *world) contains(text, want string) {
	w.Helper()
	if !strings.Contains(text, want) {
		w.Errorf("%q lacks %q", text, want)
	}
}
