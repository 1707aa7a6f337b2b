package terminal

const (
	// maxUnshown is how far the server runs ahead of what a page has drawn, and so how much stands between Ctrl-C and its effect.
	maxUnshown = 128 << 10
	// maxBacklog is how much more is kept for a page. One that falls further behind gets the screen anew.
	maxBacklog = 256 << 10
)

// viewer is a page. Its terminal's lock guards it.
type viewer struct {
	wake    chan struct{}
	backlog []byte
	// current says that the backlog leads from what the page has to the screen.
	current bool
	unshown int
}

// heading tells a page that the next output draws the screen from the start.
type heading struct {
	Cols    int    `json:"cols"`
	Rows    int    `json:"rows"`
	Warning string `json:"warning,omitempty"`
}

func (v *viewer) add(output []byte) {
	if !v.current || len(v.backlog)+len(output) > maxBacklog {
		v.forget()
		return
	}
	v.backlog = append(v.backlog, output...)
	v.nudge()
}

func (v *viewer) forget() {
	v.backlog, v.current = nil, false
	v.nudge()
}

func (v *viewer) nudge() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

func (t *terminal) join() *viewer {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := &viewer{wake: make(chan struct{}, 1)}
	t.viewers[v] = true
	return v
}

func (t *terminal) leave(v *viewer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.viewers, v)
}

// shown notes that a page has drawn so many bytes.
func (t *terminal) shown(v *viewer, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	v.unshown = max(0, v.unshown-n)
	v.nudge()
}

// next gives what a page is ready for, which may be nothing.
func (t *terminal) next(v *viewer) (start *heading, output []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case v.unshown >= maxUnshown:
		return nil, nil
	case v.current:
		output, v.backlog = v.backlog, nil
	case t.process.life.Err() == nil:
		earlier, err := t.history.recent()
		t.note(err)
		start, output, v.current = new(heading), t.screen.Restore(earlier), true
		if start.Cols, start.Rows = t.screen.Size(); t.failure != nil {
			start.Warning = "This terminal's history isn't being saved: " + t.failure.Error()
		}
	}
	v.unshown += len(output)
	return start, output
}
