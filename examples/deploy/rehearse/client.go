package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type object = map[string]any

type client struct {
	conn *websocket.Conn
	id   int
	// said is the agent's text, with a line for each question that it asked.
	said strings.Builder
}

type message struct {
	ID     json.RawMessage
	Method string
	Result object
	Error  *struct{ Message string }
	Params struct {
		ToolCall struct{ Title string }
		Update   struct {
			SessionUpdate string
			Content       json.RawMessage
		}
	}
}

func dial(ctx context.Context, address, token string) (*client, error) {
	header := http.Header{}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // The library closes it.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	c := &client{conn: conn}
	_, err = c.call(ctx, "initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})
	return c, err
}

func (c *client) close() { _ = c.conn.CloseNow() }

func (c *client) call(ctx context.Context, method string, params object) (object, error) {
	c.id++
	err := wsjson.Write(ctx, c.conn, object{"jsonrpc": "2.0", "id": c.id, "method": method, "params": params})
	for err == nil {
		var m message
		switch err = wsjson.Read(ctx, c.conn, &m); {
		case err != nil:
		case m.Error != nil:
			return nil, fmt.Errorf("%s: %s", method, m.Error.Message)
		case m.Method == "":
			return m.Result, nil
		case m.Method == "session/request_permission":
			fmt.Fprintf(&c.said, "[asked, and refused: %s]\n", m.Params.ToolCall.Title)
			err = wsjson.Write(ctx, c.conn, object{"jsonrpc": "2.0", "id": m.ID, "error": object{"code": -32000, "message": "denied"}})
		case m.Params.Update.SessionUpdate == "agent_message_chunk":
			var block struct{ Text string }
			err = json.Unmarshal(m.Params.Update.Content, &block)
			c.said.WriteString(block.Text)
		}
	}
	return nil, fmt.Errorf("%s: %w", method, err)
}
