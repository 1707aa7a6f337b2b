package upkeep

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/schedule"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// Settle readies a home that has been unpacked from a backup to replace another, and says what it did. Unless resume is set, it holds
// back all that was pending, which the home that the backup came from has most likely done since. It fails for a home of a newer Reef.
func Settle(home, replaced string, resume bool) (notes []string, err error) {
	if err := CheckFormats(home); err != nil {
		return nil, err
	}
	if notes, err = keepStop(home, replaced); err != nil {
		return nil, err
	}
	for _, agent := range agentsOf(home, replaced) {
		said, err := settleAgent(filepath.Join(home, agent), filepath.Join(replaced, agent), resume)
		if err != nil {
			return nil, err
		}
		for _, note := range said {
			if agent != "." {
				note = fmt.Sprintf("for the agent %s, %s", path.Base(agent), note)
			}
			notes = append(notes, note)
		}
	}
	return notes, nil
}

// agentsOf lists the folders, from a home, that an agent has in any of some homes.
func agentsOf(homes ...string) []string {
	folders := []string{"."}
	for _, home := range homes {
		profiles, _ := fs.Glob(os.DirFS(home), "profiles/*") // The pattern is valid.
		folders = append(folders, profiles...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// keepStop carries an emergency stop over, since only `host estop resume` may lift one.
func keepStop(home, replaced string) (notes []string, err error) {
	inForce := estop.New(replaced, config.StopFile(config.Location{Home: replaced})).State()
	if !inForce.Engaged() {
		return nil, nil
	}
	_, err = estop.New(home, "").Change(func(state estop.State) estop.State { return state.With(inForce) })
	return []string{"the emergency stop that was in force stays so, until `host estop resume`"}, err
}

// settleAgent takes its folder in each home.
func settleAgent(folder, replaced string, resume bool) (notes []string, err error) {
	var left leftover
	if err := inJournal(replaced, (*journal.Journal).View, left.read); err != nil {
		notes = append(notes, "the replaced journal can't be read, so it isn't known whether a message in it was unanswered")
	}
	dropped := len(left.work)
	var held []string
	err = inJournal(folder, (*journal.Journal).Update, func(tx *journal.Tx) (err error) {
		if !resume {
			held, err = holdBack(tx, "it was pending in a backup that has been restored")
		}
		if err == nil {
			dropped, err = dispatch.Disown(tx, left.work)
		}
		return err
	})
	if sqlfile.IsDamaged(err) {
		held, err = []string{"the backup's journal is damaged, so nothing in it could be held back; run `host doctor` before the daemon"}, nil
	}
	if dropped > 0 {
		notes = append(notes, fmt.Sprintf("messages that the replaced home hadn't answered are dropped, and their chats are asked to send them again: %d", dropped))
	}
	if left.unsent > 0 {
		notes = append(notes, fmt.Sprintf("replies that the replaced home hadn't sent stay in its journal: %d", left.unsent))
	}
	return append(held, notes...), err
}

// leftover is what a journal had taken on, and not done.
type leftover struct {
	work   []dispatch.Work
	unsent uint32
}

func (l *leftover) read(tx *journal.Tx) (err error) {
	if l.work, err = dispatch.Unanswered(tx); err == nil {
		l.unsent, err = tx.CountWaiting("", "\xff")
	}
	return err
}

// inJournal does nothing if the folder has none.
func inJournal(folder string, transact func(*journal.Journal, func(*journal.Tx) error) error, body func(*journal.Tx) error) error {
	file := filepath.Join(folder, journal.FileName)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	j := journal.New(file)
	return cmp.Or(transact(j, body), j.Close())
}

func holdBack(tx *journal.Tx, why string) (notes []string, err error) {
	note := func(n int, failure error, text string) {
		if err = errors.Join(err, failure); n > 0 {
			notes = append(notes, text)
		}
	}
	tasks, failure := dispatch.Abandon(tx, why)
	note(tasks, failure, fmt.Sprintf("messages that were unanswered then aren't taken up again: %d", tasks))
	replies, failure := tx.DoubtWaiting(why)
	note(int(replies), failure, fmt.Sprintf("replies that were unsent then are held, until `host channel resend`: %d", replies))
	channels, failure := dispatch.ForgetCursors(tx)
	note(len(channels), failure, "these channels go on from their next start, and don't catch up: "+strings.Join(channels, ", "))
	jobs, failure := schedule.SkipDue(tx, why)
	note(len(jobs), failure, "these jobs were due, and count as missed (`host cron run ID` runs one): "+strings.Join(jobs, ", "))
	return notes, errors.Join(err, gate.ForgetQuestions(tx))
}
