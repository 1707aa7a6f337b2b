package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reef/reef/sdk"
)

const (
	// startTimeout leaves a server the time to download itself.
	startTimeout = time.Minute
	maxTools     = 2000
)

// server is one of the owner's servers, which is connected when it is needed, and again after it has failed.
type server struct {
	entry
	env    sdk.Env
	prefix string

	mu      sync.Mutex
	current *session
}

// session is one connection. Its context ends with it, and the cause says why.
type session struct {
	*mcp.ClientSession
	life context.Context
	end  context.CancelCauseFunc
	// tools are those last listed, by the names that the model knows.
	tools atomic.Pointer[map[string]*mcp.Tool]
}

// connect returns a live session whose tools have been listed, and whether it is a new one.
func (s *server) connect(ctx context.Context) (_ *session, fresh bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.life.Err() == nil {
		return s.current, false, nil
	}
	c := &session{}
	c.life, c.end = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { c.end(ctx.Err()) })()

	transport, err := s.transport(c)
	defer c.limit(startTimeout, "it wasn't ready within %s; run its command, or open its address, to see why").Stop()
	if err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "reef", Version: version}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
		c.ClientSession, err = client.Connect(c.life, transport, nil)
	}
	if err == nil {
		context.AfterFunc(c.life, func() { _ = c.Close() })
		go func() { c.end(errors.Join(errors.New("it closed the connection"), c.Wait())) }()
		err = s.listOn(c)
	}
	if err != nil {
		return nil, true, c.fail(err)
	}
	s.current = c
	return c, true, nil
}

// limit ends the session unless the timer is stopped in time. Nothing less frees a write to a server that has hung.
func (c *session) limit(d time.Duration, complaint string) *time.Timer {
	return time.AfterFunc(d, func() { c.end(fmt.Errorf(complaint, d)) })
}

// fail ends the session, and returns the first cause of that.
func (c *session) fail(err error) error {
	c.end(err)
	err = context.Cause(c.life)
	for { // An address may hold a key.
		request, ok := errors.AsType[*url.Error](err)
		if !ok {
			return err
		}
		err = request.Err
	}
}

func (s *server) listOn(c *session) error {
	listed, count := map[string]*mcp.Tool{}, 0
	if offers := c.InitializeResult().Capabilities; offers == nil || offers.Tools != nil {
		for tool, err := range c.Tools(c.life, nil) {
			if err != nil {
				return err
			}
			if count++; count > maxTools {
				return fmt.Errorf("it has over %d tools; set it up to offer fewer", maxTools)
			}
			listed[tool.Name] = tool
		}
	}
	tools := map[string]*mcp.Tool{}
	for name, fitted := range fit(slices.Collect(maps.Keys(listed)), maxName-len(s.prefix+separator), tidyTool) {
		tools[s.prefix+separator+fitted] = listed[name]
	}
	c.tools.Store(&tools)
	return nil
}

// list gives the server's tools as they are now.
func (s *server) list(ctx context.Context) (map[string]*mcp.Tool, error) {
	c, fresh, err := s.connect(ctx)
	if err == nil && !fresh {
		timer := c.limit(min(s.timeout(), startTimeout), "it didn't list its tools within %s")
		defer timer.Stop()
		if err = s.listOn(c); err != nil {
			c.end(err)
			c, _, err = s.connect(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return *c.tools.Load(), nil
}

func (s *server) call(ctx context.Context, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	result, err := s.callOnce(ctx, name, arguments)
	if errors.Is(err, mcp.ErrSessionMissing) { // It was restarted, and has done nothing.
		return s.callOnce(ctx, name, arguments)
	}
	return result, err
}

func (s *server) callOnce(ctx context.Context, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	c, _, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	tool := (*c.tools.Load())[name]
	if tool == nil {
		return nil, fmt.Errorf("it no longer has the tool %s; search for another", name)
	}
	defer c.limit(s.timeout(), "it gave no answer within %s, its `tool_timeout_secs`").Stop()
	calling, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	result, err := c.CallTool(calling, &mcp.CallToolParams{Name: tool.Name, Arguments: arguments})
	if err == nil || ctx.Err() != nil {
		return result, err
	}
	// Over HTTP, other codes also stand for a broken connection or a forgotten session.
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	if answered && c.life.Err() == nil && (s.local() || refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeInternalError) {
		return nil, refusal
	}
	return nil, lostError{c.fail(err)}
}

// lostError is that of a call during which the connection was lost.
type lostError struct{ cause error }

func (e lostError) Unwrap() error { return e.cause }

func (e lostError) Error() string {
	return strings.TrimSuffix(e.cause.Error(), ".") + ". The next call connects anew; whether this one took effect is unknown."
}
