package upkeep

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/stored"
)

func TestSettlingSkipsTheJobsThatWereDue(t *testing.T) {
	home, now := t.TempDir(), time.Now()
	file := filepath.Join(home, "profiles", "work", journal.FileName)
	past, future := now.Add(-time.Minute), now.Add(time.Hour)
	running := schedule.Job{ID: "running", Timing: schedule.Timing{At: past}}
	running.Begin(past)
	j := journal.New(file)
	defer j.Close()
	testkit.Must(t, os.MkdirAll(filepath.Dir(file), 0o700), j.Store(func(tx *journal.Tx) (err error) {
		for _, job := range []schedule.Job{
			running,
			{ID: "once", Timing: schedule.Timing{At: past}, Next: past},
			{ID: "daily", Timing: schedule.Timing{Expr: "0 9 * * *"}, Next: past},
			{ID: "later", Timing: schedule.Timing{At: future}, Next: future},
		} {
			err = errors.Join(err, job.Save(tx))
		}
		return err
	}))
	notes, err := Settle(home, t.TempDir(), false)
	if testkit.Must(t, err); len(notes) != 1 || !strings.HasPrefix(notes[0], "for the agent work") || !strings.HasSuffix(notes[0], ": daily, once, running") {
		t.Errorf("it said %q", notes)
	}
	testkit.Must(t, j.View(func(tx *journal.Tx) error {
		jobs, err := schedule.Jobs.List(tx, "")
		for _, fact := range jobs {
			job, comesAgain := fact.Value, fact.Name == "daily" || fact.Name == "later"
			if job.Open != nil || job.Next.After(now) != comesAgain || job.Next.IsZero() == comesAgain || (job.Last.Status == schedule.Missed) == (job.ID == "later") {
				t.Errorf("got %+v", job)
			}
		}
		return err
	}))
}

func TestSettlingRefusesANewerJournalAndWarnsOfADamagedOne(t *testing.T) {
	home := t.TempDir()
	file := filepath.Join(home, journal.FileName)
	j := journal.New(file)
	testkit.Must(t, j.Update((*journal.Tx).PruneInbox), j.Close())
	content, err := os.ReadFile(file)
	const userVersion = 63 // Its last byte.
	content[userVersion] = 99
	testkit.Must(t, err, os.WriteFile(file, content, 0o600))
	if _, err := Settle(home, t.TempDir(), true); !errors.Is(err, stored.ErrNewer) {
		t.Errorf("a newer one gave %v", err)
	}
	testkit.Must(t, os.WriteFile(file, slices.Repeat([]byte("x"), 4096), 0o600))
	if notes, err := Settle(home, t.TempDir(), false); len(notes) != 1 || err != nil {
		t.Errorf("a damaged one gave %q and %v", notes, err)
	}
}

func TestSettlingForgetsCursorsAndQuestionsUnlessItResumes(t *testing.T) {
	const cursors, questions journal.Facts[string] = "cursor", "question"
	home := t.TempDir()
	j := journal.New(filepath.Join(home, journal.FileName))
	defer j.Close()
	testkit.Must(t, j.Store(func(tx *journal.Tx) error {
		return errors.Join(cursors.Put(tx, "slack", "17", journal.Forever), questions.Put(tx, "a", "answered", journal.Forever))
	}))
	for _, resume := range []bool{true, false} {
		notes, err := Settle(home, t.TempDir(), resume)
		testkit.Must(t, err, j.View(func(tx *journal.Tx) error {
			_, cursor, first := cursors.Get(tx, "slack")
			_, question, second := questions.Get(tx, "a")
			if cursor != resume || question != resume || strings.HasSuffix(strings.Join(notes, ""), "don't catch up: slack") == resume {
				t.Errorf("resuming: %t; the cursor is there: %t, and the question: %t; it said %q", resume, cursor, question, notes)
			}
			return errors.Join(first, second)
		}))
	}
}
