package main

import (
	"context"
	"errors"
	"io"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// rejoin replays the transcript, if asked to. Once the request is answered, it shows the turn that is running.
func (s *session) rejoin(request context.Context, replay bool) error {
	if t := s.current(); t != nil && t.prompted {
		return invalid("a prompt is open in this session; wait for its answer, or cancel it")
	}
	t, before := s.newTurn(false)
	if before != nil && !before.prompted {
		before.leave() // It is followed from its start again.
	}
	began, stream, err := t.join(before)
	if err == nil && replay {
		err = s.replay(request, began)
	}
	if err != nil {
		t.end()
		return failure(err)
	}
	afterAnswer(request, func() {
		defer t.end()
		s.offerCommands()
		if began != nil && !replay {
			t.notice("A turn is still running, and is shown from its start.")
		}
		if began != nil {
			t.follow(began, stream)
		}
	})
	return nil
}

// join asks for the turn that is running, once the client has seen the last of an earlier one. If none runs, began is nil.
func (t *turn) join(before *turn) (began *reefv1.Began, _ events, _ error) {
	if before != nil {
		<-before.ended
	}
	if !t.session.lasting() {
		return nil, nil, nil
	}
	stream, err := t.session.control.Follow(t.ctx, t.session.query())
	if err != nil {
		return nil, nil, err
	}
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first.GetBegan(), stream, err
}

// follow shows a turn that no open prompt stands for, and then those that waited behind it.
func (t *turn) follow(began *reefv1.Began, stream events) {
	for {
		_, err := t.show(stream)
		if t.ctx.Err() != nil {
			return
		} else if err != nil {
			t.notice("The turn has ended: " + sdk.ErrorText(err))
		}
		t.session.describe()
		if t.session.current() != t { // The next is the client's own.
			return
		}
		previous := began
		began, stream, _ = t.join(nil) // After a failure there is nothing to show.
		if began.GetAfter() <= previous.GetAfter() || t.session.current() != t {
			return
		}
		t.stopped.Store(false)
		t.session.showMessage(began.GetAfter()+1, reefv1.Role_ROLE_USER, began.GetText())
	}
}
