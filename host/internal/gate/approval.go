package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/otp"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

const (
	questions journal.Facts[Question] = "question"

	// IDLength is that of a question's id.
	IDLength = 10

	unanswered = reefv1.Verdict_VERDICT_UNSPECIFIED
	// nobody is the outcome of a question that couldn't be put. It is no verdict that a client can give.
	nobody reefv1.Verdict = -1
)

// Question is an approval that a turn waits for. It is in the journal, so any process can answer it. If the
// turn's process dies, the question stays open until it expires, and its answer serves the same call when that is made again.
type Question struct {
	// Digest identifies the call. Its start is the id that people use.
	Digest                   string
	Who, Conversation        string
	Question, Detail, Reason string
	Keys                     []string
	Choices                  []reefv1.Verdict
	// Gated says that allowing it must satisfy [security.otp], and NeedsCode that this takes a code.
	Gated, NeedsCode bool
	Expires          time.Time
	Verdict          reefv1.Verdict
	// Declines is the key, if any, that remembers a no.
	Declines string
}

// ForgetQuestions withdraws all open questions, and the answers that no call has used yet.
func ForgetQuestions(tx *journal.Tx) error { return questions.Clear(tx) }

func (q Question) id() string { return q.Digest[:IDLength] }

// Approval is the question as a client gets it.
func (q Question) Approval() *reefv1.Approval {
	return &reefv1.Approval{
		Id: q.id(), Question: q.Question, Detail: q.Detail, Reason: q.Reason, Choices: q.Choices,
		NeedsCode: q.NeedsCode, ExpiresAt: q.Expires.Unix(), Remembers: q.Keys, Session: q.Conversation,
	}
}

// approve turns a decision to ask into an allow or a deny.
func (g *Gate) approve(ctx context.Context, c *Caller, call *Call, d policy.Decision) (policy.Decision, error) {
	q := Question{Question: "Allow " + call.Tool + "?", Detail: call.Detail(), Reason: d.Reason, Keys: d.Keys, Gated: d.NeedsCode}
	if len(call.Commands) > 0 {
		q.Question = "Run this command in " + c.Dir + "?"
	}
	q.Question = cmp.Or(call.Question, q.Question)
	q.Choices = []reefv1.Verdict{reefv1.Verdict_VERDICT_ONCE, reefv1.Verdict_VERDICT_DENY}
	if len(d.Keys) > 0 {
		q.Choices = slices.Insert(q.Choices, 1, reefv1.Verdict_VERDICT_CONVERSATION, reefv1.Verdict_VERDICT_ALWAYS)
	}
	verdict, err := g.ask(ctx, c, q)
	if err != nil {
		return d, err
	}
	if outcome(verdict, "").Verdict == policy.Allow && call.Detail() != q.Detail {
		c.Emit(Notice("What the call would do has changed since the question was asked."))
		d.NeedsCode = false // It has just been given.
		return g.approve(ctx, c, call, d)
	}
	// The stop may have been pressed while the question was open.
	call.Stop = g.Stop.State()
	if stopped := policy.Stopped(&call.Request); stopped != nil {
		return *stopped, nil
	}
	return outcome(verdict, d.Reason), nil
}

func outcome(verdict reefv1.Verdict, concern string) policy.Decision {
	switch verdict {
	case nobody:
		return denial(ByApproval, "this needs the owner's approval, and nobody is here to give it: "+concern)
	case unanswered:
		return denial(ByApproval, "this needs the owner's approval, and no answer came in time: "+concern)
	case reefv1.Verdict_VERDICT_DENY:
		return denial(ByApproval, "the owner said no")
	}
	scope := strings.ToLower(strings.TrimPrefix(verdict.String(), "VERDICT_"))
	return policy.Decision{Verdict: policy.Allow, Rule: ByApproval, Reason: "the owner approved it (" + scope + ")"}
}

// ask puts a question to the owner, and waits.
func (g *Gate) ask(ctx context.Context, c *Caller, q Question) (reefv1.Verdict, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	defer c.startWaiting()()
	q.Digest = digest(c.Who.ID, c.Conversation, q.Question, q.Detail, q.Reason)
	q.Who, q.Conversation, q.Detail, q.Reason = c.Who.ID, c.Conversation, g.Secrets.String(q.Detail), g.Secrets.String(q.Reason)
	q.NeedsCode = q.Gated && g.Config.Security.OTP.Method != otp.CLIPrompt
	q.Expires = time.Now().Add(time.Duration(g.Config.Autonomy.ApprovalTimeoutSecs) * time.Second)

	earlier, err := g.stored(q)
	if err != nil {
		return unanswered, err
	}
	verdict := earlier.Verdict
	if verdict == unanswered {
		q.Expires = cmp.Or(earlier.Expires, q.Expires) // One that a restart left open is the same question.
		if c.Who.Role == policy.Owner && !c.CanAnswer {
			return nobody, nil
		}
		verdict, err = g.await(ctx, c, q)
	}
	if errors.Is(err, ErrSuspended) {
		return verdict, err
	}
	// An answer serves one call.
	closing := g.Journal.Update(func(tx *journal.Tx) error { return questions.Delete(tx, q.id()) })
	if err != nil {
		return verdict, err
	}
	return verdict, errors.Join(closing, g.loadGrants(c))
}

func (g *Gate) await(ctx context.Context, c *Caller, q Question) (reefv1.Verdict, error) {
	wake := make(chan struct{}, 1)
	g.answered.Store(q.id(), wake)
	defer g.answered.Delete(q.id())
	if err := g.Journal.Update(func(tx *journal.Tx) error {
		if open, _, err := questions.Get(tx, q.id()); open.Digest == q.Digest || err != nil { // It may have just been answered.
			return err
		}
		return questions.Put(tx, q.id(), q, q.Expires)
	}); err != nil {
		return unanswered, err
	}
	// Only the owner answers, and only a terminal can satisfy the cli-prompt method.
	if (c.Who.Role == policy.Owner || c.ReachesOwner) && (c.Who.Terminal || q.NeedsCode || !q.Gated) {
		c.Emit(&reefv1.Event{Event: &reefv1.Event_Approval{Approval: q.Approval()}})
		defer c.Emit(&reefv1.Event{Event: &reefv1.Event_Settled{Settled: q.id()}})
	} else {
		c.Emit(Notice("Waiting for the owner, who can run `host approvals allow %s`.", q.id()))
	}
	for time.Now().Before(q.Expires) {
		select {
		case <-ctx.Done():
			return unanswered, context.Cause(ctx)
		case <-wake:
		case <-time.After(pollInterval):
		}
		if stored, err := g.stored(q); stored.Verdict != unanswered || err != nil {
			return stored.Verdict, err
		}
	}
	return unanswered, nil
}

// stored is the question as the journal has it, or else the zero one.
func (g *Gate) stored(q Question) (found Question, err error) {
	err = g.Journal.View(func(tx *journal.Tx) error {
		stored, _, err := questions.Get(tx, q.id())
		if stored.Digest == q.Digest {
			found = stored
		}
		return err
	})
	return found, err
}

// Questions lists those that are open.
func (g *Gate) Questions() (open []Question, err error) {
	err = g.Journal.View(func(tx *journal.Tx) error {
		all, err := questions.List(tx, "")
		for _, q := range all {
			if q.Value.Verdict == unanswered {
				open = append(open, q.Value)
			}
		}
		return err
	})
	return open, err
}

// Answer settles a question on the owner's word.
func (g *Gate) Answer(answer *reefv1.AnswerRequest) error {
	closed := fmt.Errorf("no open question has the id %q: it was answered, or has expired", answer.GetId())
	open, err := g.Questions()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(q Question) bool { return q.id() == answer.GetId() })
	if i < 0 {
		return closed
	}
	q := open[i]
	q.Verdict = answer.GetVerdict()
	allowed := q.Verdict != reefv1.Verdict_VERDICT_DENY
	switch {
	case !slices.Contains(q.Choices, q.Verdict):
		return errors.New("that answer is not among this question's choices")
	case allowed && q.NeedsCode:
		err = g.OTP.Check(answer.GetCode())
	case allowed && q.Gated && !answer.GetAtTerminal():
		err = errors.New("this must be confirmed at the machine's own terminal")
	}
	if err != nil {
		return g.refuse(&Caller{Who: policy.Who{ID: q.Who}, Conversation: q.Conversation}, "(answer)", q.Detail, denial("security.otp", err.Error()))
	}
	stillOpen := false
	err = g.Journal.Update(func(tx *journal.Tx) error {
		stored, found, err := questions.Get(tx, q.id())
		if stillOpen = found && stored.Verdict == unanswered; !stillOpen || err != nil {
			return err
		}
		return g.record(tx, q, answer.GetAtTerminal())
	})
	if err == nil && !stillOpen {
		return closed
	}
	if wake, waiting := g.answered.LoadAndDelete(q.id()); waiting {
		wake.(chan struct{}) <- struct{}{}
	}
	return err
}

// record stores an answer, and what is to be remembered of it.
func (g *Gate) record(tx *journal.Tx, q Question, atTerminal bool) error {
	errs := []error{questions.Put(tx, q.id(), q, q.Expires)}
	if q.Verdict == reefv1.Verdict_VERDICT_DENY && q.Declines != "" {
		no := Grant{Who: q.Who, Key: q.Declines}
		if !atTerminal { // A client may say no only because it has nobody to ask.
			no.Conversation = q.Conversation
		}
		errs = append(errs, no.save(tx))
	}
	if q.Gated && q.Verdict != reefv1.Verdict_VERDICT_DENY {
		errs = append(errs, g.OTP.Remember(tx, q.Who))
	}
	for _, key := range q.Keys {
		switch q.Verdict {
		case reefv1.Verdict_VERDICT_CONVERSATION:
			errs = append(errs, Grant{Who: q.Who, Conversation: q.Conversation, Key: key}.save(tx))
		case reefv1.Verdict_VERDICT_ALWAYS:
			errs = append(errs, Grant{Who: q.Who, Key: key}.save(tx))
		}
	}
	return errors.Join(errs...)
}
