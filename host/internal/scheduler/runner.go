package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

const (
	source = "cron"

	// These are the replies of the model and of the shell that say that there is nothing to say.
	noReply, noOutput = "NO_REPLY", "[succeeded with no output]"

	// punctual is how late a run may start without saying so.
	punctual = 2 * time.Minute
)

const errOutdated = schedule.Refusal("the job was changed or removed")

var errParked = errors.New("the run waits for its chat")

// unreachable is an obstacle that a change of the config may lift.
type unreachable struct{ error }

// runner takes a job's open run to the end of its work. After an error the run is as the journal has it.
type runner struct {
	*Scheduler
	slots chan struct{}
	job   schedule.Job
	run   schedule.Run
}

func (r *runner) finish(ctx context.Context) error {
	var congested chat.Place
	if r.run.Status != schedule.Missed {
		outcome, err := r.perform(ctx)
		if err != nil {
			return err
		}
		if r.run.Status != schedule.Missed {
			conclude(&r.run, r.work(), outcome.Outcome)
		}
		if outcome.Failure == nil && r.run.Status == schedule.Failed { // Its result was held back.
			if congested, _ = r.prepare(); r.job.BestEffort {
				r.run.Status = schedule.OK
			}
		}
	}
	if err := r.tell(ctx, &r.job, r.run, congested); err != nil {
		return err
	}
	r.run.Finished = r.Now()
	return r.update(func(tx *journal.Tx, job *schedule.Job) error {
		return job.End(tx, r.run, r.Config().Cron.MaxRunHistory)
	})
}

// perform tries the run, and again while it fails in a way that may pass, and is known to have done nothing.
func (r *runner) perform(ctx context.Context) (result, error) {
	const firstWait, longestWait = 10 * time.Second, 5 * time.Minute
	for resumed := r.run.Tries > 0; ; resumed = false {
		outcome, err := r.try(ctx, resumed)
		untouched := r.job.Kind == schedule.Agent && !resumed && outcome.toolCalls == 0 // A tool may have run before a restart.
		if err != nil || !untouched || !outcome.Failure.Retryable() || r.run.Tries > r.Config().Reliability.SchedulerRetries {
			return outcome, err
		}
		if err := pause.For(ctx, min(firstWait<<(r.run.Tries-1), longestWait)); err != nil {
			return outcome, err
		}
		if err := r.reload(); err != nil || r.job.Paused && !r.run.Extra {
			return outcome, err
		}
	}
}

// try takes the job and its maker's rights as they are once a slot is free. An obstacle is a failure of the try.
func (r *runner) try(ctx context.Context, resumed bool) (result, error) {
	if r.job.Kind != schedule.Reminder { // Those are quick, and shouldn't wait for slow jobs.
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
			return result{}, ctx.Err()
		}
	}
	if err := r.reload(); err != nil {
		return result{}, err
	}
	to, obstacle := r.prepare()
	switch _, mayPass := errors.AsType[unreachable](obstacle); {
	case resumed && (obstacle == nil || mayPass): // The hub has it already.
	case mayPass && r.run.Tries == 0 && r.job.Timing.Once() && !r.run.Extra:
		return result{}, r.park(obstacle)
	case obstacle != nil:
		return result{Outcome: dispatch.Outcome{Failure: &reefv1.Failure{Message: obstacle.Error()}}}, nil
	case r.run.Status == schedule.Waiting && r.run.Error != "" && miss(&r.job, &r.run, r.Now(), r.Config().Cron): // It was parked for too long.
		return result{}, nil
	default:
		if err := r.begin(to); err != nil {
			return result{}, err
		}
	}
	return r.do(ctx, r.work())
}

// prepare finds the chat, and holds the job to the rights that its maker has now.
func (r *runner) prepare() (to chat.Place, obstacle error) {
	cfg, from := r.Config(), r.job.From
	switch who, err := from.Who(cfg); {
	case r.run.Tries > 0 && r.Now().Sub(r.run.Started) > remembered:
		return to, errors.New("the daemon stopped while it ran, too long ago to tell how it ended")
	case from.Channel != "" && !cfg.Channels()[from.Channel].On():
		return to, unreachable{fmt.Errorf("its maker's channel, %s, is disabled or not set up; see `host channel list`", from.Channel)}
	case err != nil:
		return to, fmt.Errorf("its maker is no longer admitted: %w", err)
	case who.Role == policy.Guest:
		return to, fmt.Errorf("its maker, %s, is now a guest, and guests have no jobs", who.ID)
	case r.job.Silent:
		return to, nil
	case who.Role != policy.Owner && r.job.To != from.Place:
		return to, fmt.Errorf("its maker, %s, is no longer the owner, and so may not deliver to another chat", who.ID)
	}
	to, err := schedule.Locate(cfg, r.Journal, r.job.To)
	// The history has the result of a job that named no chat. A reminder has nothing but its delivery.
	if err == nil || r.job.Kind != schedule.Reminder && (r.job.BestEffort || errors.Is(err, chat.ErrNoOwner) && r.job.To == chat.Place{}) {
		return to, nil
	}
	return to, unreachable{err}
}

// park leaves the run open, with the reason.
func (r *runner) park(reason error) error {
	if r.run.Error != reason.Error() {
		r.run.Error = reason.Error()
		if err := r.save(); err != nil {
			return err
		}
	}
	return errParked
}

// begin records a try before it is handed in.
func (r *runner) begin(to chat.Place) error {
	r.run.Status, r.run.Started, r.run.Error = schedule.Running, cmp.Or(r.run.Started, r.Now()), ""
	r.run.Tries++
	if err := r.address(&r.run, to); err != nil {
		return err
	}
	return r.save()
}

func (r *runner) save() error {
	return r.update(func(tx *journal.Tx, job *schedule.Job) error {
		if job.Task != r.job.Task {
			return errOutdated
		}
		*job.Open = r.run
		return job.Save(tx)
	})
}

// work is the run's current try. With a Hush the hub keeps a failure to itself, so only the last one is told.
func (r *runner) work() dispatch.Work {
	job := &r.job
	work := dispatch.Work{Source: source, Key: key(r.run, r.run.Tries), From: job.From, To: r.run.To}
	var late string
	if r.run.Started.Sub(r.run.Due) > punctual {
		late = "This is late: it was due on " + local(job, r.run.Due) + "."
	}
	switch job.Kind {
	case schedule.Shell:
		work.Command, work.Network, work.Hush = job.Text, job.Network, noOutput
	case schedule.Reminder:
		if work.Say = job.Text; late != "" {
			work.Say += "\n\n(" + late + ")"
		}
	case schedule.Agent:
		work.Model, work.Hush = job.Model, noReply
		// The job's name stays out of it, since a renaming needs no approval.
		work.Prompt = fmt.Sprintf("[The scheduled job %s is due, so do it now. Your reply is sent to the user; if there is nothing to tell, reply %s and nothing else.]\n", job.ID, noReply)
		if late != "" {
			work.Prompt += "[" + late + "]\n"
		}
		work.Prompt += job.Text
		if job.Main && r.run.To != (chat.Place{}) {
			work.Conversation = dispatch.ChatConversation
		}
	}
	return work
}

func key(run schedule.Run, step any) string {
	return fmt.Sprintf("%s/%d/%v", run.Job, run.Number, step)
}

// stored is the job as it is now, if the run is still its open one.
func (r *runner) stored(tx *journal.Tx) (schedule.Job, error) {
	job, _, err := schedule.Jobs.Get(tx, r.run.Job)
	if err == nil && (job.Open == nil || !job.Open.Due.Equal(r.run.Due)) {
		err = errOutdated
	}
	return job, err
}

func (r *runner) reload() error {
	return r.Journal.View(func(tx *journal.Tx) (err error) {
		r.job, err = r.stored(tx)
		return err
	})
}

func (r *runner) update(change func(*journal.Tx, *schedule.Job) error) error {
	return schedule.Commit(r.Journal, func(tx *journal.Tx) error {
		job, err := r.stored(tx)
		if err != nil {
			return err
		}
		return change(tx, &job)
	})
}
