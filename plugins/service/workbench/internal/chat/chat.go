package chat

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	maxQueue   = 20
	maxMessage = 256 << 10
	maxFiles   = 64
)

// chat is one conversation, with or without a process.
type chat struct {
	chats   *Chats
	session bench.Session
	// name is its runtime's.
	name string
	// holders is under the lock of chats.
	holders int
	alive   atomic.Bool

	// mu is also for all that changes in its agent.
	mu sync.Mutex
	kept
	agent *agent
	// trouble is what the log couldn't be told.
	trouble string
	// changed is closed and replaced at each change. version counts those of the status, and logs the times that the log was opened.
	changed       chan struct{}
	version, logs int
}

// kept is what the database holds of a chat.
type kept struct {
	native string
	usd    float64
	picks  map[string]string
	queue  []message
	draft  message
}

// message is one that the user has written. The ID of a draft is that of the page that wrote it.
type message struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Files []file `json:"files,omitempty"`
	// Watched is set for a task's, whose end the listener hears of.
	Watched bool `json:"watched,omitempty"`
}

// notBegun is the news of a message that is dropped from the queue.
const notBegun = "Its turn hadn't begun."

func watched(m message) bool { return m.Watched }

// report tells the listener how messages have ended, if it waits for one of them.
func (c *chat) report(ended []message, news bench.News) {
	if slices.ContainsFunc(ended, watched) {
		c.chats.listener(c.session, news)
	}
}

// dropWatched keeps a task that is over from running at a later start.
func (c *chat) dropWatched() error {
	if !slices.ContainsFunc(c.queue, watched) {
		return nil
	}
	return c.keep(func(k *kept) { k.queue = slices.DeleteFunc(slices.Clone(k.queue), watched) })
}

func (m message) check() error {
	switch {
	case len(m.Text) > maxMessage || len(m.ID) > 64:
		return bench.Refuse(http.StatusRequestEntityTooLarge, "too_large", "a message has up to %d KiB of text; attach more as a file", maxMessage>>10)
	case len(m.Files) > maxFiles || slices.ContainsFunc(m.Files, func(f file) bool { return !f.valid() }):
		return bench.Refuse(http.StatusBadRequest, "validation", "a message has up to %d files, each as its upload named it", maxFiles)
	}
	return nil
}

func (c *chat) load(ctx context.Context) error {
	c.picks = map[string]string{}
	var picks, queue, draft []byte
	err := c.chats.DB.QueryRowContext(ctx, "SELECT native, usd, picks, queue, draft FROM chats WHERE session = ?", c.session.ID).
		Scan(&c.native, &c.usd, &picks, &queue, &draft)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(picks, &c.picks), json.Unmarshal(queue, &c.queue), json.Unmarshal(draft, &c.draft))
}

// keep makes a change, if the database takes it. The change must not write into the queue or the picks that it is given.
func (c *chat) keep(change func(*kept)) error {
	next := c.kept
	change(&next)
	_, err := c.chats.DB.ExecContext(context.WithoutCancel(c.chats.Life), "REPLACE INTO chats (session, native, usd, picks, queue, draft) VALUES (?, ?, ?, ?, ?, ?)",
		c.session.ID, next.native, next.usd, encode(next.picks), encode(next.queue), encode(next.draft))
	if err == nil {
		c.kept = next
		c.touch()
	}
	return err
}

// encode is for plain data, with which it can't fail.
func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// touch tells those who wait that the status has changed.
func (c *chat) touch() {
	c.version++
	c.wake()
}

func (c *chat) wake() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// announce also tells the pages that don't show this chat.
func (c *chat) announce() {
	c.touch()
	c.chats.Sessions.Changed(c.session)
}

func (c *chat) enqueue(m message) error {
	if err := m.check(); err != nil {
		return err
	}
	if strings.TrimSpace(m.Text) == "" && len(m.Files) == 0 {
		return bench.Refuse(http.StatusBadRequest, "empty_body", "the message is empty")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) >= maxQueue {
		return bench.Refuse(http.StatusConflict, "queue_full", "%d messages are waiting, which is the most", maxQueue)
	}
	m.ID = rand.Text()
	return c.keep(func(k *kept) { k.queue = append(slices.Clip(k.queue), m) })
}

// unqueue takes a message out of the queue or, with now, puts it first and stops the turn for it.
func (c *chat) unqueue(id string, now bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.queue, func(m message) bool { return m.ID == id })
	if i < 0 {
		return bench.Refuse(http.StatusConflict, "conflict", "that message is no longer waiting")
	}
	var first []message
	if now {
		first = c.queue[i : i+1]
		c.interrupt()
	}
	taken := c.queue[i : i+1]
	err := c.keep(func(k *kept) { k.queue = slices.Concat(first, k.queue[:i], k.queue[i+1:]) })
	if err == nil && !now {
		c.report(taken, bench.News{Outcome: bench.Interrupted, Text: notBegun})
	}
	return err
}

// stop ends the turn, and gives back the messages that waited behind it.
func (c *chat) stop() ([]message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupt()
	dropped := append([]message{}, c.queue...)
	err := c.keep(func(k *kept) { k.queue = nil })
	if err == nil {
		c.report(dropped, bench.News{Outcome: bench.Interrupted, Text: notBegun})
	}
	return dropped, err
}

func (c *chat) interrupt() {
	if c.agent != nil && c.agent.turn != nil {
		c.agent.turn.stop()
	}
}

// status is all that a page shows besides the log.
type status struct {
	State     bench.State      `json:"state"`
	Runtime   string           `json:"runtime"`
	Trouble   string           `json:"trouble"`
	Starting  bool             `json:"starting"`
	Queue     []message        `json:"queue"`
	Draft     message          `json:"draft"`
	Questions []bench.Question `json:"questions"`
	offers
}

func (c *chat) status() status {
	s := status{State: bench.Ended, Runtime: c.name, Trouble: c.trouble, Queue: append([]message{}, c.queue...), Draft: c.draft, Questions: []bench.Question{}}
	if a := c.agent; a != nil {
		s.State, s.Starting, s.Questions, s.offers = a.state(), !a.ready, a.openQuestions(), a.offers
	}
	return s
}
