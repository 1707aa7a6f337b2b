package openai

import (
	"io"
	"net/url"
	"testing"

	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/plugins/provider/internal/relay/relaytest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

func FuzzReply(f *testing.F) {
	f.Add(false, `data: {"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,"id":"c","function":{"name":"w","arguments":"{"}}]}}]}`+
		"\r\n\r\n"+`data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`+"\n\ndata: [DONE]")
	f.Add(false, `{"choices":[{"message":{"content":"a","reasoning_content":"b"},"finish_reason":"length"}]}`)
	f.Add(true, `data: {"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]},{"type":"function_call","name":"w"}]}}`)
	f.Fuzz(func(t *testing.T, responses bool, body string) {
		relaytest.Check(t, body, func(from io.Reader, out relay.Sink) (*reefv1.Completion, error) {
			r := &reply{from: &target{Service: modelapi.Service{URL: &url.URL{Host: "model.test"}}, responses: responses}, out: out}
			if err := r.read(from); err != nil {
				return nil, err
			}
			return r.completion()
		})
	})
}
