package main

import (
	"cmp"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

// jobSpec is CoPaw's form of a job. It has further types, so that all of Reef's jobs can be listed and put back.
type jobSpec struct {
	Lenient
	ID       string         `json:"id" required:"false" doc:"Reef chooses it"`
	Name     string         `json:"name"`
	Enabled  *bool          `json:"enabled,omitempty"`
	Schedule jobSchedule    `json:"schedule"`
	TaskType string         `json:"task_type,omitempty" enum:"agent,text,shell" default:"agent"`
	Text     string         `json:"text,omitempty" doc:"The message of a text job, or the command of a shell job"`
	Request  *jobRequest    `json:"request,omitempty" doc:"The prompt of an agent job"`
	Dispatch jobDispatch    `json:"dispatch"`
	Runtime  jobRuntime     `json:"runtime,omitzero" doc:"Only CoPaw's defaults are accepted, and Reef's own limits apply"`
	Meta     map[string]any `json:"meta,omitempty" doc:"Must be empty"`
	Warnings []string       `json:"warnings,omitempty" doc:"Why a job that was just saved won't run or won't be heard"`
}

type jobSchedule struct {
	Type     string `json:"type,omitempty" enum:"cron,every,at" default:"cron"`
	Cron     string `json:"cron" minLength:"1" doc:"The expression, the interval or the time"`
	Timezone string `json:"timezone,omitempty" default:"UTC"`
}

type jobRequest struct {
	Lenient
	Input []inputMessage `json:"input"`
}

type jobDispatch struct {
	Lenient
	Type    string    `json:"type,omitempty" enum:"channel"`
	Channel string    `json:"channel" required:"false" doc:"Empty is the owner's chat. With console, results go to the job's history only"`
	Target  jobTarget `json:"target" required:"false"`
}

type jobTarget struct {
	UserID    string `json:"user_id" required:"false"`
	SessionID string `json:"session_id" required:"false" doc:"CHANNEL:CHAT for a chat other than the user's own"`
}

type jobRuntime struct {
	MaxConcurrency int `json:"max_concurrency,omitempty"`
	Timeout        int `json:"timeout_seconds,omitempty"`
	MisfireGrace   int `json:"misfire_grace_seconds,omitempty"`
}

func (r jobRuntime) isDefault() bool {
	return cmp.Or(r.MaxConcurrency, 1) == 1 && cmp.Or(r.Timeout, 120) == 120 && cmp.Or(r.MisfireGrace, 60) == 60
}

func (spec *jobSpec) job() (*reefv1.Job, error) {
	switch {
	case !spec.Runtime.isDefault():
		return nil, cannot("a job has no runtime of its own: channels_config.message_timeout_secs and cron.catch_up_secs hold for all")
	case len(spec.Meta) > 0:
		return nil, cannot("Reef keeps no meta for a job; leave it empty")
	case spec.TaskType == "text" && spec.Dispatch.Channel == usualChannel:
		return nil, cannot("Reef can't push a text to the console; name a chat channel in dispatch.channel")
	case spec.TaskType == "agent" && spec.Request == nil:
		return nil, invalid("a job of task_type agent needs a request")
	case spec.TaskType != "agent" && strings.TrimSpace(spec.Text) == "":
		return nil, invalid("a job of task_type %s needs a text", spec.TaskType)
	}
	job := &reefv1.Job{Name: spec.Name, Enabled: cmp.Or(spec.Enabled, new(true)), Schedule: spec.Schedule.schedule(), Delivery: spec.Dispatch.delivery()}
	switch spec.TaskType {
	case "text":
		job.Message = spec.Text
	case "shell":
		job.Command = spec.Text
	default:
		turn, err := readInput(spec.Request.Input)
		if err != nil {
			return nil, err
		} else if len(turn.GetFiles()) > 0 || turn.GetInstructions() != "" {
			return nil, cannot("a job's request can hold only a user's text")
		}
		job.Prompt = turn.GetText()
	}
	return job, nil
}

func (s jobSchedule) schedule() *reefv1.Schedule {
	switch s.Type {
	case "every":
		return &reefv1.Schedule{Every: s.Cron, Tz: s.Timezone}
	case "at":
		return &reefv1.Schedule{At: s.Cron, Tz: s.Timezone}
	}
	if fields := len(strings.Fields(s.Cron)); fields == 3 || fields == 4 { // CoPaw lets the minute and the hour be left out.
		s.Cron = strings.Repeat("0 ", 5-fields) + s.Cron
	}
	return &reefv1.Schedule{Expr: s.Cron, Tz: s.Timezone}
}

func (d jobDispatch) delivery() *reefv1.Delivery {
	if d.Channel == usualChannel {
		return &reefv1.Delivery{Mode: "none"}
	}
	delivery := &reefv1.Delivery{Channel: d.Channel}
	place, named := strings.CutPrefix(d.Target.SessionID, d.Channel+":")
	switch user := d.Target.UserID; {
	case named && place != user && place != "dm:"+user: // Discord's sessions are dm:USER and ch:CHANNEL.
		delivery.To = strings.TrimPrefix(place, "ch:")
	case user != "":
		delivery.To = "user:" + user
	}
	return delivery
}

func specOf(job *reefv1.Job) jobSpec {
	spec := jobSpec{
		ID: job.GetId(), Name: job.GetName(), Enabled: new(job.GetEnabled()), Schedule: scheduleOf(job.GetSchedule()),
		Dispatch: dispatchOf(job.GetDelivery()), Warnings: job.GetWarnings(),
	}
	switch {
	case job.GetCommand() != "":
		spec.TaskType, spec.Text = "shell", job.GetCommand()
	case job.GetMessage() != "":
		spec.TaskType, spec.Text = "text", job.GetMessage()
	default:
		spec.TaskType = "agent"
		spec.Request = &jobRequest{Input: []inputMessage{{Role: "user", Content: []inputPart{{Type: "text", Text: job.GetPrompt()}}}}}
	}
	return spec
}

func scheduleOf(s *reefv1.Schedule) jobSchedule {
	switch {
	case s.GetEvery() != "":
		return jobSchedule{"every", s.GetEvery(), s.GetTz()}
	case s.GetAt() != "":
		return jobSchedule{"at", s.GetAt(), s.GetTz()}
	}
	return jobSchedule{"cron", s.GetExpr(), s.GetTz()}
}

func dispatchOf(delivery *reefv1.Delivery) jobDispatch {
	d := jobDispatch{Type: "channel", Channel: delivery.GetChannel()}
	switch user, toUser := strings.CutPrefix(delivery.GetTo(), "user:"); {
	case delivery.GetMode() == "none":
		d.Channel = usualChannel
	case toUser:
		d.Target = jobTarget{user, d.Channel + ":" + user}
	case delivery.GetTo() != "":
		d.Target.SessionID = d.Channel + ":" + delivery.GetTo()
	}
	return d
}
