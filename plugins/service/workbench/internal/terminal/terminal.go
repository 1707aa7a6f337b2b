package terminal

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
)

const (
	// maxInput is the most that a page sends at once, and maxQueued how many such pieces wait for a program that isn't reading.
	maxInput, maxQueued = 16 << 10, 1024
	// saveEvery bounds what a crash of the server can lose.
	saveEvery = time.Second
	// ownBell is how long after a key a bell is taken for its echo, as with a failed completion.
	ownBell = 2 * time.Second
)

// terminal is a running session. Output never waits for a page, and input never waits for output.
type terminal struct {
	process *process
	log     *slog.Logger
	changed func()
	input   chan []byte
	// typedAt is in Unix nanoseconds.
	typedAt atomic.Int64
	waiting atomic.Bool
	// done is closed once it has ended and is no longer listed.
	done chan struct{}

	mu      sync.Mutex
	screen  *screen.Screen
	history *history
	viewers map[*viewer]bool
	unsaved bool
	// failure is the first of the history's since it was last saved.
	failure error
}

func newTerminal(p *process, past *history, log *slog.Logger, changed func()) *terminal {
	t := &terminal{
		process: p, log: log, changed: changed, history: past,
		input: make(chan []byte, maxQueued), done: make(chan struct{}), viewers: map[*viewer]bool{},
	}
	t.screen = screen.New(firstCols, firstRows, t)
	return t
}

// run returns when the process has ended.
func (t *terminal) run(debug bool) (outcome string) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(t.passInput)
	helpers.Go(t.keepSaving)
	return t.process.wait(writerFunc(func(output []byte) {
		if debug {
			t.log.Info("output", "bytes", string(output))
		}
		t.show(output)
	}))
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func (t *terminal) show(output []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Feed(output)
	t.unsaved = true
	for v := range t.viewers {
		v.add(output)
	}
}

func (t *terminal) passInput() {
	for {
		select {
		case keys := <-t.input:
			_, _ = t.process.pty.Write(keys) // It fails only as the process ends.
		case <-t.process.life.Done():
			return
		}
	}
}

func (t *terminal) keepSaving() {
	for tick := time.Tick(saveEvery); ; {
		select {
		case <-tick:
			t.save()
		case <-t.process.life.Done():
			return
		}
	}
}

func (t *terminal) save() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.unsaved && !t.history.deleted() {
		return
	}
	err := t.history.save(t.screen.Rows())
	if t.unsaved = err != nil; err == nil && t.failure != nil {
		t.failure = nil
		t.redraw()
	}
	t.note(err)
}

// note lets a terminal go on without its history, as on a full disk, and has its pages say so.
func (t *terminal) note(err error) {
	if err != nil && t.failure == nil {
		t.failure = err
		t.log.Error("a terminal's history isn't being saved", "error", err)
		t.redraw()
	}
}

// finish moves the last screen into the history.
func (t *terminal) finish(outcome string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := append(t.screen.Rows(), "\x1b[0;2m["+outcome+"]\x1b[0m\n"...)
	t.note(errors.Join(t.history.putBack(), t.history.addAll(last), t.history.close()))
}

// send reports whether there was room.
func (t *terminal) send(keys []byte) bool {
	select {
	case t.input <- keys:
		return true
	default:
		return false
	}
}

func (t *terminal) typed(keys []byte) bool {
	t.typedAt.Store(time.Now().UnixNano())
	if t.waiting.Swap(false) {
		t.changed()
	}
	return t.send(keys)
}

// fit gives the terminal a page's size and ground.
func (t *terminal) fit(cols, rows int, dark bool) {
	cols, rows = max(2, min(cols, screen.MaxCols)), max(1, min(rows, screen.MaxRows))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Dark = dark
	if oldCols, oldRows := t.screen.Size(); t.process.life.Err() == nil && (cols != oldCols || rows != oldRows) {
		t.screen.Resize(cols, rows)
		_ = t.process.resize(cols, rows) // It fails only as the process ends.
		t.unsaved = true
		t.redraw()
	}
}

func (t *terminal) redraw() {
	for v := range t.viewers {
		v.forget()
	}
}

// Scrolled is for the screen, as are the four that follow.
func (t *terminal) Scrolled(row []byte) { t.note(t.history.add(row)) }

func (t *terminal) Erased(rows []byte) { t.note(t.history.addAll(rows)) }

func (t *terminal) Cleared() { t.history.clear() }

func (t *terminal) Answer(text string) { t.send([]byte(text)) }

func (t *terminal) Rang() {
	if time.Since(time.Unix(0, t.typedAt.Load())) > ownBell && !t.waiting.Swap(true) {
		t.changed()
	}
}
