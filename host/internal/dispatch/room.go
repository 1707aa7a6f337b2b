package dispatch

import (
	"context"
	"time"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// outlast reports whether a task that has failed is to be taken up again, as after a restart: if the disk
// was full, it waits until the journal takes writes again. The task then goes on from what that holds.
func (h *Hub) outlast(ctx context.Context, t *task, failure error) bool {
	const retry = time.Second
	if !sqlfile.IsFull(failure) || t.restarts >= maxRestarts {
		return false
	}
	h.Log.Error("A message waits for room on the disk", "source", t.Source, "cause", failure)
	t.restarts++
	for wait := retry << (t.restarts / 2); pause.For(ctx, wait) == nil; {
		var stored journal.Bookmark
		err := h.Journal.Update(func(tx *journal.Tx) (err error) {
			if stored, err = tx.BookmarkOf(t.Task); err != nil {
				return err
			}
			return tx.SaveRestarts(t.Task, t.restarts)
		})
		if err == nil {
			t.Bookmark.Conversation, t.Began, t.Acting = stored.Conversation, stored.Began, stored.Acting
			return true
		} else if !sqlfile.IsFull(err) {
			return false
		}
	}
	return false
}
