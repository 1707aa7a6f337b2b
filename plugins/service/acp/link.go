package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const (
	// maxMessage leaves room for what mend adds, under the 10 MiB at which the library hangs up.
	maxMessage = 10<<20 - 1<<10
	// maxOpenRequests is how many of a client's requests may await their answers.
	maxOpenRequests = 64
	// parting is how long those get once the client's input has ended.
	parting = time.Second
)

// transport carries whole messages.
type transport interface {
	// read gives a message, of which it drops what comes after maxMessage+1 bytes.
	read() ([]byte, error)
	write(message []byte) error
}

// link stands between a transport and the library, which would drop a bad message in silence.
type link struct {
	transport
	hangUp  context.CancelFunc
	writing sync.Mutex
	// open has an entry for each request that awaits its answer.
	open chan struct{}
}

// serve has an agent answer one client, until that leaves or the context ends.
func serve(ctx context.Context, a *agent, t transport) {
	a.life, a.hangUp = context.WithCancel(ctx)
	defer a.hangUp()
	l := &link{transport: t, hangUp: a.hangUp, open: make(chan struct{}, maxOpenRequests)}
	in, feed := io.Pipe()
	defer in.Close()
	a.client = acp.NewAgentSideConnection(a, l, in)
	a.client.SetLogger(slog.New(slog.DiscardHandler))
	go l.pump(feed)
	select {
	case <-a.life.Done():
	case <-a.client.Done():
	}
	l.awaitAnswers()
}

// awaitAnswers takes the place of each open request as it is answered.
func (l *link) awaitAnswers() {
	overdue := time.After(parting)
	for range maxOpenRequests {
		select {
		case l.open <- struct{}{}:
		case <-overdue:
			return
		}
	}
}

func (l *link) pump(feed io.Writer) {
	defer l.hangUp()
	for {
		message, err := l.read()
		if err != nil {
			return
		} else if len(bytes.TrimSpace(message)) == 0 {
			continue
		}
		line, problem := check(message)
		if problem == nil && isRequest(line) {
			select {
			case l.open <- struct{}{}:
			default:
				problem = acp.NewRequestError(codeInvalidRequest, fmt.Sprintf("%d requests are open already; wait for an answer", maxOpenRequests), nil)
			}
		}
		if problem != nil {
			err = l.refuse(message, problem)
		} else {
			_, err = feed.Write(append(line, '\n'))
		}
		if err != nil {
			return
		}
	}
}

// Write takes one line from the library.
func (l *link) Write(line []byte) (int, error) {
	if !gjson.GetBytes(line, "method").Exists() {
		defer func() { <-l.open }()
	}
	return len(line), l.send(bytes.TrimSuffix(line, []byte("\n")))
}

// send hangs up before it reports a failure, so that none is ever taken for the client's answer.
func (l *link) send(message []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.write(message)
	if err != nil {
		l.hangUp()
	}
	return err
}

func (l *link) refuse(message []byte, problem *acp.RequestError) error {
	id := json.RawMessage("null")
	if found := gjson.GetBytes(message, "id"); isID(found) && json.Valid([]byte(found.Raw)) && isRequest(message) {
		id = json.RawMessage(found.Raw)
	}
	answer, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": problem})
	if err != nil {
		return err
	}
	return l.send(answer)
}

func isID(id gjson.Result) bool { return id.Type == gjson.String || id.Type == gjson.Number }

func isRequest(message []byte) bool {
	return isID(gjson.GetBytes(message, "id")) && gjson.GetBytes(message, "method").Str != ""
}

// envelope is a JSON-RPC message.
type envelope struct {
	ID     *json.RawMessage  `json:"id,omitempty"`
	Method string            `json:"method,omitempty"`
	Params json.RawMessage   `json:"params,omitempty"`
	Result json.RawMessage   `json:"result,omitempty"`
	Error  *acp.RequestError `json:"error,omitempty"`
}

// check gives a message as one line that the library will take, or says what is wrong with it.
func check(message []byte) ([]byte, *acp.RequestError) {
	var e envelope
	switch {
	case len(message) > maxMessage:
		return nil, acp.NewRequestError(codeInvalidRequest, "the message is too large: the limit is 10 MiB, with its attachments in base64", nil)
	case !json.Valid(message):
		return nil, acp.NewRequestError(codeParse, "the message is not JSON, or is nested over 10,000 levels deep; send one object in each line or frame", nil)
	case json.Unmarshal(message, &e) != nil, e.ID == nil && e.Method == "" && e.Error == nil, e.ID != nil && !isID(gjson.ParseBytes(*e.ID)):
		return nil, acp.NewRequestError(codeInvalidRequest, "the message is not one JSON-RPC request, notification or response", nil)
	}
	e.mend()
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // The line must not grow.
	_ = encoder.Encode(e)        // It has just been decoded.
	return bytes.TrimSpace(line.Bytes()), nil
}

// noFolder stands for a cwd that the client left out, as Spritz's web page does. The library insists on one.
const noFolder = "(none)"

// mend fills in what a client may leave out as it opens a session.
func (e *envelope) mend() {
	if e.Method != acp.AgentMethodSessionNew && e.Method != acp.AgentMethodSessionLoad && e.Method != acp.AgentMethodSessionResume {
		return
	}
	var params map[string]any
	if json.Unmarshal(e.Params, &params) != nil || params == nil {
		return // The library says what is wrong.
	}
	if params["cwd"] == nil || params["cwd"] == "" {
		params["cwd"] = noFolder
	}
	if params["mcpServers"] == nil {
		params["mcpServers"] = []any{}
	}
	e.Params, _ = json.Marshal(params)
}
