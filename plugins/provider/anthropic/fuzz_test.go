package anthropic

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/reef/reef/plugins/provider/internal/claude"
	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/plugins/provider/internal/relay/relaytest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

func FuzzReply(f *testing.F) {
	f.Add("text/event-stream", `data: {"type":"message_start","message":{"usage":{"input_tokens":2}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"a","signature":"s"}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"\u00e9\ud83d"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c","name":"w","input":{}}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{"}}

data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"}}

event: message_stop
data: {}`)
	f.Add("text/event-stream", "event: error\r\n"+`data: {"error":{"type":"overloaded_error","message":"busy"}}`)
	f.Add("application/json", `{"content":[{"type":"redacted_thinking","data":"x"},{"type":"text","text":"a"}],"stop_reason":"end_turn"}`)
	f.Fuzz(func(t *testing.T, contentType, body string) {
		relaytest.Check(t, body, func(from io.Reader, out relay.Sink) (*reefv1.Completion, error) {
			r := reply{Reply: claude.Reply{Prompt: &claude.Prompt{}, From: modelapi.Service{URL: &url.URL{Host: "model.test"}}, Out: out}}
			if err := r.read(&http.Response{Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(from)}); err != nil {
				return nil, err
			}
			return r.Completion(false)
		})
	})
}
