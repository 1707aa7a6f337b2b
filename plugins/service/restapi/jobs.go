package main

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
)

type jobState struct {
	NextRun    *string `json:"next_run_at"`
	LastRun    *string `json:"last_run_at"`
	LastStatus *string `json:"last_status" doc:"success, error, running or skipped"`
	LastError  *string `json:"last_error"`
}

func stateOf(job *reefv1.Job) jobState {
	words := map[string]string{"ok": "success", "error": "error", "missed": "skipped", "waiting": "running", "running": "running", "sending": "running"}
	return jobState{orNull(job.GetNextRun()), orNull(job.GetLastRun()), orNull(words[job.GetLastStatus()]), orNull(job.GetLastError())}
}

type jobView struct {
	Spec  jobSpec  `json:"spec"`
	State jobState `json:"state"`
}

func (s *server) jobRoutes(t table) {
	route(t, "GET /cron/jobs", "List the jobs", func(ctx context.Context, _ *nothing) ([]jobSpec, error) {
		list, err := s.control.ListJobs(ctx, empty())
		return mapped(list.GetJobs(), specOf), err
	})
	route(t, "POST /cron/jobs", "Add a job", s.addJob)
	route(t, "PUT /cron/jobs/{id}", "Replace a job", s.replaceJob)
	route(t, "GET /cron/jobs/{id}", "Read a job", onJob(s, func(_ context.Context, job *reefv1.Job) (jobView, error) {
		return jobView{specOf(job), stateOf(job)}, nil
	}))
	route(t, "GET /cron/jobs/{id}/state", "Say when a job runs, and how it last went", onJob(s, func(_ context.Context, job *reefv1.Job) (jobState, error) {
		return stateOf(job), nil
	}))
	route(t, "DELETE /cron/jobs/{id}", "Delete a job", onJob(s, func(ctx context.Context, job *reefv1.Job) (deleted, error) {
		_, err := s.control.RemoveJob(ctx, &reefv1.JobQuery{Id: job.GetId()})
		return deleted{true}, err
	}))
	for verb, enabled := range map[string]bool{"pause": false, "resume": true} {
		route(t, "POST /cron/jobs/{id}/"+verb, "Pause or resume a job", onJob(s, func(ctx context.Context, job *reefv1.Job) (flags, error) {
			_, err := s.control.UpdateJob(ctx, &reefv1.JobChange{Id: job.GetId(), Patch: &reefv1.Job{Enabled: &enabled}})
			return flags{verb + "d": true}, err
		}))
	}
	route(t, "POST /cron/jobs/{id}/run", "Start a job now", onJob(s, s.startJob))
}

func (s *server) job(ctx context.Context, id string) (*reefv1.Job, error) {
	list, err := s.control.ListJobs(ctx, empty())
	if err != nil {
		return nil, err
	}
	return find(list.GetJobs(), func(job *reefv1.Job) bool { return job.GetId() == id }, "job", id)
}

// onJob makes a handler for the job that a path names.
func onJob[Out any](s *server, handle func(context.Context, *reefv1.Job) (Out, error)) func(context.Context, *byID) (Out, error) {
	return func(ctx context.Context, in *byID) (out Out, err error) {
		job, err := s.job(ctx, in.ID)
		if err != nil {
			return out, err
		}
		return handle(ctx, job)
	}
}

func (s *server) addJob(ctx context.Context, in *with[jobSpec]) (jobSpec, error) {
	job, err := in.Body.job()
	if err == nil {
		job, err = s.control.AddJob(ctx, job)
	}
	return savedSpec(job), err
}

func (s *server) replaceJob(ctx context.Context, in *update[jobSpec]) (jobSpec, error) {
	if cmp.Or(in.Body.ID, in.ID) != in.ID {
		return jobSpec{}, invalid("the id in the body isn't the one in the path")
	}
	old, findErr := s.job(ctx, in.ID)
	patch, err := in.Body.job()
	if err := cmp.Or(findErr, err); err != nil {
		return jobSpec{}, err
	}
	// What comes back as it was listed stays as it is: the listing masks secrets, and lacks some of a delivery.
	if patch.GetCommand() == old.GetCommand() && patch.GetPrompt() == old.GetPrompt() && patch.GetMessage() == old.GetMessage() {
		patch.Command, patch.Prompt, patch.Message = "", "", ""
	}
	if dispatchOf(patch.GetDelivery()) == dispatchOf(old.GetDelivery()) {
		patch.Delivery = nil
	}
	if in.Body.Schedule == scheduleOf(old.GetSchedule()) {
		patch.Schedule = nil
	}
	job, err := s.control.UpdateJob(ctx, &reefv1.JobChange{Id: in.ID, Patch: patch})
	return savedSpec(job), err
}

func savedSpec(job *reefv1.Job) jobSpec {
	spec := specOf(job)
	if spec.Dispatch.Channel == usualChannel {
		spec.Warnings = append(spec.Warnings, "Reef doesn't push to the console. The results are at /api/cron/"+spec.ID+"/runs")
	}
	return spec
}

// startJob answers once the run is recorded. RunJob itself waits for the end, and the run goes on without its caller.
func (s *server) startJob(ctx context.Context, job *reefv1.Job) (flags, error) {
	query := &reefv1.JobQuery{Id: job.GetId(), Limit: 1}
	before, err := s.newestRun(ctx, query)
	if err != nil {
		return nil, err
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err = s.control.RunJob(brief, query); status.Code(err) == codes.DeadlineExceeded {
		if after, _ := s.newestRun(ctx, query); after > before { // Otherwise the first error stands.
			err = nil
		}
	}
	return flags{"started": true}, err
}

func (s *server) newestRun(ctx context.Context, query *reefv1.JobQuery) (uint32, error) {
	list, err := s.control.ListJobRuns(ctx, query)
	if len(list.GetRuns()) == 0 {
		return 0, err
	}
	return list.GetRuns()[0].GetNumber(), nil
}
