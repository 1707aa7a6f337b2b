package zeroclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/adhocore/gronx"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// declare notes a job of the config. ZeroClaw's daemon copies those to its database, under the same id.
func (r *reader) declare(job table, id, alias string) {
	if job == nil {
		return
	}
	source.MapText(job, func(text string) any { return strings.ReplaceAll(text, "$${", "${") }) // A job is no setting.
	row := source.Row{"id": id, "agent_alias": alias, "enabled": map[bool]string{false: "1", true: "0"}[job["enabled"] == false]}
	for _, key := range []string{"name", "job_type", "command", "prompt", "model"} {
		row[key] = text(job, key)
	}
	for _, key := range []string{"schedule", "delivery", "allowed_tools"} {
		encoded, _ := json.Marshal(job[key]) // It came from TOML.
		row[key] = string(encoded)
	}
	r.declared = append(r.declared, row)
}

func (r *reader) readJobs(ctx context.Context) {
	for _, row := range r.declared {
		r.addJob(row, true)
	}
	if db := r.open(ctx, "cron", "jobs.db"); db != nil && db.Has(ctx, "cron_jobs") {
		source.Failed(r.Plan, "some of jobs.db", db.Each(ctx, func(row source.Row) {
			if !slices.ContainsFunc(r.declared, func(declared source.Row) bool { return declared["id"] == row["id"] }) {
				r.addJob(row, false)
			}
		}, "SELECT * FROM cron_jobs ORDER BY rowid"))
	}
}

func (r *reader) addJob(row source.Row, declared bool) {
	var (
		schedule struct {
			Expr, TZ, At string
			EveryMS      int64 `json:"every_ms"`
		}
		delivery struct{ Mode, Channel, To string }
		tools    []string
	)
	job := plan.Job{ID: row["id"], Name: row["name"], Paused: row["enabled"] == "0", ByOwner: declared}
	for column, value := range map[string]any{"schedule": &schedule, "delivery": &delivery, "allowed_tools": &tools} {
		if json.Unmarshal([]byte(cmp.Or(row[column], "null")), value) != nil {
			r.Leave(fmt.Sprintf("job %q", cmp.Or(job.Name, job.ID)), "it is damaged")
			return
		}
	}
	if job.Every, job.At = time.Duration(schedule.EveryMS)*time.Millisecond, moment(schedule.At); job.Every == 0 && job.At.IsZero() {
		job.Cron = standardWeekdays(cmp.Or(schedule.Expr, row["expression"]))
		job.Zone = cmp.Or(schedule.TZ, r.impliedZone(job.Cron, moment(row["next_run"])))
	}
	if row["job_type"] == "agent" {
		job.Prompt, job.Model = row["prompt"], row["model"]
	} else {
		job.Command = row["command"]
	}
	if job.Silent = !strings.EqualFold(delivery.Mode, "announce"); !job.Silent {
		job.Channel, _, _ = strings.Cut(strings.ToLower(delivery.Channel), ".")
		job.Recipient = delivery.To
	}
	if tools != nil && !job.Paused {
		job.Paused = true
		r.Note("The job %q is paused, since it could use only some tools, and in Reef would have all. See `host cron list`.", cmp.Or(job.Name, job.ID))
	}
	agent := r.agent(row["agent_alias"])
	agent.Jobs = append(agent.Jobs, job)
}

// standardWeekdays renumbers those of an expression with seconds, where ZeroClaw counts from Sunday as 1.
func standardWeekdays(expr string) string {
	const weekday = 5
	fields := strings.Fields(strings.ReplaceAll(expr, "?", "*"))
	if len(fields) > weekday {
		fields[weekday] = regexp.MustCompile(`/?[1-7]`).ReplaceAllStringFunc(fields[weekday], func(day string) string {
			if day[0] == '/' {
				return day
			}
			return string(day[0] - 1)
		})
	}
	return strings.Join(fields, " ")
}

// impliedZone is "" for the machine's. Early versions used UTC, which shows in the next run that they planned.
func (r *reader) impliedZone(expr string, next time.Time) string {
	fields := strings.Fields(expr)
	if r.layout > 1 || len(fields) < 5 || next.IsZero() {
		return ""
	}
	minute := min(len(fields)-5, 1)
	if due, _ := gronx.New().IsDue(fields[minute]+" "+fields[minute+1]+" * * *", next.UTC().Truncate(time.Minute)); due {
		return "UTC"
	}
	return ""
}
