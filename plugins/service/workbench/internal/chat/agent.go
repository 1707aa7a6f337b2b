package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// agent is a chat's process, from its start to its end.
type agent struct {
	*chat
	place  bench.Place
	launch bench.Launch
	conn   *acp.Connection
	// life ends with the cause for the owner, or with [context.Canceled] if they or the server ended it.
	life context.Context
	kill context.CancelCauseFunc
	gone chan struct{}
	// noise is the last of what it printed that wasn't ACP, and heard how much it has sent since the turn began.
	noise tail
	heard atomic.Int64
	// can is set before it is ready.
	can acp.AgentCapabilities

	log *logWriter
	// id is the runtime's for the conversation. While that is replayed, the log has it all already.
	id               acp.SessionId
	ready, replaying bool
	turn             *turn
	tools            map[acp.ToolCallId]*tool
	questions        []*question
	offers           offers
	modes            picker
}

// start takes over a hold on the chat, unless it fails.
func (c *chat) start(place bench.Place, launch bench.Launch) (err error) {
	a := &agent{chat: c, place: place, launch: launch, gone: make(chan struct{}), tools: map[acp.ToolCallId]*tool{}}
	a.life, a.kill = context.WithCancelCause(c.chats.Life)
	defer func() {
		if err != nil {
			a.kill(err)
		}
	}()
	cmd, err := place.Command(a.life, launch.Program)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.log, err = newLogWriter(c, a.kill); err != nil {
		return err
	}
	output, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdout, &a.noise
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		a.log.close()
		return bench.Refuse(http.StatusConflict, "start_failed", "%s can't be started: %v", c.name, err)
	}
	calls, forward := io.Pipe()
	a.conn = acp.NewConnection(a.handle, stdin, calls)
	a.conn.SetLogger(slog.New(slog.DiscardHandler)) // It would log what the runtime says.
	c.agent, c.trouble = a, ""
	c.alive.Store(true)
	c.touch()

	listened := make(chan struct{})
	go func() {
		defer close(listened)
		a.listen(output, forward)
		_ = output.Close()
	}()
	go a.run(place.Hold(), func() {
		err := cmd.Wait()
		_ = stdout.Close()
		<-listened
		a.exited(cmd, err)
		_ = forward.Close()
	})
	return nil
}

// exited notes an end that nobody asked for, and ends what the runtime has left running.
func (a *agent) exited(cmd *exec.Cmd, err error) {
	if a.life.Err() != nil {
		return
	}
	a.kill(a.withNoise(problem("%s has ended by itself (%v).", a.name, cmp.Or(err, errors.New("exit status 0")))))
	if cmd.Cancel != nil {
		_ = cmd.Cancel() // There may be nothing left.
	}
}

func (a *agent) run(releasePlace, wait func()) {
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		wait()
	}()
	err := a.open()
	for err == nil {
		err = a.serve()
	}
	a.kill(err)
	<-reaped

	a.mu.Lock()
	news := bench.News{Outcome: bench.Interrupted, Text: notBegun}
	if cause := context.Cause(a.life); !errors.Is(cause, context.Canceled) && !errors.Is(err, errTold) {
		a.log.add(event{Kind: kindNotice, Tone: "bad", Text: cause.Error()})
		news = bench.News{Outcome: bench.Failed, Text: cause.Error()}
	}
	a.report(a.queue, news)
	if err := a.dropWatched(); err != nil {
		a.chats.Log.Error("a task's message is still queued", "session", a.session.ID, "error", err)
	}
	a.log.close()
	a.agent = nil
	a.alive.Store(false)
	a.announce()
	a.mu.Unlock()
	releasePlace()
	a.release()
	close(a.gone)
}

// serve waits for the next message, and sees it through.
func (a *agent) serve() error {
	a.mu.Lock()
	for len(a.queue) == 0 && a.life.Err() == nil {
		changed := a.changed
		a.mu.Unlock()
		select {
		case <-changed:
		case <-a.life.Done():
		}
		a.mu.Lock()
	}
	if a.life.Err() != nil {
		a.mu.Unlock()
		return context.Cause(a.life)
	}
	work, err := a.begin(a.queue[0])
	a.mu.Unlock()
	if err != nil {
		return problem("The message can't be sent, since the database failed: %v", err)
	}
	return work()
}

func (a *agent) state() bench.State {
	switch {
	case len(a.questions) > 0:
		return bench.Waiting
	case a.turn != nil || len(a.queue) > 0:
		return bench.Working
	}
	return bench.Idle
}

// handle answers the runtime's requests. It is offered no files and no terminal, since it has its own.
func (a *agent) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request acp.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	outcome := map[string]string{"outcome": "cancelled"}
	if form := formOf(params); form != "" {
		a.askInText(form)
	} else if option, ok := a.ask(ctx, request); ok {
		outcome = map[string]string{"outcome": "selected", "optionId": option.ID}
	}
	return map[string]any{"outcome": outcome}, nil
}
