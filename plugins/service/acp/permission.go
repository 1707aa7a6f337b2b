package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// question is an approval that the client is being asked for.
type question struct {
	*reefv1.Approval
	// call is the one that it is about. If that isn't known, it is a card of the question's own.
	call    *reefv1.ToolActivity
	ownCard bool
	// refused says that the client gave no yes. It may be read once closed is.
	refused bool
	cancel  context.CancelFunc
	closed  chan struct{}
}

type choice struct {
	verdict reefv1.Verdict
	option  acp.PermissionOption
}

func (q *question) choices() []choice {
	all := []choice{
		{reefv1.Verdict_VERDICT_ONCE, acp.PermissionOption{OptionId: "once", Name: "Allow once", Kind: acp.PermissionOptionKindAllowOnce}},
		{reefv1.Verdict_VERDICT_CONVERSATION, acp.PermissionOption{OptionId: "conversation", Name: "Allow in this conversation", Kind: acp.PermissionOptionKindAllowAlways}},
		{reefv1.Verdict_VERDICT_ALWAYS, acp.PermissionOption{OptionId: "always", Name: "Always allow", Kind: acp.PermissionOptionKindAllowAlways}},
		{reefv1.Verdict_VERDICT_DENY, acp.PermissionOption{OptionId: "deny", Name: "Deny", Kind: acp.PermissionOptionKindRejectOnce}},
	}
	// An option can't carry a code.
	return slices.DeleteFunc(all, func(c choice) bool {
		return c.verdict != reefv1.Verdict_VERDICT_DENY && (q.GetNeedsCode() || !slices.Contains(q.GetChoices(), c.verdict))
	})
}

// kind is never one that clients allow unasked, since a question is where the policy wants a person.
func (q *question) kind() acp.ToolKind {
	if kind := kindOf(q.call); kind != acp.ToolKindRead && kind != acp.ToolKindSearch {
		return kind
	}
	return acp.ToolKindOther
}

// request has all that is asked in its title too, since some clients show nothing else.
func (q *question) request(session string) acp.RequestPermissionRequest {
	asked, detail := visible(q.GetQuestion()), visible(q.GetDetail())
	notes := []string{"Why: " + visible(q.GetReason())}
	if q.GetNeedsCode() {
		notes = append(notes, fmt.Sprintf("This needs a one-time code. To allow it, run: host approvals allow %s --otp CODE", q.GetId()))
	} else if len(q.GetRemembers()) > 0 {
		notes = append(notes, "If remembered, Reef may: "+visible(strings.Join(q.GetRemembers(), ", ")))
	}
	req := acp.RequestPermissionRequest{SessionId: acp.SessionId(session), ToolCall: acp.ToolCallUpdate{
		ToolCallId: acp.ToolCallId(q.call.GetId()),
		// A page may run the lines together, and in a command that changes the meaning.
		Title:   acp.PatchSet(asked + "\n" + strings.ReplaceAll(detail, "\n", "⏎\n") + "\n— " + strings.Join(notes, "\n— ")),
		Kind:    acp.PatchSet(q.kind()),
		Status:  acp.PatchSet(acp.ToolCallStatusPending),
		Content: acp.PatchSet([]acp.ToolCallContent{verbatim(detail), verbatim(strings.Join(notes, "\n"))}),
	}}
	for _, c := range q.choices() {
		req.Options = append(req.Options, c.option)
	}
	return req
}

// ask puts an approval to the client, while the turn's events go on.
func (t *turn) ask(approval *reefv1.Approval) {
	t.withdraw()
	if !t.prompted && !t.stillOpen(approval) {
		return
	}
	q := &question{Approval: approval, ownCard: len(t.calls) != 1, closed: make(chan struct{})}
	if q.ownCard {
		q.call = &reefv1.ToolActivity{Id: "question-" + rand.Text(), Name: visible(approval.GetQuestion())}
		t.session.update(acp.StartToolCall(acp.ToolCallId(q.call.GetId()), q.call.GetName(), acp.WithStartStatus(acp.ToolCallStatusPending)))
	} else {
		q.call = slices.Collect(maps.Values(t.calls))[0]
	}
	var ctx context.Context
	ctx, q.cancel = context.WithCancel(t.ctx)
	t.question = q
	go func() {
		defer close(q.closed)
		t.put(ctx, q)
	}()
}

// stillOpen tells a followed turn's present question from its past ones. In doubt, it is asked.
func (t *turn) stillOpen(approval *reefv1.Approval) bool {
	list, err := t.session.control.ListApprovals(t.ctx, &reefv1.Empty{})
	return err != nil || slices.ContainsFunc(list.GetOpen(), func(open *reefv1.Approval) bool { return open.GetId() == approval.GetId() })
}

// put waits for the client's answer, and passes it on. Whatever isn't an offered yes is a no, apart from silence.
func (t *turn) put(ctx context.Context, q *question) {
	response, err := t.session.client.RequestPermission(ctx, q.request(t.session.id))
	switch {
	case ctx.Err() != nil || t.session.gone():
		return
	case err != nil && !t.prompted:
		return // A client that can't ask mustn't settle the question of another's turn.
	case err == nil && response.Outcome.Cancelled != nil:
		q.refused = true
		go t.stop()
		return
	}
	answer := &reefv1.AnswerRequest{Id: q.GetId(), Verdict: reefv1.Verdict_VERDICT_DENY}
	for _, c := range q.choices() {
		if chosen := response.Outcome.Selected; err == nil && chosen != nil && chosen.OptionId == c.option.OptionId {
			answer.Verdict = c.verdict
		}
	}
	q.refused = answer.GetVerdict() == reefv1.Verdict_VERDICT_DENY
	if err = t.awaitAdmission(ctx); err == nil {
		_, err = t.session.control.Answer(ctx, answer)
	}
	if err != nil && ctx.Err() == nil && t.stillOpen(q.Approval) {
		t.session.update(acp.UpdateAgentMessageText(fmt.Sprintf("\n\n> The answer wasn't taken: %s. At a terminal, run `host approvals allow %s`.\n\n", sdk.ErrorText(err), q.GetId())))
	}
}

// awaitAdmission holds an answer back while the client is past its rate, so that it isn't lost.
func (t *turn) awaitAdmission(ctx context.Context) error {
	for {
		err := t.session.admit(ctx)
		if status.Code(err) != codes.ResourceExhausted {
			return err
		}
		_ = pause.For(ctx, time.Second)
	}
}

// withdraw takes back the open question, if any, and gives the call its own title and kind again.
func (t *turn) withdraw() {
	q := t.question
	if q == nil {
		return
	}
	t.question = nil
	q.cancel()
	<-q.closed
	state := acp.ToolCallStatusInProgress
	if q.ownCard && (q.refused || t.stopped.Load() || t.ctx.Err() != nil) {
		state = acp.ToolCallStatusFailed
	} else if q.ownCard {
		state = acp.ToolCallStatusCompleted
	}
	t.session.update(acp.UpdateToolCall(acp.ToolCallId(q.call.GetId()),
		acp.WithUpdateTitle(titleOf(q.call)), acp.WithUpdateKind(kindOf(q.call)), acp.WithUpdateStatus(state)))
}
