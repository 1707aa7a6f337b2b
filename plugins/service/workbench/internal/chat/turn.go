package chat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// maxReply is how much of a reply's end is kept for the news.
const maxReply = 3 << 10

// turn is one message's, from its prompt to the answer.
type turn struct {
	bench.Turn
	// wanted ends when the owner stops it.
	wanted context.Context
	stop   context.CancelFunc
	// reply is what the runtime has said since it last used a tool.
	reply string
	// form is what it has asked the owner to answer in their next message.
	form    string
	watched bool
}

func (t *turn) hear(text string) {
	if t.reply += text; len(t.reply) > 2*maxReply {
		t.reply = "…" + strings.ToValidUTF8(t.reply[len(t.reply)-maxReply:], "")
	}
}

// answered is the result of session/prompt. Reef names the model and the cost in _meta.
type answered struct {
	StopReason acp.StopReason  `json:"stopReason"`
	Usage      json.RawMessage `json:"usage"`
	Meta       json.RawMessage `json:"_meta"`
}

// begin takes a message from the queue, under the lock, and gives the work that is left.
func (a *agent) begin(m message) (work func() error, err error) {
	a.heard.Store(0)
	a.log.written = 0
	clear(a.tools)
	if len(m.Files) == 0 && slices.Contains([]string{"/clear", "/new", "/reset"}, strings.TrimSpace(m.Text)) {
		if err := a.keep(func(k *kept) { k.queue, k.native = k.queue[1:], "" }); err != nil {
			return nil, err
		}
		a.offers.Used = 0
		a.log.add(event{Kind: kindClear})
		a.report([]message{m}, bench.News{Outcome: bench.Completed, Text: "The conversation was cleared."})
		return a.clear, nil
	}
	if a.native == "" && !strings.HasPrefix(m.Text, "/") {
		a.chats.Sessions.Suggest(a.session, m.Text)
	}
	// The id is kept only now, since many runtimes can't load a conversation in which nothing was said.
	if err := a.keep(func(k *kept) {
		if k.native != string(a.id) {
			k.usd = 0
		}
		k.queue, k.native = k.queue[1:], string(a.id)
		for _, p := range a.offers.Pickers { // A resumed chat goes on as it was, whatever was picked elsewhere since.
			k.picks = withPick(k.picks, p.Category, p.Value)
		}
	}); err != nil {
		return nil, err
	}
	model, _ := a.picker(categoryModel)
	t := &turn{watched: m.Watched, Turn: bench.Turn{ID: rand.Text(), Model: model.name(), StartedAt: time.Now(), Outcome: bench.Running}}
	t.wanted, t.stop = context.WithCancel(a.life)
	a.turn = t
	a.log.add(event{Kind: kindUser, Text: m.Text, Files: m.Files})
	a.record(t)
	a.announce()
	id := a.id
	return func() error {
		answer, err := a.prompt(t, id, m)
		return a.finish(t, answer, err)
	}, nil
}

func (a *agent) prompt(t *turn, id acp.SessionId, m message) (answered, error) {
	blocks, err := a.blocksOf(m)
	if err != nil {
		return answered{}, err
	}
	over, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		a.watch(t, id, over)
	}()
	answer, err := acp.SendRequest[answered](a.conn, a.life, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: id, Prompt: blocks})
	close(over)
	<-watched
	if err != nil {
		return answer, a.explain(err)
	}
	return answer, nil
}

// watch points out a long silence, and passes a stop on.
func (a *agent) watch(t *turn, id acp.SessionId, over <-chan struct{}) {
	patience := a.chats.patience
	for heard, told := a.heard.Load(), false; t.wanted.Err() == nil; {
		select {
		case <-over:
			return
		case <-t.wanted.Done():
		case <-time.After(patience.silence):
			before := heard
			if heard = a.heard.Load(); heard == before && !told && a.chats.State(a.session.ID) == bench.Working {
				told = true
				a.warn("%s has sent nothing for %v. It may be in a long command, or stuck. Stop ends the turn either way.", a.name, patience.silence)
			}
		}
	}
	defer time.AfterFunc(patience.stop, func() {
		a.kill(problem("%s was ended, since it didn't stop within %v.", a.name, patience.stop))
	}).Stop()
	for a.life.Err() == nil { // It is repeated, since the first may overtake the prompt.
		_ = a.conn.SendNotification(a.life, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: id}) // The timer is for that too.
		select {
		case <-over:
			return
		case <-time.After(time.Second):
		}
	}
}

// finish closes a turn. Its error ends the agent.
func (a *agent) finish(t *turn, answer answered, err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	end := event{Kind: kindEnd, Tone: "warn", Text: cutShort(answer.StopReason)}
	t.Outcome = bench.Completed
	switch stopped := t.wanted.Err() != nil && a.life.Err() == nil; {
	case errors.Is(err, context.Canceled):
		t.Outcome, end.Text = bench.Interrupted, "The turn was cut off, since the chat was ended or the workbench stopped."
	case t.form != "" && !stopped && err == nil: // The runtime may call it cancelled.
	case stopped || answer.StopReason == acp.StopReasonCancelled:
		t.Outcome, end.Tone, end.Text = bench.Interrupted, "", "Stopped."
	case err != nil:
		t.Outcome, end.Tone, end.Text = bench.Failed, "bad", err.Error()
	}
	t.stop()
	t.count(answer)
	a.record(t)
	a.log.add(end)
	a.turn = nil
	a.announce()
	if t.watched {
		a.chats.listener(a.session, bench.News{Outcome: t.Outcome, Text: strings.TrimSpace(t.reply + t.form + "\n\n" + end.Text), Asks: t.form != ""})
	}
	if isLogin(err) || err != nil && a.life.Err() != nil { // A runtime reads its credentials as it starts.
		return errTold
	}
	return nil
}

func cutShort(reason acp.StopReason) string {
	return map[acp.StopReason]string{
		acp.StopReasonMaxTokens:       "The reply was cut off at the model's limit.",
		acp.StopReasonMaxTurnRequests: "The turn reached the runtime's limit of steps. Say \"continue\" to go on.",
		acp.StopReasonRefusal:         "The model refused to go on.",
	}[reason]
}
