package scheduler

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

const (
	pulses journal.Facts[pulse] = "heartbeat"

	allWell = "HEARTBEAT_OK"
	// maxTasks is the most characters of HEARTBEAT.md that a beat takes.
	maxTasks = 8000
	// leastTokens is what a beat is taken to cost if no more is reported.
	leastTokens = 1000
	// maxRefusals is how many beats in a row the service may refuse the key. After that, one a day is tried.
	maxRefusals = 3
	// heartbeatTick is how soon a jump of the clock is noticed.
	heartbeatTick = 30 * time.Second
)

// Heartbeat has the agent go through the owner's list of tasks at intervals.
type Heartbeat struct {
	*Scheduler
	// Read gives the text of HEARTBEAT.md, without its comments.
	Read func() (string, error)

	group *errgroup.Group
	pulse pulse
	// probe says that a paused heartbeat may try at its next beat, since the key may be a new one.
	probe bool
}

// pulse is what the heartbeat keeps across restarts.
type pulse struct {
	// Last is when a beat was last due, whether or not there was anything to do.
	Last time.Time
	// Latest is the newest beat that reached the hub, and Key is that of its work while it is open.
	Latest schedule.Run
	Key    string `json:",omitempty"`
	// Tokens were used on Day.
	Day      string
	Tokens   int
	Refusals int
}

// Run beats until the context ends. It calls ready whenever there is news of its state.
func (h *Heartbeat) Run(ctx context.Context, ready func(detail string)) error {
	unsent, err := h.unsent(schedule.Heartbeat + "/")
	if err != nil {
		return err
	}
	h.group, ctx = errgroup.WithContext(ctx)
	for _, run := range unsent {
		h.follow(ctx, run)
	}
	h.group.Go(func() error { return h.beat(ctx, ready) })
	return h.group.Wait()
}

// follow records how the delivery of a beat ends, while the next ones go on.
func (h *Heartbeat) follow(ctx context.Context, run schedule.Run) {
	h.group.Go(func() error {
		if err := h.awaitDelivery(ctx, schedule.Heartbeat, &run); err != nil {
			return err
		}
		return h.Journal.Update(func(tx *journal.Tx) error { return run.Record(tx, h.Config().Cron.MaxRunHistory) })
	})
}

func (h *Heartbeat) beat(ctx context.Context, ready func(detail string)) error {
	h.probe = true
	err := h.Journal.View(func(tx *journal.Tx) (err error) {
		h.pulse, _, err = pulses.Get(tx, "")
		return err
	})
	for err == nil {
		cfg, now := h.Config(), h.Now()
		wait := h.pulse.Last.Add(cfg.Heartbeat.Interval).Sub(now)
		if _, err := h.place(cfg); err != nil && !errors.Is(err, chat.ErrNoOwner) {
			return err
		}
		ready(h.state(cfg, now))
		switch {
		case h.pulse.Key != "":
			err = h.finish(ctx)
		case h.pulse.Last.IsZero() || h.pulse.Last.After(now):
			h.pulse.Last = now
			err = h.Journal.Update(h.save)
		case wait > 0:
			err = pause.For(ctx, min(wait, heartbeatTick))
		case !cfg.Heartbeat.ActiveHours.Hold(now.In(cfg.Zone)): // The beat waits, or a long interval could always fall outside.
			err = pause.For(ctx, heartbeatTick)
		default:
			err = h.begin(cfg, now, -wait)
		}
	}
	return err
}

func (h *Heartbeat) save(tx *journal.Tx) error { return pulses.Put(tx, "", h.pulse, journal.Forever) }

func (h *Heartbeat) state(cfg *config.Config, now time.Time) string {
	switch {
	case h.pulse.Refusals >= maxRefusals:
		return "(paused, as the model's service refuses the key)"
	case h.spent(cfg, now):
		return "(paused until tomorrow, as heartbeat.daily_tokens is used up)"
	}
	return ""
}

func day(cfg *config.Config, t time.Time) string { return t.In(cfg.Zone).Format(time.DateOnly) }

func (h *Heartbeat) spent(cfg *config.Config, now time.Time) bool {
	return h.pulse.Day == day(cfg, now) && h.pulse.Tokens >= cfg.Heartbeat.DailyTokens
}

// place is who hears what a beat has to say. Only the owner does unless the config names a chat, since a beat sees their files.
func (h *Heartbeat) place(cfg *config.Config) (chat.Place, error) {
	switch target, to := cfg.Heartbeat.Target, cfg.Heartbeat.To; {
	case target == config.TargetMain:
		return chat.Place{}, nil
	case target == config.TargetLast:
		return schedule.Locate(cfg, h.Journal, chat.Place{})
	case to == "":
		return schedule.Locate(cfg, h.Journal, chat.Place{Channel: target})
	default:
		return schedule.Locate(cfg, h.Journal, chat.ParsePlace(target, to))
	}
}

// begin claims the beat that is due, and opens it if it is worth a model call.
func (h *Heartbeat) begin(cfg *config.Config, now time.Time, overdue time.Duration) error {
	tasks, err := h.tasks(cfg)
	if err != nil {
		return err
	}
	p := &h.pulse
	if p.Last = now; overdue < punctual { // A beat that is a little late doesn't shift those after it.
		p.Last = now.Add(-overdue % cfg.Heartbeat.Interval)
	}
	paused := p.Refusals >= maxRefusals && !h.probe && now.Sub(p.Latest.Started).Abs() < 24*time.Hour
	if tasks != "" && !paused && !h.spent(cfg, now) {
		h.probe, p.Key = false, rand.Text()
		p.Latest = schedule.Run{Job: schedule.Heartbeat, Number: p.Latest.Number + 1, Zone: schedule.Zone(cfg), Due: p.Last, Started: now}
	}
	return h.Journal.Update(h.save)
}

func (h *Heartbeat) tasks(cfg *config.Config) (string, error) {
	text, err := h.Read()
	if !slices.ContainsFunc(strings.Split(text, "\n"), isTask) {
		text = strings.TrimSpace(cfg.Heartbeat.Message)
	}
	return clip.Head(text, maxTasks), err
}

// isTask is false for what a template consists of: headings, comments, rules, fences and empty list items.
func isTask(line string) bool {
	line = strings.TrimSpace(line)
	words := strings.Trim(line, "-*+_=`>[] \t")
	return words != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "```") && (!strings.HasPrefix(words, "<!--") || !strings.HasSuffix(line, "-->"))
}

// finish takes the open beat to its end.
func (h *Heartbeat) finish(ctx context.Context) error {
	cfg, p := h.Config(), &h.pulse
	tasks, err := h.tasks(cfg)
	if err != nil {
		return err
	}
	run := p.Latest
	to, err := h.place(cfg)
	if err != nil {
		run.Error = err.Error()
	} else if err := h.address(&run, to); err != nil {
		return err
	}
	work := dispatch.Work{
		Source: schedule.Heartbeat, Key: p.Key, To: run.To, Hush: allWell, Unasked: true,
		Prompt: "[Heartbeat: nobody has written. Go through these tasks, and tell the user only what needs their attention. If nothing does, reply " + allWell + " and nothing else.]\n" + tasks,
	}
	outcome, err := h.do(ctx, work)
	if err != nil {
		return err
	}
	conclude(&run, work, outcome.Outcome)
	run.Finished = h.Now()
	if err := h.account(ctx, cfg, outcome); err != nil {
		return err
	}
	p.Key = ""
	err = h.Journal.Update(func(tx *journal.Tx) error {
		return errors.Join(h.save(tx), run.Record(tx, cfg.Cron.MaxRunHistory), tx.ForgetConversation(outcome.Conversation))
	})
	if err == nil && run.Status == schedule.Sending {
		h.follow(ctx, run)
	}
	return err
}

// account counts a beat against the budget, or as a refusal of the key.
func (h *Heartbeat) account(ctx context.Context, cfg *config.Config, outcome result) error {
	p := &h.pulse
	if today := day(cfg, p.Latest.Started); p.Day != today {
		p.Day, p.Tokens = today, 0
	}
	p.Tokens += max(leastTokens, int(outcome.Usage.GetInputTokens()+outcome.Usage.GetOutputTokens()))
	if outcome.Failure == nil {
		p.Refusals = 0
	}
	if outcome.Failure.GetKind() != reefv1.FailureKind_FAILURE_KIND_AUTH {
		return nil
	}
	if p.Refusals++; p.Refusals != maxRefusals {
		return nil
	}
	owner, _ := chat.OwnerPlace(cfg, h.Journal, "") // `host status` shows it in any case.
	target, _ := h.place(cfg)
	if owner = cmp.Or(owner, target); owner == (chat.Place{}) {
		return nil
	}
	text := fmt.Sprintf("The heartbeat is paused, as the model's service has refused the key %d times: %s\nIt tries again when the key changes or the daemon restarts, and once a day.",
		maxRefusals, outcome.Failure.GetMessage())
	_, err := h.do(ctx, dispatch.Work{Source: schedule.Heartbeat, Key: p.Key + "/notice", To: owner, Say: text})
	return err
}
