package dispatch

import (
	"encoding/json"
	"errors"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

// Abandon closes all open work without doing it or telling anyone, and counts it. No daemon may be running.
func Abandon(tx *journal.Tx, why string) (int, error) {
	outcome, _ := json.Marshal(Outcome{Failure: &reefv1.Failure{Message: why}}) // It holds nothing that JSON can't.
	open, err := tx.OpenTasks()
	for _, task := range open {
		err = errors.Join(err, tx.Finish(task.Task, outcome, remembered))
	}
	return len(open), err
}

// ForgetCursors has every channel start from the time when it next connects, and names those that wouldn't have.
func ForgetCursors(tx *journal.Tx) (channels []string, err error) {
	all, err := cursors.List(tx, "")
	for _, cursor := range all {
		channels = append(channels, cursor.Name)
	}
	return channels, errors.Join(err, cursors.Clear(tx))
}
