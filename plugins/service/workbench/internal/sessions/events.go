package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	// tabsTopic is the one topic that is no session's id.
	tabsTopic = "tabs"
	// keepAlive is shorter than proxies let a stream be silent.
	keepAlive = 25 * time.Second
)

// watcher is an open page. It holds what has changed and not how, so a slow one costs little and misses nothing.
type watcher struct {
	owner   int64
	changed map[string]bool
	wake    chan struct{}
}

type watchers struct {
	mu  sync.Mutex
	all map[*watcher]bool
}

func (ws *watchers) join(owner int64) *watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.all == nil {
		ws.all = map[*watcher]bool{}
	}
	w := &watcher{owner, map[string]bool{}, make(chan struct{}, 1)}
	ws.all[w] = true
	return w
}

func (ws *watchers) leave(w *watcher) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.all, w)
}

func (ws *watchers) tell(owner int64, topic string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if w.owner != owner {
			continue
		}
		w.changed[topic] = true
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (ws *watchers) take(w *watcher) (topics map[string]bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	topics, w.changed = w.changed, map[string]bool{}
	return topics
}

// event has one of its fields.
type event struct {
	Session *view  `json:"session,omitempty"`
	Deleted string `json:"deleted,omitempty"`
	Tabs    *tabs  `json:"tabs,omitempty"`
}

func (s *Sessions) event(ctx context.Context, owner int64, topic string) (event, error) {
	if topic == tabsTopic {
		t, err := s.tabsOf(ctx, owner)
		return event{Tabs: &t}, err
	}
	session, err := s.Get(ctx, owner, topic)
	if errors.Is(err, bench.ErrNotFound) {
		return event{Deleted: topic}, nil
	}
	return event{Session: new(s.view(session))}, err
}

// serveEvents tells of changes from the moment that it answers, so a page lists sessions after it has opened.
func (s *Sessions) serveEvents(c *bench.Call) error {
	w := s.watchers.join(c.User.ID)
	defer s.watchers.leave(w)
	c.Header().Set("Content-Type", "text/event-stream")
	c.Header().Set("X-Accel-Buffering", "no")
	fmt.Fprint(c, "retry: 1000\n\n")
	for ctx := c.Request.Context(); http.NewResponseController(c).Flush() == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(keepAlive):
			fmt.Fprint(c, ":\n\n")
		case <-w.wake:
		}
		for topic := range s.watchers.take(w) {
			change, err := s.event(ctx, c.User.ID, topic)
			if err != nil {
				return err
			}
			data, _ := json.Marshal(change) // It is plain data.
			fmt.Fprintf(c, "data: %s\n\n", data)
		}
	}
	return nil
}
