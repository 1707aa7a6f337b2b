package main

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
	"google.golang.org/grpc"

	"github.com/reef/reef/proto/reefv1"
)

// events are a turn's, from Send or Follow.
type events = grpc.ServerStreamingClient[reefv1.Event]

// turn shows the client what the host does.
type turn struct {
	session *session
	// prompted says that an open prompt of this client stands for it.
	prompted bool
	// leave ends ctx, and with it the showing. That stops the turn too, unless it is lasting.
	ctx     context.Context
	leave   context.CancelFunc
	ended   chan struct{}
	stopped atomic.Bool
	// stopping is held during a call of StopTurn, which must not reach the turn after this one.
	stopping sync.Mutex

	// shown is the text since the last tool call. gap goes before the next text, for clients that join all of it.
	shown strings.Builder
	gap   string
	// streamed says that the model's current message has come in pieces.
	streamed bool
	calls    map[string]*reefv1.ToolActivity
	question *question
	// done is how it ended, if it did.
	done *reefv1.Done
}

// newTurn also gives the turn before it, if that hasn't ended.
func (s *session) newTurn(prompted bool) (t, before *turn) {
	t = &turn{session: s, prompted: prompted, ended: make(chan struct{}), calls: map[string]*reefv1.ToolActivity{}}
	t.ctx, t.leave = context.WithCancel(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	before, s.turns = last(s.turns), append(s.turns, t)
	return t, before
}

func (s *session) current() *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return last(s.turns)
}

func last(turns []*turn) *turn {
	if len(turns) == 0 {
		return nil
	}
	return turns[len(turns)-1]
}

func (s *session) forget(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = slices.DeleteFunc(s.turns, func(other *turn) bool { return other == t })
}

func (t *turn) end() {
	t.stopping.Lock()
	t.leave()
	t.stopping.Unlock()
	t.session.forget(t)
	close(t.ended)
}

// takeOver waits until the client has seen the last of an earlier turn. If no prompt stood for that, its text is set apart.
func (t *turn) takeOver(before *turn) {
	if before == nil {
		return
	}
	if <-before.ended; !before.prompted {
		before.breakOff()
		t.gap = before.gap
	}
}

// stop has the host end the turn, unless it is lasting and the client has only left.
func (t *turn) stop() {
	if !t.session.lasting() {
		t.leave()
		return
	} else if t.stopped.Swap(true) || !t.session.mayStop() {
		return
	}
	// A prompt may still be on its way to the host, so once isn't enough.
	for t.askToStop() && t.prompted {
		time.Sleep(250 * time.Millisecond)
	}
}

func (t *turn) askToStop() (asked bool) {
	t.stopping.Lock()
	defer t.stopping.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	_, _ = t.session.control.StopTurn(t.ctx, t.session.query()) // If the host is gone, so is the stream.
	return true
}

// show passes events on until the turn is over.
func (t *turn) show(stream events) (*reefv1.Done, error) {
	defer t.tidy()
	for {
		event, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		switch e := event.GetEvent().(type) {
		case *reefv1.Event_Text:
			t.streamed = true
			t.say(e.Text)
		case *reefv1.Event_Reasoning:
			t.session.update(acp.UpdateAgentThoughtText(e.Reasoning))
		case *reefv1.Event_Retry:
			t.retry(e.Retry.GetText())
		case *reefv1.Event_Notice:
			t.notice(e.Notice.GetText())
		case *reefv1.Event_ToolStarted:
			t.breakOff()
			t.calls[e.ToolStarted.GetId()], t.streamed = e.ToolStarted, false
			t.session.update(toolStarted(e.ToolStarted))
		case *reefv1.Event_ToolFinished:
			delete(t.calls, e.ToolFinished.GetId())
			t.session.update(toolFinished(e.ToolFinished))
		case *reefv1.Event_Approval:
			t.ask(e.Approval)
		case *reefv1.Event_Settled:
			t.withdraw()
		case *reefv1.Event_Done:
			if !t.streamed {
				t.say(e.Done.GetReply())
			}
			return e.Done, nil
		}
	}
}

// tidy leaves nothing open of a turn that has ended. It may go on if the client has only left it.
func (t *turn) tidy() {
	t.withdraw()
	for id := range t.calls {
		if !t.session.lasting() || t.ctx.Err() == nil {
			t.session.update(toolFinished(interrupted(id)))
		}
	}
	clear(t.calls)
	t.streamed = false
}

func (t *turn) say(text string) {
	if text != "" {
		t.session.update(acp.UpdateAgentMessageText(t.gap + text))
		t.shown.WriteString(text)
		t.gap = ""
	}
}

// breakOff ends the text so far, with any code block that it has left open.
func (t *turn) breakOff() {
	if t.shown.Len() == 0 {
		return
	}
	if fence := openFence(t.shown.String()); fence != "" {
		t.say("\n" + fence)
	}
	t.shown.Reset()
	t.gap = "\n\n"
}

// retry marks where a reply starts over, since ACP can't take text back.
func (t *turn) retry(why string) {
	if t.streamed {
		t.aside("The reply broke off here, and starts again.")
	} else if t.session.showsNotices.Load() {
		t.notice(why)
	}
	t.streamed = false
}

// notice is Reef's own word, not the model's.
func (t *turn) notice(text string) {
	if t.session.showsNotices.Load() {
		t.session.update(acp.SessionUpdate{Notice: &acp.SessionUpdateNotice{Severity: acp.NoticeSeverityInfo, Title: text}})
	} else {
		t.aside(text)
	}
}

func (t *turn) aside(text string) {
	t.breakOff()
	t.say("> " + strings.ReplaceAll(text, "\n", "\n> "))
	t.breakOff()
}
