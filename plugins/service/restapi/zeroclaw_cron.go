package main

import (
	"cmp"
	"context"

	"github.com/reef/reef/proto/reefv1"
)

// outcome is how ZeroClaw says that a change was made.
type outcome struct {
	Status  string   `json:"status" enum:"ok"`
	Job     *cronJob `json:"job,omitempty"`
	Deleted *bool    `json:"deleted,omitempty"`
}

const statusOK = "ok"

type cronJob struct {
	ID         string   `json:"id"`
	Name       *string  `json:"name"`
	Command    string   `json:"command" doc:"Or the prompt, or the message"`
	NextRun    *string  `json:"next_run"`
	LastRun    *string  `json:"last_run"`
	LastStatus *string  `json:"last_status"`
	Enabled    bool     `json:"enabled"`
	Warnings   []string `json:"warnings,omitempty"`
}

func cronJobOf(job *reefv1.Job) cronJob {
	return cronJob{
		job.GetId(), orNull(job.GetName()), cmp.Or(job.GetCommand(), job.GetPrompt(), job.GetMessage()),
		orNull(job.GetNextRun()), orNull(job.GetLastRun()), orNull(job.GetLastStatus()), job.GetEnabled(), job.GetWarnings(),
	}
}

type cronJobs struct {
	Jobs []cronJob `json:"jobs"`
}

type newCronJob struct {
	Name     string `json:"name,omitempty"`
	Schedule string `json:"schedule" doc:"A cron expression, in the user's zone"`
	Command  string `json:"command"`
}

type runQuery struct {
	ID    string `path:"id"`
	Limit uint32 `query:"limit" default:"20" minimum:"1" maximum:"100"`
}

type cronRun struct {
	ID       uint32  `json:"id"`
	JobID    string  `json:"job_id"`
	Started  *string `json:"started_at"`
	Finished *string `json:"finished_at"`
	Status   string  `json:"status"`
	Output   string  `json:"output" doc:"Or the error, if there is no output"`
	Duration uint32  `json:"duration_ms"`
}

type cronRuns struct {
	Runs []cronRun `json:"runs"`
}

func (s *server) cronRoutes(t table) {
	route(t, "GET /cron", "List the jobs", func(ctx context.Context, _ *nothing) (cronJobs, error) {
		list, err := s.control.ListJobs(ctx, empty())
		return cronJobs{mapped(list.GetJobs(), cronJobOf)}, err
	})
	route(t, "POST /cron", "Add a command that repeats", func(ctx context.Context, in *with[newCronJob]) (outcome, error) {
		job, err := s.control.AddJob(ctx, &reefv1.Job{Name: in.Body.Name, Schedule: &reefv1.Schedule{Expr: in.Body.Schedule}, Command: in.Body.Command})
		return outcome{Status: statusOK, Job: new(cronJobOf(job))}, err
	})
	route(t, "DELETE /cron/{id}", "Delete a job", onJob(s, func(ctx context.Context, job *reefv1.Job) (outcome, error) {
		_, err := s.control.RemoveJob(ctx, &reefv1.JobQuery{Id: job.GetId()})
		return outcome{Status: statusOK}, err
	}))
	route(t, "GET /cron/{id}/runs", "List a job's runs, newest first", s.listRuns)
}

func (s *server) listRuns(ctx context.Context, in *runQuery) (cronRuns, error) {
	if _, err := s.job(ctx, in.ID); err != nil {
		return cronRuns{}, err
	}
	list, err := s.control.ListJobRuns(ctx, &reefv1.JobQuery{Id: in.ID, Limit: in.Limit})
	return cronRuns{mapped(list.GetRuns(), func(run *reefv1.JobRun) cronRun {
		return cronRun{
			run.GetNumber(), run.GetJobId(), orNull(run.GetStartedAt()), orNull(run.GetFinishedAt()),
			run.GetStatus(), cmp.Or(run.GetOutput(), run.GetError()), run.GetDurationMs(),
		}
	})}, err
}
