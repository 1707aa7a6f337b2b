package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/reefv1"
)

// bringJobs comes last, so that a running daemon finds all that a job needs.
func (a *agent) bringJobs(ctx context.Context) (err error) {
	ctx = a.addressed(ctx)
	held := &reefv1.JobList{}
	if len(a.Jobs) > 0 && !a.absent {
		if held, err = a.control.ListJobs(ctx, &reefv1.Empty{}); err != nil {
			return err
		}
	}
	unclaimed := slices.DeleteFunc(slices.Clone(held.GetJobs()), func(there *reefv1.Job) bool {
		return slices.ContainsFunc(a.Jobs, func(job plan.Job) bool { return strings.HasSuffix(a.recall(thing{jobs, job.ID}), " "+there.GetId()) })
	})
	for _, job := range a.Jobs {
		it, shown := thing{jobs, job.ID}, thing{jobs, fmt.Sprintf("%q", cmp.Or(job.Name, job.ID))}
		mark, spec := digest(job), specOf(job)
		before, id, known := strings.Cut(a.recall(it), " ") // The mark is the job's digest, and then its id in Reef.
		twin := slices.IndexFunc(unclaimed, func(there *reefv1.Job) bool { return isTwin(there, spec) })
		switch {
		case known && !slices.ContainsFunc(held.GetJobs(), func(there *reefv1.Job) bool { return there.GetId() == id }):
			a.keep(shown, removedSince)
		case known && before != mark:
			a.keep(shown, sourceMoved)
		case known:
			a.count(it).Already++
		case twin >= 0:
			a.count(it).Already++
			err = a.ledger.note(a.entry(it), mark+" "+unclaimed[twin].GetId())
			unclaimed = slices.Delete(unclaimed, twin, twin+1)
		default:
			if id, err = a.addJob(ctx, shown, job, spec); err != nil {
				err = a.refused(ctx, shown, err)
			} else {
				err = a.brought(it, mark+" "+id)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func specOf(job plan.Job) *reefv1.Job {
	spec := &reefv1.Job{
		Name: valid(job.Name), Schedule: &reefv1.Schedule{Expr: valid(job.Cron), Tz: valid(job.Zone)}, Enabled: new(!job.Paused),
		Command: valid(job.Command), Prompt: valid(job.Prompt), Message: valid(job.Text), Model: valid(job.Model),
	}
	if job.Every > 0 {
		spec.Schedule.Every = fmt.Sprintf("%ds", max(1, job.Every/time.Second))
	} else if !job.At.IsZero() {
		spec.Schedule.At = job.At.Format(time.RFC3339)
	}
	if job.Silent {
		spec.Delivery = &reefv1.Delivery{Mode: "none"}
	} else if job.Channel != "" {
		spec.Delivery = &reefv1.Delivery{Channel: valid(job.Channel), To: valid(job.Recipient)}
	}
	return spec
}

// isTwin finds a job that a run made just before it crashed, or that the owner has made by hand.
func isTwin(there, spec *reefv1.Job) bool {
	text := func(j *reefv1.Job) [4]string {
		return [4]string{j.GetCommand(), j.GetPrompt(), j.GetMessage(), j.GetSchedule().GetExpr()}
	}
	return text(there) == text(spec) && (there.GetName() == "" || strings.HasPrefix(strings.Join(strings.Fields(spec.GetName()), " "), strings.TrimSuffix(there.GetName(), "…")))
}

func (a *agent) addJob(ctx context.Context, shown thing, job plan.Job, spec *reefv1.Job) (id string, err error) {
	if !job.At.IsZero() && job.At.Before(time.Now()) {
		return "", errors.New("its time has passed")
	}
	doubt, err := a.doubt(ctx, job)
	if err != nil {
		return "", err
	} else if doubt != "" {
		spec.Enabled = new(false)
	}
	added := &reefv1.Job{Id: "ID"}
	if !a.report.DryRun {
		if added, err = a.control.AddJob(ctx, spec); err != nil {
			return "", err
		}
	}
	if doubt != "" && !job.Paused {
		a.note("The %s is paused, since %s. Read it in %s, and then run %s.", a.describe(shown), doubt, a.command("cron list"), a.command("cron resume "+added.GetId()))
	}
	if job.Command != "" {
		a.report.Enforced = append(a.report.Enforced, "A job's command runs in the sandbox, and has the network only after `host cron update ID --network`.")
	}
	return added.GetId(), nil
}

// doubt says why a job should wait for the owner's word. It would run with the owner's rights, and count as approved.
func (a *agent) doubt(ctx context.Context, job plan.Job) (string, error) {
	if job.Command != "" && a.absent {
		a.note("A job's command is put to the policy when it is brought: one that would be asked about is paused, and a refused one left out.")
	} else if job.Command != "" {
		decision, err := a.control.CheckPolicy(ctx, &reefv1.PolicyQuery{Who: "owner", Subject: &reefv1.PolicyQuery_Command{Command: valid(job.Command)}})
		switch {
		case err != nil:
			return "", err
		case decision.GetVerdict() == "deny":
			return "", fmt.Errorf("the policy refuses its command: %s", decision.GetReason())
		case decision.GetVerdict() != "allow":
			return "the policy would ask about its command", nil
		}
	}
	if why := a.whyWait(job.ByOwner); why != "" && job.Text == "" {
		return why, nil
	} else if job.Channel != "" && a.recall(thing{settings, channels + "." + job.Channel}) == "" {
		return "it delivers through a channel that wasn't brought", nil
	}
	return "", nil
}
