package openai

import (
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

// A reply means the same however the network cuts it up.
func FuzzReply(f *testing.F) {
	f.Add(false, `data: {"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,"id":"c","function":{"name":"w","arguments":"{"}}]}}]}`+
		"\r\n\r\n"+`data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`+"\n\ndata: [DONE]")
	f.Add(false, `{"choices":[{"message":{"content":"a","reasoning_content":"b"},"finish_reason":"length"}]}`)
	f.Add(true, `data: {"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]},{"type":"function_call","name":"w"}]}}`)
	f.Fuzz(func(t *testing.T, responses bool, body string) {
		read := func(from io.Reader) *reefv1.Completion {
			r := &reply{from: &target{Service: modelapi.Service{URL: &url.URL{Host: "model.test"}}, responses: responses}, out: discard{}}
			if r.read(from) != nil {
				return nil
			}
			done, _ := r.completion()
			return done
		}
		if whole, pieces := read(strings.NewReader(body)), read(iotest.OneByteReader(strings.NewReader(body))); !proto.Equal(whole, pieces) {
			t.Fatalf("whole it is %v, and in pieces %v", whole, pieces)
		}
	})
}
