package dispatch

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

// remoteSource is the way by which the turns of the owner's clients come.
const remoteSource = "gateway"

// Undertake is [Hub.Attend] for the owner's message that is to be answered even if the context ends, or the daemon does.
func (h *Hub) Undertake(ctx context.Context, req *reefv1.SendRequest, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	if err := Admit(req); err != nil {
		return nil, err
	}
	// The files are saved first, so that the journal holds only their names.
	in := agent.Input{Text: req.GetText(), Caller: &gate.Caller{Who: policy.Remote}}
	if err := h.current().encloseAll(&in, req.GetFiles()); err != nil {
		return nil, err
	}
	work := Work{Source: remoteSource, Key: rand.Text(), Conversation: req.GetSession(), Request: req, Images: in.Images, servers: req.GetServers()}
	req.Text, req.Files, req.Servers = in.Text, nil, nil
	outcome, err := h.Do(ctx, work, emit)
	if err != nil {
		return nil, err
	}
	return &reefv1.Done{Session: outcome.Conversation, Reply: outcome.Reply, Usage: outcome.Usage, Model: outcome.Model, Truncated: outcome.Truncated}, outcome.cause
}

// Stop ends the stored work that names a conversation, whether it runs or waits.
func (h *Hub) Stop(conversation string) error {
	h.mu.Lock()
	stopped := h.stop(conversation, ErrStopped, func(t *task) bool { return t.Work.Conversation == conversation })
	h.mu.Unlock()
	return h.Journal.Update(func(tx *journal.Tx) error { return finishStopped(tx, stopped) })
}

// Holds reports whether stored work names a conversation, and has no outcome yet.
func (h *Hub) Holds(conversation string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.queues[conversation]) > 0
}

// finishStopped keeps a later daemon from taking tasks up.
func finishStopped(tx *journal.Tx, tasks []int64) (err error) {
	for _, id := range tasks {
		err = errors.Join(err, tx.Finish(id, []byte(`{"Failure":{"message":"it was stopped"}}`), remembered))
	}
	return err
}
