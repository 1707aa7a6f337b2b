package dispatch

import (
	"context"
	"time"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// roomPoll is the shortest wait for room on the disk.
const roomPoll = time.Second

// encloseOnceItFits waits as long as it takes, since the message has been confirmed, and its service may not keep the file.
func (x *exchange) encloseOnceItFits(ctx context.Context, in *agent.Input, key string, file *reefv1.Attachment) (string, error) {
	const longest = 30 * roomPoll
	for wait, shown := roomPoll, in.Images; ; wait = min(2*wait, longest) {
		line, err := x.dispatcher.enclose(in, key, file)
		if !sqlfile.IsFull(err) {
			return line, err
		}
		if in.Images = shown; wait == roomPoll {
			x.hub.Log.Error("An attachment waits for room on the disk; free some space", "source", x.Source, "cause", err)
		}
		x.overdue.pause()
		if err := pause.For(ctx, wait); err != nil {
			return "", err
		}
		x.overdue.resume()
	}
}

// outlast reports whether a task that has failed is to be taken up again, as after a restart: if the disk
// was full, it waits until the journal takes writes again. The task then goes on from what that holds.
func (h *Hub) outlast(ctx context.Context, t *task, failure error) bool {
	if !sqlfile.IsFull(failure) || t.restarts >= maxRestarts {
		return false
	}
	h.Log.Error("A message waits for room on the disk", "source", t.Source, "cause", failure)
	t.restarts++
	for wait := roomPoll << (t.restarts / 2); pause.For(ctx, wait) == nil; {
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
