package schedule

import (
	"errors"
	"math"

	"github.com/reef/reef/host/internal/journal"
)

// SkipDue ends each job's open or overdue run as missed, and gives those jobs' titles. No scheduler may be running.
func SkipDue(tx *journal.Tx, why string) (titles []string, err error) {
	now := Now()
	jobs, err := Jobs.List(tx, "")
	for _, fact := range jobs {
		job := fact.Value
		overdue := !job.Paused && !job.Next.IsZero() && !job.Next.After(now)
		if job.Open == nil && !overdue {
			continue
		} else if job.Open == nil {
			job.Begin(job.Next)
		}
		if overdue {
			job.Plan(now)
		}
		run := *job.Open
		run.Status, run.Error, run.Finished = Missed, why, now
		titles, err = append(titles, job.Title()), errors.Join(err, job.End(tx, run, math.MaxInt))
	}
	return titles, err
}
