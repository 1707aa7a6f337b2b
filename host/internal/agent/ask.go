package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// asker gets replies from a model or, failing that, from those that stand in for it. This is the one layer that retries.
type asker struct {
	*turn
	// route is the one that answers. Once it has fallen back, it stays there.
	route *routing.Route
	// emit gets the reply as it arrives.
	emit func(*reefv1.Event)

	// fallbacks is nil until the first route has failed, and failure is how it did.
	fallbacks *routing.Fallbacks
	failure   error
	announced *routing.Route
}

// unseen is the emit of a reply that isn't for the person.
func unseen(*reefv1.Event) {}

// newAsker starts with a fallback if the chosen route can't even be worked out, as when its server must be asked for its model.
func (t *turn) newAsker(ctx context.Context, choice routing.Choice, emit func(*reefv1.Event)) (a *asker, err error) {
	a = &asker{turn: t, emit: emit}
	if a.route, err = t.Router.Route(ctx, choice); err == nil {
		return a, nil
	}
	if a.route, _ = t.Router.Unasked(choice); a.route == nil || ctx.Err() != nil {
		return nil, err
	}
	return a, a.fallBack(ctx, errors.New(err.Error())) // It names its fix already.
}

// ask calls build for each attempt, since the route may have changed. If it fails, partial is the text that the person has seen.
func (a *asker) ask(ctx context.Context, build func() *reefv1.ChatRequest) (completion *reefv1.Completion, partial string, err error) {
	for {
		if err = a.Router.Resting(a.route); err == nil || a.fallbacks != nil {
			completion, partial, err = a.persist(ctx, build)
		}
		if err == nil && a.fallbacks != nil {
			a.announce()
		}
		if err == nil || ctx.Err() != nil || !a.mayFallBack(err) {
			return completion, partial, a.route.Explain(err)
		}
		if err := a.fallBack(ctx, err); err != nil {
			return nil, "", err
		}
	}
}

// fallBack goes on to the next route. If there is none, the error is the first route's.
func (a *asker) fallBack(ctx context.Context, cause error) error {
	if a.fallbacks == nil {
		a.fallbacks, a.failure = a.Router.Fallbacks(a.route), cause
	}
	next := a.fallbacks.After(ctx, a.route, cause)
	if next == nil {
		return a.fallbacks.Explain(a.failure)
	}
	a.retrying(fmt.Sprintf("%v; trying %s.", cause, next))
	a.route = next
	return nil
}

// announce says, once for each, that another model has answered. The person is told even if they don't see the reply.
func (a *asker) announce() {
	if first := a.fallbacks.Answered(a.route, a.failure); first != a.route && a.announced != a.route {
		a.announced = a.route
		a.Emit(gate.Notice("%s answered, because %s failed: %v.", a.route.Unlike(first), first, a.failure))
	}
}

// mayFallBack is false for what the caller can mend, and for what Reef or the first service has refused to do.
func (a *asker) mayFallBack(err error) bool {
	_, refused := errors.AsType[*gate.Refusal](err)
	return !refused && !overflows(err) && (!declines(err) || a.fallbacks != nil)
}

// declines reports whether a service would refuse the same request again, as its content filter does.
func declines(err error) bool {
	failure, ok := errors.AsType[*reefv1.Failure](err)
	return ok && failure.GetKind() == reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED
}

func overflows(err error) bool {
	failure, _ := errors.AsType[*reefv1.Failure](err)
	return failure.GetKind() == reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW
}

// persist tries one route: in the forms that its model takes, with each of its keys, and again after a wait.
func (a *asker) persist(ctx context.Context, build func() *reefv1.ChatRequest) (*reefv1.Completion, string, error) {
	keys := a.Router.KeysOf(a.route)
	for retries := 0; ; {
		lacked := a.lacks()
		completion, partial, err := a.call(ctx, build())
		failure, _ := errors.AsType[*reefv1.Failure](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return completion, partial, err
		case a.adapt(failure.GetCapability(), lacked):
			continue
		case keys.Next(failure):
			a.retrying(fmt.Sprintf("%v; trying the next key.", err))
			continue
		}
		err = keys.Rewind(err)
		wait, retry := a.retryDelay(err, retries)
		if !retry {
			return nil, "", err
		}
		retries++
		a.retrying(fmt.Sprintf("%v; trying again in %s.", err, wait))
		if err := pause.For(ctx, wait+rand.N(wait/8+1)); err != nil { //nolint:gosec // It only keeps turns that failed together from returning together.
			return nil, "", err
		}
	}
}

func (a *asker) retryDelay(err error, retries int) (wait time.Duration, retry bool) {
	limits := a.Config.Retries()
	failure, _ := errors.AsType[*reefv1.Failure](err)
	_, crashed := errors.AsType[*supervisor.Error](err)
	if retries >= limits.Most || !crashed && !failure.Retryable() {
		return 0, false
	}
	if wait := failure.RetryAfter(); wait > 0 {
		return wait, wait <= limits.LongestAsked
	}
	return min(limits.First<<min(retries, 16), max(limits.First, limits.Longest)), true
}

func (a *asker) retrying(why string) {
	a.Log.Warn("Calling the model again", "conversation", a.Conversation, "cause", why)
	a.emit(&reefv1.Event{Event: &reefv1.Event_Retry{Retry: &reefv1.Notice{Text: why}}})
}
