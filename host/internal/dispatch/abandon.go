package dispatch

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/outbox"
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

// Unanswered lists the open work. It passes over an entry that can't be decoded, as the daemon does.
func Unanswered(tx *journal.Tx) (all []Work, err error) {
	open, err := tx.OpenTasks()
	for _, task := range open {
		var work Work
		if json.Unmarshal(task.Work, &work) == nil {
			all = append(all, work)
		}
	}
	return all, err
}

// Disown takes the open work of a journal that this one replaces, and counts what this one won't do. The chats among that are told.
func Disown(tx *journal.Tx, replaced []Work) (dropped int, err error) {
	kept, err := Unanswered(tx)
	for _, work := range replaced {
		if slices.ContainsFunc(kept, func(own Work) bool { return own.name() == work.name() }) {
			continue
		}
		if dropped++; work.Message != nil {
			err = errors.Join(err, outbox.Store(tx, outbox.Letter{
				Key: work.name() + "disowned", To: work.To, Answers: work.Message.GetId(),
				Text: "⚠️ I was restored from a backup before I had answered a message here. Send it again if you still need it.",
			}))
		}
	}
	return dropped, err
}
