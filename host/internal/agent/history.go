package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/reefv1"
)

const (
	user      = reefv1.Role_ROLE_USER
	assistant = reefv1.Role_ROLE_ASSISTANT
	tool      = reefv1.Role_ROLE_TOOL

	// bytesPerToken is on the low side, so that the window is rather thought too full than too empty.
	bytesPerToken = 3
	// leastResult is the fewest bytes to which a tool's result is ever cut.
	leastResult = 512

	unknownOutcome = "Reef stopped before this call returned. It may or may not have run: check before you repeat it."
	refusedResult  = "The model's service refused a request with this result in it, so it is left out."
	unfinishedTurn = "(This turn ended before I had finished.)"
)

// ErrWithdrawn ends a turn whose sender is told that it couldn't be stored. Its
// queued messages are dropped, or the model would find the request in the next turn, and might act on it.
var ErrWithdrawn = errors.New("it couldn't be stored")

// history is the part of a conversation that the model sees. It grows only at its end and shrinks in large blocks
// at its start, so that providers' prefix caches keep hitting. The journal keeps every message as it was first sent.
type history struct {
	journal      *journal.Journal
	secrets      *redact.Secrets
	conversation string
	// turn is the context of the turn, if it is one that could be suspended.
	turn    context.Context
	entries []journal.Entry
	lastSeq int64
	// overtaken is set, within a commit, if another process went on with the conversation
	// while the journal couldn't take this turn's writes. They would no longer fit.
	overtaken bool
	// resultLimit, if set, cuts tool results further for this turn, after the model refused them whole.
	resultLimit int

	// mu guards window, whose tools are loaded during calls.
	mu     sync.Mutex
	window journal.Window
}

func (t *turn) loadHistory(ctx context.Context, fresh bool) (*history, error) {
	h := &history{journal: t.Journal, secrets: t.Secrets, conversation: t.Conversation, turn: ctx}
	if fresh {
		return h, nil
	}
	if t.bookmark.Task == 0 { // An earlier turn's writes may still be queued. Those before a task were committed with it.
		if err := t.Journal.Sync(); err != nil {
			return nil, err
		}
	}
	return h, t.Journal.View(h.read)
}

// open readies the history for a new turn, after what a client has kept of it.
func (h *history) open(earlier []*reefv1.Message) {
	for _, message := range earlier {
		h.extend(message, false) // The client sends them all each time, so storing them would grow with the square.
	}
	h.repair()
	h.saveWindow(func(*journal.Window) {})
}

func (h *history) read(tx *journal.Tx) (err error) {
	if h.window, h.entries, err = tx.Conversation(h.conversation); err == nil {
		h.lastSeq, err = tx.LastSeq(h.conversation)
	}
	return err
}

func (h *history) write(apply func(*journal.Tx) error) {
	if h.turn != nil && errors.Is(context.Cause(h.turn), gate.ErrSuspended) {
		return
	}
	h.journal.Later(func(tx *journal.Tx) error {
		if h.overtaken || h.turn != nil && errors.Is(context.Cause(h.turn), ErrWithdrawn) {
			return nil
		}
		return apply(tx)
	})
}

func (h *history) add(message *reefv1.Message, outside bool) { h.write(h.extend(message, outside)) }

// extend adds a message, and gives the write that would store it.
func (h *history) extend(message *reefv1.Message, outside bool) (store func(*journal.Tx) error) {
	message.Text = h.secrets.String(message.GetText())
	h.lastSeq++
	entry := journal.Entry{Message: message, Seq: h.lastSeq, Outside: outside}
	h.entries = append(h.entries, entry)
	return func(tx *journal.Tx) error {
		added, err := tx.Append(h.conversation, entry)
		h.overtaken = !added && err == nil
		return err
	}
}

func (h *history) saveWindow(change func(*journal.Window)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.window)
	window := h.window
	h.write(func(tx *journal.Tx) error { return tx.SaveWindow(h.conversation, window) })
}

// repair closes a turn that was cut short. Services refuse a call without
// its result, and some refuse a user's message that doesn't follow the assistant's.
func (h *history) repair() {
	if len(h.entries) == 0 {
		return
	}
	for _, call := range h.unanswered() {
		h.addUnknownOutcome(call)
	}
	if h.last().GetRole() != assistant {
		h.add(&reefv1.Message{Role: assistant, Text: unfinishedTurn}, false)
	}
}

// unanswered are the calls at the end that lack a result.
func (h *history) unanswered() []*reefv1.ToolCall {
	last := h.lastIndex(func(e journal.Entry) bool { return e.GetRole() != tool })
	answered := len(h.entries) - 1 - last // Results are stored in the order of their calls.
	return h.entries[last].GetToolCalls()[answered:]
}

func (h *history) addUnknownOutcome(call *reefv1.ToolCall) {
	h.add(&reefv1.Message{Role: tool, ToolCallId: call.GetId(), Text: unknownOutcome, Failed: true}, false)
}

func (h *history) last() journal.Entry { return h.entries[len(h.entries)-1] }

// rounds counts the model's replies in the last turn.
func (h *history) rounds() (n int) {
	for _, e := range h.entries[h.lastIndex(isTurnStart):] {
		if e.GetRole() == assistant {
			n++
		}
	}
	return n
}

func isTurnStart(e journal.Entry) bool { return e.GetRole() == user }

func (h *history) lastIndex(matches func(journal.Entry) bool) int {
	for i, e := range slices.Backward(h.entries) {
		if matches(e) {
			return i
		}
	}
	return -1
}

// messages is the history as the model gets it.
func (h *history) messages() []*reefv1.Message {
	messages := make([]*reefv1.Message, len(h.entries))
	for i, e := range h.entries {
		messages[i] = e.Message
		if h.resultLimit > 0 && e.GetRole() == tool && len(e.GetText()) > h.resultLimit {
			messages[i] = proto.CloneOf(e.Message)
			messages[i].Text = clip.Middle(e.GetText(), h.resultLimit)
		}
	}
	if h.window.Summary != "" && len(messages) > 0 {
		messages[0] = withSummary(messages[0], h.window.Summary)
	}
	return messages
}

func (h *history) holdsOutside() bool {
	return slices.ContainsFunc(h.entries, func(e journal.Entry) bool { return e.Outside })
}

func (h *history) mentions(text string) bool {
	return slices.ContainsFunc(h.entries, func(e journal.Entry) bool { return strings.Contains(e.GetText(), text) })
}

// nameCalls replaces each id that is blank or taken. Valid ids stay as the provider made them.
func (h *history) nameCalls(calls []*reefv1.ToolCall) {
	taken := map[string]bool{"": true}
	for _, e := range h.entries {
		for _, call := range e.GetToolCalls() {
			taken[call.GetId()] = true
		}
	}
	for i, call := range calls {
		for n := i; taken[strings.TrimSpace(call.GetId())]; n += len(calls) {
			call.Id = fmt.Sprintf("call_%d_%d", h.lastSeq+1, n)
		}
		taken[call.GetId()] = true
	}
}

func (h *history) loadedTools() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.window.Tools
}

func (h *history) loadTool(name string) {
	h.saveWindow(func(w *journal.Window) {
		if !slices.Contains(w.Tools, name) {
			w.Tools = append(slices.Clip(w.Tools), name)
		}
	})
}
