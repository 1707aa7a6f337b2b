package upkeep

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/stored/sqlfile"
	"github.com/reef/reef/registry"
)

const heldBack = "it was pending in a backup that has been restored"

// Settle readies a home that has been unpacked from a backup, and says what it did. Unless resume is set, it holds back all that was
// pending, which the home that the backup came from has most likely done since. It fails for a home of a newer Reef.
func Settle(home string, resume bool) (notes []string, err error) {
	if err := (registry.Store{Home: home}).Restamp(); errors.Is(err, stored.ErrNewer) {
		return nil, err
	}
	profiles, _ := fs.Glob(os.DirFS(home), "profiles/*/"+journal.FileName) // The pattern is valid.
	for _, name := range append([]string{journal.FileName}, profiles...) {
		file, agent := filepath.Join(home, name), ""
		if _, err := os.Stat(file); err != nil {
			continue
		} else if name != journal.FileName {
			agent = fmt.Sprintf("for the agent %s, ", path.Base(path.Dir(name)))
		}
		held, err := settleJournal(file, resume)
		if sqlfile.IsDamaged(err) {
			held = []string{"the backup's journal is damaged, so nothing in it could be held back; run `host doctor` before the daemon"}
		} else if err != nil {
			return nil, err
		}
		for _, note := range held {
			notes = append(notes, agent+note)
		}
	}
	return notes, nil
}

func settleJournal(file string, resume bool) (notes []string, err error) {
	j := journal.New(file)
	err = j.Update(func(tx *journal.Tx) (err error) {
		if !resume {
			notes, err = holdBack(tx)
		}
		return err
	})
	return notes, errors.Join(err, j.Close())
}

func holdBack(tx *journal.Tx) (notes []string, err error) {
	note := func(n int, failure error, text string) {
		if err = errors.Join(err, failure); n > 0 {
			notes = append(notes, text)
		}
	}
	tasks, failure := dispatch.Abandon(tx, heldBack)
	note(tasks, failure, fmt.Sprintf("messages that were unanswered then aren't taken up again: %d", tasks))
	replies, failure := tx.DoubtWaiting(heldBack)
	note(int(replies), failure, fmt.Sprintf("replies that were unsent then are held, until `host channel resend`: %d", replies))
	channels, failure := dispatch.ForgetCursors(tx)
	note(len(channels), failure, "these channels go on from their next start, and don't catch up: "+strings.Join(channels, ", "))
	jobs, failure := schedule.SkipDue(tx, heldBack)
	note(len(jobs), failure, "these jobs were due, and count as missed (`host cron run ID` runs one): "+strings.Join(jobs, ", "))
	return notes, errors.Join(err, gate.ForgetQuestions(tx))
}
