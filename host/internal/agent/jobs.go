package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// runPatience is how long a tool waits for a job's end. A job in the main session can't even start before this turn is over.
const runPatience = 20 * time.Second

// OwnersJobs is the jobs as the owner manages them directly. They have typed each one, which answers any question.
func (a *Agent) OwnersJobs(ctx context.Context) *schedule.Book {
	return &schedule.Book{Config: a.Config, Journal: a.Journal, Who: policy.AtTerminal, Least: time.Second, Clear: func(job *schedule.Job) error {
		caller := &gate.Caller{Who: policy.Remote, Conversation: "(cron)"}
		if err := a.Gate.Seat(ctx, caller, ""); err != nil {
			return err
		}
		return a.refuseCommand(caller, job)
	}}
}

// refuseCommand refuses a shell job now if each of its runs would be refused.
func (a *Agent) refuseCommand(caller *gate.Caller, job *schedule.Job) error {
	if job.Kind != schedule.Shell {
		return nil
	}
	call, err := a.describeJob(caller, job, policy.Request{Tool: "shell", Effect: manifest.Runs})
	if err != nil {
		return err
	}
	decision, err := a.Gate.Judge(caller, &call.Request)
	if decision.Verdict == policy.Deny {
		return a.Gate.Refuse(caller, call, decision.Rule, decision.Reason)
	}
	return err
}

// describeJob reduces a job to what it would do. A command runs in the workspace, wherever it was set.
func (a *Agent) describeJob(caller *gate.Caller, job *schedule.Job, req policy.Request) (*gate.Call, error) {
	req.Job, req.Network, req.Running = job.Weight(), job.Network, true
	detail := fmt.Sprintf("%s\n\n# %s job, %s", job.Text, job.Kind, job.Timing)
	if job.Kind == schedule.Shell {
		detail += ", in " + a.Config.Workspace
	}
	if job.Network {
		detail += ", with network access"
	}
	if job.Model != "" {
		detail += ", with the model " + job.Model
	}
	if job.Elsewhere() {
		detail += ", delivered to " + job.To.String()
	}
	call := &gate.Call{Request: req, Subject: job.Text, Detail: func() string { return detail }}
	if job.Kind != schedule.Shell {
		return call, nil
	}
	command, err := a.Gate.Rules.Inspect(job.Text, caller.Roots()[0], caller.Roots())
	if err != nil {
		return nil, a.Gate.Refuse(caller, call, gate.Unreadable, err.Error())
	}
	call.Commands = []policy.Command{command}
	return call, nil
}

func (c *runningCall) clearJob(job *schedule.Job) error {
	call, err := c.describeJob(c.Caller, job, policy.Request{
		Tool: c.cleared.Tool, Effect: c.cleared.Effect, Outside: c.cleared.Outside || !trusted(c.step.tool.Plugin),
	})
	if err != nil {
		return err
	}
	return c.Gate.Clear(c.ctx, c.Caller, call)
}

// serveJobs gives f the caller's jobs. The plugin's time limit is paused, as the owner may be asked.
func serveJobs[T any](ctx context.Context, h *Host, changes bool, f func(*runningCall, *schedule.Book) (*T, error)) (*T, error) {
	return serve(ctx, h, func(call *runningCall) (*T, error) {
		if changes && call.step.effect == manifest.Reads {
			return nil, errOnlyReads
		}
		defer call.pause()()
		return f(call, &schedule.Book{
			Config: call.Config, Journal: call.Journal, Who: call.Who, From: call.From, Clear: call.clearJob,
			Least: time.Duration(call.Config.Cron.MinIntervalSecs) * time.Second,
		})
	})
}

// noteJob takes in a job that the model is about to see. The person is warned too, since the model may not pass that on.
func (c *runningCall) noteJob(job *reefv1.Job) *reefv1.Job {
	c.step.outside = c.step.outside || job != nil && (job.GetMaker() != c.Who.ID || job.GetLastError() != "")
	for _, warning := range job.GetWarnings() {
		c.Emit(gate.Notice("Job %s is saved. %s", job.GetId(), warning))
	}
	return job
}

// noteRuns takes in runs that the model is about to see. Their text may be from a web page.
func (c *runningCall) noteRuns(runs ...*reefv1.JobRun) {
	c.step.outside = c.step.outside || slices.ContainsFunc(runs, func(run *reefv1.JobRun) bool { return run.GetOutput()+run.GetError() != "" })
}

// ListJobs lists those that the caller may see.
func (h *Host) ListJobs(ctx context.Context, _ *reefv1.Empty) (*reefv1.JobList, error) {
	return serveJobs(ctx, h, false, func(call *runningCall, book *schedule.Book) (*reefv1.JobList, error) {
		list, err := book.List()
		for _, job := range list.GetJobs() {
			call.noteJob(job)
		}
		return list, err
	})
}

// AddJob makes a job with the caller's rights.
func (h *Host) AddJob(ctx context.Context, spec *reefv1.Job) (*reefv1.Job, error) {
	return serveJobs(ctx, h, true, func(call *runningCall, book *schedule.Book) (*reefv1.Job, error) {
		job, err := book.Add(spec)
		return call.noteJob(job), err
	})
}

// UpdateJob changes a job.
func (h *Host) UpdateJob(ctx context.Context, change *reefv1.JobChange) (*reefv1.Job, error) {
	return serveJobs(ctx, h, true, func(call *runningCall, book *schedule.Book) (*reefv1.Job, error) {
		job, err := book.Update(change)
		return call.noteJob(job), err
	})
}

// RemoveJob deletes a job.
func (h *Host) RemoveJob(ctx context.Context, query *reefv1.JobQuery) (*reefv1.Empty, error) {
	return serveJobs(ctx, h, true, func(_ *runningCall, book *schedule.Book) (*reefv1.Empty, error) {
		return &reefv1.Empty{}, book.Remove(query.GetId())
	})
}

// RunJob has a job run now, and waits a little for its end.
func (h *Host) RunJob(ctx context.Context, query *reefv1.JobQuery) (*reefv1.JobRun, error) {
	return serveJobs(ctx, h, true, func(call *runningCall, book *schedule.Book) (*reefv1.JobRun, error) {
		run, err := book.Run(call.ctx, query.GetId(), runPatience)
		call.noteRuns(run)
		return run, err
	})
}

// ListJobRuns gives a job's history.
func (h *Host) ListJobRuns(ctx context.Context, query *reefv1.JobQuery) (*reefv1.JobRunList, error) {
	return serveJobs(ctx, h, false, func(call *runningCall, book *schedule.Book) (*reefv1.JobRunList, error) {
		list, err := book.Runs(query)
		call.noteRuns(list.GetRuns()...)
		return list, err
	})
}
