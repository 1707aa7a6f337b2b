package openclaw

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

func (r *reader) readJobs(ctx context.Context) {
	var specs []*source.Node
	r.each(ctx, r.state, "cron_jobs", "", func(row source.Row) {
		specs = append(specs, r.document("the job "+row["job_id"], row["job_json"]))
	})
	file := source.Rehome(cmp.Or(r.config.At("cron", "store").Text(), filepath.Join("cron", "jobs.json")), r.home, ".openclaw")
	if len(specs) == 0 {
		specs = source.OptionalTree(r.Plan, file).At("jobs").Items()
	} else {
		source.LeaveIfThere(r.Plan, file, "OpenClaw now runs the jobs of its database")
	}
	for _, spec := range slices.DeleteFunc(specs, func(spec *source.Node) bool { return spec == nil }) {
		job := plan.Job{ID: cmp.Or(spec.At("id"), spec.At("jobId")).Text(), Name: spec.At("name").Text(), Paused: !spec.At("enabled").Bool(true)}
		what, a := "the job "+cmp.Or(job.Name, job.ID), r.agent(spec.At("agentId").Text())
		switch {
		case a == nil:
			r.Leave(what, "the config has no such agent")
		case spec.At("payload", "kind").Text() == "heartbeat":
			r.each(ctx, r.state, "cron_job_scratch", "WHERE job_id = ?", func(row source.Row) { a.checklist = row["content"] }, job.ID)
		case isUpkeep(spec):
			r.Leave(what, "it is OpenClaw's own upkeep")
		case !readSchedule(&job, spec.At("schedule")):
			r.Leave(what, "Reef has no schedule of the kind "+spec.At("schedule", "kind").Text())
		case !readTask(&job, a, spec.At("payload")):
			r.Leave(what, "Reef has no task of the kind "+spec.At("payload", "kind").Text())
		default:
			r.readDelivery(&job, what, spec)
			r.pauseIfNarrowed(&job, what, spec)
			a.Jobs = append(a.Jobs, job)
			spec.SkipKeys("state", "createdAtMs", "updatedAtMs", "sessionTarget", "sessionKey", "wakeMode", "deleteAfterRun", "scheduledToolPolicy", "displayName")
			spec.At("schedule").SkipKeys("anchorMs", "staggerMs")
			spec.LeaveUnread(r.Plan, what)
		}
	}
}

func isUpkeep(spec *source.Node) bool {
	maker, _, _ := strings.Cut(spec.At("declarationKey").Text(), ":")
	return maker == "memory-core" || maker == "skill-collection-review" || strings.HasPrefix(spec.At("payload", "text").Text(), "__openclaw_")
}

func readSchedule(job *plan.Job, schedule *source.Node) bool {
	switch schedule.At("kind").Text() {
	case "cron":
		job.Cron, job.Zone = cmp.Or(schedule.At("expr"), schedule.At("cron")).Text(), schedule.At("tz").Text()
	case "every":
		job.Every = time.Duration(schedule.At("everyMs").Int()) * time.Millisecond
	case "at":
		job.At = moment(cmp.Or(schedule.At("at"), schedule.At("atMs")).Text())
	}
	return job.Cron != "" || job.Every > 0 || !job.At.IsZero()
}

func readTask(job *plan.Job, a *agent, payload *source.Node) bool {
	switch payload.At("kind").Text() {
	case "agentTurn":
		job.Prompt = payload.At("message").Text()
		provider, _, _ := strings.Cut(a.model, "/")
		if model, same := strings.CutPrefix(a.resolve(payload.At("model").Text()), provider+"/"); same {
			job.Model = model
		}
	case "systemEvent": // It woke the agent, which then wrote the message.
		job.Prompt = payload.At("text").Text()
	case "command":
		job.Command = commandLine(payload.At("argv").Texts())
	}
	return job.Prompt+job.Command != ""
}

func commandLine(argv []string) string {
	if len(argv) == 3 && argv[0] == "sh" && (argv[1] == "-lc" || argv[1] == "-c") {
		return argv[2]
	}
	for i, word := range argv {
		argv[i], _ = syntax.Quote(word, syntax.LangBash) // It fails only for a NUL, which no program can be given.
	}
	return strings.Join(argv, " ")
}

func (r *reader) readDelivery(job *plan.Job, what string, spec *source.Node) {
	delivery := cmp.Or(spec.At("delivery"), spec.At("payload")) // The first versions kept it in the payload.
	channel, to := cmp.Or(delivery.At("channel").Text(), "last"), delivery.At("to").Text()
	switch mode := delivery.At("mode").Text(); {
	case mode == "webhook":
		job.Silent = true
		r.Leave("the webhook of "+what, "its results go to the job's history")
	case mode == "none" || !delivery.At("deliver").Bool(true):
		job.Silent = spec.At("sessionTarget").Text() != "main"
	case channel == "last" && to == "":
	case kinds()[channel].name == "":
		job.Paused = true
		r.Leave("the chat of "+what, "Reef can't tell where that is, so the job is paused; give one with `host cron update`")
	default:
		job.Channel, job.Recipient = kinds()[channel].name, recipient(channel, to, delivery.At("threadId").Text())
	}
}

// recipient is a target as Reef writes it: CHAT, CHAT/THREAD or user:ID.
func recipient(channel, to, thread string) string {
	for _, prefix := range []string{channel + ":", "tg:", "group:", "channel:", "room:", "chat:"} {
		to = strings.TrimPrefix(to, prefix)
	}
	to, topic, _ := strings.Cut(to, ":topic:")
	return strings.TrimSuffix(to+"/"+cmp.Or(topic, thread), "/")
}

// pauseIfNarrowed holds back a job that would run more often, elsewhere or with more tools than it did.
func (r *reader) pauseIfNarrowed(job *plan.Job, what string, spec *source.Node) {
	payload := spec.At("payload")
	var lost []string
	if allowed := payload.At("toolsAllow"); allowed != nil && !slices.Contains(allowed.Texts(), "*") {
		lost = append(lost, "toolsAllow")
	}
	for _, key := range []string{"cwd", "env", "input"} {
		if payload.SkipKeys(key); payload.At(key) != nil {
			lost = append(lost, key)
		}
	}
	if spec.SkipKeys("trigger"); spec.At("trigger") != nil {
		lost = append(lost, "trigger")
	}
	if len(lost) > 0 {
		job.Paused = true
		r.Leave(strings.Join(lost, ", ")+" of "+what, "Reef's jobs have no such setting, so this one is paused; `host cron resume` runs it without")
	}
	if model := payload.At("model").Text(); model != "" && job.Model == "" {
		r.Leave("the model "+model+" of "+what, "a job uses its agent's provider")
	}
}

// readHeartbeat switches it on where it was: by default for the main agent, or for those that have a table of their own.
func (r *reader) readHeartbeat(a *agent) {
	beats := a.ID == ""
	if slices.ContainsFunc(r.agents, func(other *agent) bool { return other.own.At("heartbeat") != nil }) {
		beats = a.own.At("heartbeat") != nil
	} else if id := a.defaults.At("heartbeat", "agentId").Text(); id != "" {
		beats = r.agent(id) == a
	}
	if !beats {
		return
	}
	every := cmp.Or(a.setting("heartbeat", "every").Text(), "30m")
	if strings.Trim(every, "0123456789") == "" {
		every += "m"
	}
	interval, err := time.ParseDuration(every)
	enabled := err != nil || interval > 0 // Reef reads days too.
	if a.Set(enabled, "heartbeat", "enabled"); enabled {
		a.Set(every, "heartbeat", "every")
	}
	a.Set(strings.TrimSpace(a.setting("heartbeat", "prompt").Text()+"\n\n"+a.checklist), "heartbeat", "message")
	a.setting("heartbeat", "activeHours").Copy(a.Agent, "start end", "heartbeat", "active_hours")
	switch target := cmp.Or(a.setting("heartbeat", "target").Text(), "last"); {
	case target == "last" || target == "owner":
		a.Set("last", "heartbeat", "target")
	case kinds()[target].name != "":
		a.Set(kinds()[target].name, "heartbeat", "target")
		a.Set(recipient(target, a.setting("heartbeat", "to").Text(), ""), "heartbeat", "to")
	case target != "none":
		r.Leave("the target "+target+" of "+a.name+"'s heartbeat", "Reef has no such channel")
	}
}
