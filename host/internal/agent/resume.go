package agent

import (
	"context"
	"errors"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// begin adds the user's message, in one commit with the bookmark.
func (t *turn) begin(message *reefv1.Message, outside bool) {
	store := t.history.extend(message, outside)
	t.bookmark.Began = t.history.lastSeq
	bookmark := t.bookmark
	t.history.write(func(tx *journal.Tx) error {
		if err := store(tx); err != nil || bookmark.Task == 0 {
			return err
		}
		return tx.SaveBookmark(bookmark)
	})
}

// markActing gives the write which says that the next call without a result may have run, if the turn can be resumed.
func (t *turn) markActing() func(*journal.Tx) error {
	if t.errand != nil { // The call that is open in the journal is the delegation.
		return t.errand.from.markActing()
	}
	bookmark := t.bookmark
	if bookmark.Task == 0 {
		return nil
	}
	bookmark.Acting = t.history.lastSeq
	return func(tx *journal.Tx) error { return tx.SaveBookmark(bookmark) }
}

// suspendIfFull ends a turn whose call the journal has no room to record, so that the call is made once it has.
func (t *turn) suspendIfFull(err error) {
	if t.suspend != nil && sqlfile.IsFull(err) {
		t.suspend(suspension{err})
	}
}

// suspension is [gate.ErrSuspended] that reads as its cause.
type suspension struct{ error }

func (s suspension) Unwrap() []error { return []error{s.error, gate.ErrSuspended} }

// resuming reports whether the history's last turn is this one.
func (t *turn) resuming() (bool, error) {
	start := t.history.lastIndex(isTurnStart)
	if t.bookmark.Began != 0 && (start < 0 || t.history.entries[start].Seq != t.bookmark.Began) {
		return false, errors.New("a restart interrupted this, and the conversation has changed since; ask again if you still need it")
	}
	return t.bookmark.Began != 0, nil
}

// finishCalls answers the calls that a crash left open. Side effects run one at a time,
// each after a commit, so only the first can have begun; the bookmark says whether it had.
func (t *turn) finishCalls(ctx context.Context) {
	t.recallLastEffect()
	open := t.history.unanswered()
	if len(open) > 0 && t.bookmark.Acting == t.history.lastSeq {
		t.history.addUnknownOutcome(open[0])
		open = open[1:]
	}
	if len(open) > 0 {
		t.runTools(ctx, open)
	}
}

// recallLastEffect has a repeat of the turn's newest side effect suppressed, as it would have been without the crash.
func (t *turn) recallLastEffect() {
	calls := map[string]*reefv1.ToolCall{}
	for _, e := range t.history.entries[t.history.lastIndex(isTurnStart):] {
		for _, call := range e.GetToolCalls() {
			calls[call.GetId()] = call
		}
		if call := calls[e.GetToolCallId()]; call != nil && !e.GetFailed() {
			if s := t.plan(call); s.acts() {
				t.made = map[string]string{s.identity(): madeAlready}
			}
		}
	}
}
