package picoclaw

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

type job struct {
	ID, Name string
	Enabled  bool
	Schedule struct {
		Kind, Expr, TZ string
		AtMS, EveryMS  int64
	}
	Payload struct {
		Message, Command, Channel, To string
		// Deliver is how earlier versions mark a message that is sent as it is.
		Deliver bool
	}
}

func (r *reader) readJobs(workspace string) {
	var store struct{ Jobs []job }
	if source.Failed(r.Plan, "cron/jobs.json", readJSON(workspace, filepath.Join("cron", "jobs.json"), &store)) {
		return
	}
	for _, j := range store.Jobs {
		r.Agents[0].Jobs = append(r.Agents[0].Jobs, j.planned())
	}
}

func (j job) planned() plan.Job {
	planned := plan.Job{ID: j.ID, Name: j.Name, Paused: !j.Enabled}
	switch j.Schedule.Kind {
	case "at":
		planned.At = time.UnixMilli(j.Schedule.AtMS).UTC()
	case "every":
		planned.Every = time.Duration(j.Schedule.EveryMS) * time.Millisecond
	default:
		planned.Cron, planned.Zone = j.Schedule.Expr, j.Schedule.TZ
	}
	switch {
	case j.Payload.Command != "":
		planned.Command = j.Payload.Command
	case j.Payload.Deliver:
		planned.Text = j.Payload.Message
	default:
		planned.Prompt = j.Payload.Message
	}
	if channel := strings.TrimSuffix(j.Payload.Channel, "_native"); channel != "" && channel != "cli" && channel != "pico" {
		planned.Channel, planned.Recipient = channel, j.Payload.To
	}
	return planned
}

// readJSON reads a file of a workspace, where the agent may have put a link.
func readJSON(workspace, name string, value any) error {
	path, err := source.Inside(workspace, filepath.Join(workspace, name))
	if err != nil {
		return err
	}
	return source.JSON(path, value)
}
