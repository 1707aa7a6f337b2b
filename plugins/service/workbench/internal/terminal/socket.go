package terminal

import (
	"context"
	"encoding/json"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
)

// A socket's binary messages are output one way, and keys the other. Its texts are a [heading] one way, and a [report] the other.
const (
	// statusEnded closes one whose session has no process, after its last rows.
	statusEnded websocket.StatusCode = 4000
	// statusRefused has a reason for the user.
	statusRefused websocket.StatusCode = 4001

	// heartbeat is how long the server is silent at most, and patience how long a page may be. A hidden one's timers run once a minute.
	heartbeat, patience = 15 * time.Second, 150 * time.Second
)

// report has a size, or else how much has been drawn.
type report struct {
	Cols, Rows int
	Dark       bool
	Shown      int
}

func (e *Terminals) serveSocket(c *bench.Call) error {
	conn, err := websocket.Accept(c, c.Request, &websocket.AcceptOptions{InsecureSkipVerify: true}) // The server has checked the origin.
	if err != nil {
		return nil // It has been answered.
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxInput)
	ctx, hangUp := context.WithCancel(c.Request.Context())
	defer hangUp()
	if t := e.find(c.Session.ID); t != nil {
		v := t.join()
		defer t.leave(v)
		go func() {
			defer hangUp()
			t.listen(ctx, conn, v)
		}()
		if !t.stream(ctx, conn, v) {
			return nil
		}
	}
	var last []byte
	err = e.withHistory(c.Session, func(past *history, _ []byte) (err error) {
		last, err = past.recent()
		return err
	})
	if err != nil {
		e.Log.Warn("a terminal's history can't be read", "session", c.Session.ID, "error", err)
		last = []byte("[Its history can't be read. The server's log says why.]\n")
	}
	if conn.Write(ctx, websocket.MessageBinary, screen.Replay(last)) == nil {
		_ = conn.Close(statusEnded, "") // The page may have left.
	}
	return nil
}

// stream sends a page what it is ready for, until the terminal ends or the page leaves.
func (t *terminal) stream(ctx context.Context, conn *websocket.Conn, v *viewer) (ended bool) {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for due := false; ; {
		start, output := t.next(v)
		if start != nil && wsjson.Write(ctx, conn, start) != nil {
			return false
		}
		if (len(output) > 0 || due) && conn.Write(ctx, websocket.MessageBinary, output) != nil {
			return false
		}
		select {
		case <-v.wake:
			due = false
		case <-beat.C:
			due = true
		case <-t.done:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

func (t *terminal) listen(ctx context.Context, conn *websocket.Conn, v *viewer) {
	for {
		waiting, stop := context.WithTimeout(ctx, patience)
		kind, message, err := conn.Read(waiting)
		stop()
		var r report
		switch {
		case err != nil:
			return
		case kind == websocket.MessageBinary:
			if !t.typed(message) {
				_ = conn.Close(statusRefused, "The program isn't reading its input, so the rest of that was dropped.")
			}
		case json.Unmarshal(message, &r) != nil || r.Shown < 0:
			_ = conn.Close(websocket.StatusUnsupportedData, "that is no report")
		case r.Cols > 0:
			t.fit(r.Cols, r.Rows, r.Dark)
		default:
			t.shown(v, r.Shown)
		}
	}
}
