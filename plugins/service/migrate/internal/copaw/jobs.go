package copaw

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

func jobsFile() string { return cmp.Or(os.Getenv("COPAW_JOBS_FILE"), "jobs.json") }

func (r *reader) readJobs(a *agent) {
	for _, spec := range r.optional(filepath.Join(a.dir, jobsFile())).At("jobs").Items() {
		job := plan.Job{
			ID: spec.At("id").Text(), Name: spec.At("name").Text(), Paused: !spec.At("enabled").Bool(true),
			Zone: cmp.Or(spec.At("schedule", "timezone").Text(), "UTC"),
		}
		what := a.name + "'s job " + cmp.Or(job.Name, job.ID)
		fields := strings.Fields(spec.At("schedule", "cron").Text())
		if len(fields) == 3 || len(fields) == 4 { // The minute, and then the hour, may be left off.
			fields = append(slices.Repeat([]string{"0"}, 5-len(fields)), fields...)
		}
		if len(fields) == 5 && fields[2] != "*" && fields[4] != "*" {
			r.Leave(what, "it runs when both its day and its weekday match, where Reef would run it on either")
			continue
		}
		job.Cron = strings.Join(fields, " ")
		if spec.At("task_type").Text() == "text" {
			job.Text = spec.At("text").Text()
		} else {
			job.Prompt = prompt(spec.At("request", "input"))
		}
		if channel := cmp.Or(spec.At("dispatch", "channel").Text(), "console"); channel != "console" {
			if job.Recipient = address(spec.At("dispatch", "target", "session_id").Text()); job.Recipient != "" {
				job.Channel = channel
			} else {
				job.Paused = true
				r.Leave("the chat of "+what, "its address on "+channel+" isn't one that Reef can use, so the job is paused; give one with `host cron update`")
			}
		}
		a.Jobs = append(a.Jobs, job)
		spec.SkipKeys("request", "dispatch", "text")
		spec.At("schedule").SkipKeys("type")
		spec.At("runtime").SkipUsual("max_concurrency:1 timeout_seconds:120 misfire_grace_seconds:60")
		spec.LeaveUnread(r.Plan, what)
	}
}

// prompt is the text of a request's input: a string, or messages that hold one or a list of parts.
func prompt(input *source.Node) string {
	if input == nil {
		return ""
	}
	parts := []string{input.Text(), input.At("text").Text(), prompt(input.At("content"))}
	for _, item := range input.Items() {
		parts = append(parts, prompt(item))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
