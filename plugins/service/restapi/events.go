package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	eventStream = "text/event-stream"
	// keepAlive is well below the minute after which proxies commonly drop a silent connection.
	keepAlive = 15 * time.Second
)

// events is an answer made of server-sent events.
type events struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	stop    context.CancelFunc
	beating sync.WaitGroup
}

func openEvents(ctx context.Context, w http.ResponseWriter) *events {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	ctx, stop := context.WithCancel(ctx)
	e := &events{w: w, stop: stop}
	e.beating.Go(func() {
		for beat := time.Tick(keepAlive); ; {
			select {
			case <-ctx.Done():
				return
			case <-beat:
				e.write(": waiting")
			}
		}
	})
	return e
}

func (e *events) send(event any) {
	data, err := json.Marshal(event)
	if err != nil {
		data, _ = json.Marshal(failureOf(err)) // Strings can always be encoded.
	}
	e.write("data: " + string(data))
}

func (e *events) write(line string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, _ = fmt.Fprintf(e.w, "%s\n\n", line) // The SDK passes each write on, and a failed one ends the request's context.
}

func (e *events) close() {
	e.stop()
	e.beating.Wait()
}
