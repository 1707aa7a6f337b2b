package terminal_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen/screentest"
)

// TestMain gives the terminals a shell that every machine has, and no locale.
func TestMain(m *testing.M) {
	_ = os.Setenv("SHELL", "bash")
	_, _, _ = os.Unsetenv("LC_ALL"), os.Unsetenv("LC_CTYPE"), os.Unsetenv("LANG")
	m.Run()
}

func shell(s *benchtest.Server, folder, command string) bench.Session {
	return s.Ann.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell", Dir: s.Folder(folder), Command: command})
}

func route(session bench.Session, rest string) string {
	return "/api/sessions/" + session.ID + "/terminal" + rest
}

// device is a page that reads only while it waits for something.
type device struct {
	t        testing.TB
	conn     *websocket.Conn
	host     *screentest.Host
	screen   *screen.Screen
	received int
}

func join(t testing.TB, s *benchtest.Server, session bench.Session) *device {
	d := &device{t: t, conn: s.Ann.Dial(route(session, "")), host: new(screentest.Host)}
	d.screen = screen.New(80, 24, d.host)
	return d
}

func (d *device) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatalf("%v, with this on the screen:\n%s", err, d.screen.Rows())
	}
}

func (d *device) types(keys string) {
	d.t.Helper()
	d.must(d.conn.Write(d.t.Context(), websocket.MessageBinary, []byte(keys)))
}

func (d *device) reports(report map[string]int) {
	d.t.Helper()
	d.must(wsjson.Write(d.t.Context(), d.conn, report))
}

// sees gives the screen once it has a text.
func (d *device) sees(text string) string {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), 3*time.Minute)
	defer cancel()
	for {
		if shown := string(screen.Clean(d.screen.Rows(), false)); strings.Contains(shown, text) {
			return shown
		}
		kind, message, err := d.conn.Read(ctx)
		d.must(err)
		if kind == websocket.MessageText {
			var size struct{ Cols, Rows int }
			d.must(json.Unmarshal(message, &size))
			d.screen = screen.New(size.Cols, size.Rows, d.host)
			continue
		}
		d.screen.Feed(message)
		d.host.Rows, d.received = nil, d.received+len(message)
		_ = wsjson.Write(ctx, d.conn, map[string]int{"shown": len(message)}) // The next read tells if it has closed.
	}
}
