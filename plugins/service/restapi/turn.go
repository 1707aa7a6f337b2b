package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/google/uuid"

	"github.com/reef/reef/proto/reefv1"
)

type turnRequest struct {
	Lenient
	Input     []inputMessage `json:"input,omitempty"`
	SessionID string         `json:"session_id,omitempty" doc:"The conversation to start or continue"`
	UserID    string         `json:"user_id,omitempty" doc:"It keeps conversations apart, and limits no rights"`
	Channel   string         `json:"channel,omitempty"`
	Reconnect bool           `json:"reconnect,omitempty" doc:"In place of input: follow the session's running turn from its start"`
}

type stopRequest struct {
	ChatID string `query:"chat_id" required:"true" doc:"A chat's id"`
}

type stopped struct {
	Stopped bool `json:"stopped"`
}

func (s *server) turnRoutes(t table) {
	streams := func(op *huma.Operation) {
		d := describer{t.api.OpenAPI()}
		events := streamOf(schemaOf[agentResponse](d), schemaOf[agentMessage](d), schemaOf[agentContent](d))
		op.Responses["200"] = &huma.Response{Description: "The turn's events", Content: events}
		op.Responses["default"] = errorOf(schemaOf[failure](d))
	}
	register(t, "POST "+processPath, "Run a turn, which ends if the client leaves", func(ctx context.Context, in *with[turnRequest]) (*huma.StreamResponse, error) {
		in.Body.SessionID = cmp.Or(in.Body.SessionID, uuid.NewString())
		return s.turn(ctx, in.Body, false)
	}, streams)
	register(t, "POST /console/chat", "Run a turn that outlasts its client, or reconnect to one", func(ctx context.Context, in *with[turnRequest]) (*huma.StreamResponse, error) {
		in.Body.SessionID = cmp.Or(in.Body.SessionID, "default")
		return s.turn(ctx, in.Body, true)
	}, streams)
	route(t, "POST /console/chat/stop", "Stop a chat's running turn", s.stopTurn)
}

type eventSource interface {
	Recv() (*reefv1.Event, error)
}

func (s *server) turn(ctx context.Context, asked turnRequest, lasting bool) (*huma.StreamResponse, error) {
	source, err := s.openTurn(ctx, asked, lasting)
	return &huma.StreamResponse{Body: func(c huma.Context) {
		_, w := humago.Unwrap(c)
		out := openEvents(ctx, w)
		defer out.close()
		narrate(source, asked.SessionID, out.send)
	}}, err
}

func (s *server) openTurn(ctx context.Context, asked turnRequest, lasting bool) (eventSource, error) {
	session := chatKey{asked.Channel, asked.UserID, asked.SessionID}.name()
	if asked.Reconnect {
		return s.follow(ctx, session)
	}
	req, err := readInput(asked.Input)
	if err == nil {
		err = applyCommand(req)
	}
	if err != nil {
		return nil, err
	}
	// A client can stop only a chat that is listed, and a session otherwise isn't until its first turn has ended.
	if _, err := s.control.SaveSession(ctx, &reefv1.Session{Name: session}); err != nil {
		return nil, err
	}
	req.Session, req.Lasting, req.Interactive = session, lasting && !req.GetCompact(), lasting
	return s.control.Send(ctx, req)
}

func (s *server) follow(ctx context.Context, session string) (eventSource, error) {
	stream, err := s.control.Follow(ctx, &reefv1.SessionQuery{Name: session})
	if err == nil {
		_, err = stream.Recv() // Began, which has no counterpart.
	}
	if errors.Is(err, io.EOF) {
		return nil, missing("no turn is running in this session; GET /api/chats/ID has what was said")
	}
	return stream, err
}

func (s *server) stopTurn(ctx context.Context, in *stopRequest) (stopped, error) {
	session, err := s.session(ctx, in.ChatID)
	if err != nil {
		return stopped{}, err
	}
	_, err = s.control.StopTurn(ctx, &reefv1.SessionQuery{Name: session.GetName()})
	return stopped{session.GetRunning()}, err
}
