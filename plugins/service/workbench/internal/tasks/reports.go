package tasks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	// maxReported is of a question in a report, which only points to it.
	maxReported = 1500
	// maxUnsent bounds the questions that wait for a chat app that is down.
	maxUnsent = 100
)

// reports go out one at a time, in order.
type reports struct {
	mu      sync.Mutex
	last    chan struct{}
	unsent  int
	sending sync.WaitGroup
}

// owe notes that the owner is to hear how a task's next message ends, even across a restart.
func (t *Tasks) owe(ctx context.Context, session bench.Session) error {
	_, err := t.DB.ExecContext(ctx, "REPLACE INTO tasks (session, owed, result) VALUES (?, true, '')", session.ID)
	return err
}

// settleDebts reports what the last server didn't.
func (t *Tasks) settleDebts() error {
	owed, err := t.records(t.Life, "owed")
	for _, r := range owed {
		session, err := t.Sessions.Get(t.Life, r.owner, r.id)
		if err == nil {
			err = t.Chats.Unsay(t.Life, session)
		}
		if err != nil {
			return err
		}
		t.reports.mu.Lock()
		t.conclude(session, cmp.Or(r.result, "It was cut off, since the workbench stopped."))
		t.reports.mu.Unlock()
	}
	return err
}

func (t *Tasks) hear(session bench.Session, news bench.News) {
	t.reports.mu.Lock()
	defer t.reports.mu.Unlock()
	switch {
	case t.Life.Err() != nil:
	case news.Asks && news.Outcome == bench.Completed:
		t.conclude(session, "It needs an answer. Tell me what to say to it, or answer in the workbench."+fenced(news.Text))
	case news.Question == nil:
		how := map[bench.Outcome]string{bench.Completed: "It has finished.", bench.Interrupted: "It was stopped.", bench.Failed: "It has failed."}
		t.conclude(session, how[news.Outcome]+fenced(news.Text))
	case t.reports.unsent < maxUnsent:
		t.inTurn(func() {
			t.tell(session, "It asks for permission. Tell me to allow or refuse it, or answer in the workbench."+fenced(clip.Shorten(spell(news.Question.Tool), maxReported)))
		})
	}
}

func (t *Tasks) conclude(session bench.Session, result string) {
	t.update(session, "UPDATE tasks SET result = ?2 WHERE session = ?1", result)
	t.inTurn(func() {
		if t.tell(session, result); t.Life.Err() == nil {
			t.update(session, "UPDATE tasks SET owed = false WHERE session = ?1 AND result = ?2", result)
		}
	})
}

func (t *Tasks) update(session bench.Session, statement, result string) {
	if _, err := t.DB.ExecContext(context.WithoutCancel(t.Life), statement, session.ID, result); err != nil {
		t.Log.Error("a task's result wasn't saved", "session", session.ID, "error", err)
	}
}

// inTurn is called under the lock.
func (t *Tasks) inTurn(send func()) {
	r := &t.reports
	before, done := r.last, make(chan struct{})
	r.last = done
	r.unsent++
	r.sending.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		send()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unsent--
	})
}

// tell doesn't try again, since the daemon's outbox does.
func (t *Tasks) tell(session bench.Session, text string) {
	if current, err := t.Sessions.Get(t.Life, session.Owner, session.ID); err == nil {
		session = current
	}
	name := strings.ReplaceAll(session.Name, "`", "'")
	err := t.Tell(t.Life, fmt.Sprintf("%s's task `%s`: %s\n\n<%s>", t.Runtimes.Name(session.Runtime), name, text, t.link(session)))
	if err != nil && t.Life.Err() == nil {
		t.Log.Warn("a task's report hasn't reached the owner", "session", session.ID, "error", err)
	}
}

// fenced keeps a runtime's words apart from Reef's own.
func fenced(text string) string {
	if text == "" {
		return ""
	}
	longest := 2
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return "\n\n" + fence + "\n" + text + "\n" + fence
}
