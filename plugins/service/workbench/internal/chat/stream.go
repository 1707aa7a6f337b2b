package chat

import (
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	// keepAlive is shorter than proxies let a stream be silent.
	keepAlive = 25 * time.Second
	// framePause lets a burst of changes go as one.
	framePause = 20 * time.Millisecond
)

// frame is what has changed. With Reset, its events take the place of all that a page has.
type frame struct {
	page
	Reset  bool    `json:"reset,omitempty"`
	Status *status `json:"status,omitempty"`
}

// follower is a page's place in a chat. It reads from the log, so a slow one holds nothing up and misses nothing.
type follower struct {
	*chat
	log           *os.File
	seen          os.FileInfo
	to            int64
	version, logs int
}

// serveStream sends the last page, and then each change.
func (c *chat) serveStream(call *bench.Call) error {
	f := &follower{chat: c, version: -1, logs: -1}
	defer func() { _ = f.log.Close() }() // It was only read, if it was opened at all.
	for {
		next, changed, err := f.next()
		if err != nil {
			return err
		}
		call.Header().Set("Content-Type", "text/event-stream")
		call.Header().Set("X-Accel-Buffering", "no")
		fmt.Fprintf(call, "data: %s\n\n", encode(next))
		if http.NewResponseController(call).Flush() != nil {
			return nil // The page has left.
		}
		time.Sleep(framePause)
		if next.To > next.From && f.to < f.seen.Size() {
			continue
		}
		select {
		case <-call.Request.Context().Done():
			return nil
		case <-changed:
		case <-time.After(keepAlive):
		}
	}
}

func (f *follower) next() (next frame, changed <-chan struct{}, err error) {
	f.mu.Lock()
	changed = f.changed
	if f.version != f.chat.version {
		f.version, next.Status = f.chat.version, new(f.status())
	}
	// Under the lock, this can't bring back the folder of a chat that is being deleted, which is ended first.
	if f.log == nil || f.logs != f.chat.logs && f.agent != nil {
		_ = f.log.Close()
		f.logs = f.chat.logs
		f.log, err = f.chats.openLog(f.session, os.O_RDONLY)
	}
	f.mu.Unlock()
	if err != nil {
		return next, nil, err
	}
	info, err := f.log.Stat()
	if err != nil {
		return next, nil, err
	}
	if next.Reset = f.seen == nil || !os.SameFile(f.seen, info) || info.Size() < f.to; next.Reset {
		next.page, err = readBefore(f.log, info.Size(), true)
	} else {
		next.page, err = readAfter(f.log, f.to, info.Size())
	}
	f.seen, f.to = info, next.To
	return next, changed, err
}
