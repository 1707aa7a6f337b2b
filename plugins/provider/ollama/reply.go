package ollama

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

const (
	maxLine  = 4 << 20
	maxCalls = 1024
)

// chunk is one line of a reply.
type chunk struct {
	Message    message
	Done       bool
	DoneReason string `json:"done_reason"`
	Input      uint32 `json:"prompt_eval_count"`
	Cached     uint32 `json:"prompt_eval_cached_count"`
	Output     uint32 `json:"eval_count"`
	Error      any
}

// reply gathers one answer, and passes it on as it arrives.
type reply struct {
	from *server
	out  relay.Sink

	text, thinking strings.Builder
	calls          []*reefv1.ToolCall
	size           int
}

func (r *reply) read(body io.Reader) (*reefv1.Completion, error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		line := strings.ToValidUTF8(strings.TrimSpace(lines.Text()), "\uFFFD")
		var c chunk
		switch {
		case line == "":
			continue
		case line[0] != '{':
			return nil, r.from.notOllama(line)
		case json.Unmarshal([]byte(line), &c) != nil:
			return nil, r.from.BrokeOff(lines.Err())
		case c.Error != nil:
			return nil, r.from.refused(modelapi.ParseComplaint(http.StatusOK, line))
		}
		if r.take(c.Message); r.size > maxReply || len(r.calls) > maxCalls {
			return nil, r.from.TooLarge()
		}
		if c.Done {
			return r.completion(c), nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, r.from.TooLarge()
	}
	return nil, r.from.BrokeOff(lines.Err())
}

func (r *reply) take(piece message) {
	r.size += len(piece.Thinking) + len(piece.Content)
	if piece.Thinking != "" {
		r.thinking.WriteString(piece.Thinking)
		r.out.Reasoning(piece.Thinking)
	}
	if piece.Content != "" {
		r.text.WriteString(piece.Content)
		r.out.Text(piece.Content)
	}
	for _, c := range piece.ToolCalls {
		r.size += len(c.ID) + len(c.Function.Name) + len(c.Function.Arguments)
		arguments := strings.TrimPrefix(string(c.Function.Arguments), "null")
		r.calls = append(r.calls, &reefv1.ToolCall{Id: c.ID, Name: c.Function.Name, Arguments: cmp.Or(arguments, "{}")})
		r.out.Alive(len(c.Function.Name) + len(arguments))
	}
}

func (r *reply) completion(last chunk) *reefv1.Completion {
	done := &reefv1.Completion{
		Message:   &reefv1.Message{Role: reefv1.Role_ROLE_ASSISTANT, Text: r.text.String(), ToolCalls: r.calls},
		Truncated: last.DoneReason == "length",
	}
	if r.thinking.Len() > 0 {
		done.Message.Opaque = &reefv1.Opaque{Provider: presetID, Data: []byte(r.thinking.String())}
	}
	if last.Input+last.Output > 0 {
		done.Usage = &reefv1.Usage{InputTokens: last.Input, CachedInputTokens: min(last.Cached, last.Input), OutputTokens: last.Output}
	}
	return done
}
