package ollama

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
	f.Add(`{"message":{"thinking":"a","content":"é"}}` + "\r\n\n" + `{"message":{"tool_calls":[{"id":"c","function":{"name":"w","arguments":{"a":1}}}]}}` + "\n" +
		`{"message":{"content":"b"},"done":true,"done_reason":"length","prompt_eval_count":2,"prompt_eval_cached_count":1,"eval_count":3}`)
	f.Add(`{"message":{"content":"Half"}}` + "\n" + `{"error":"no memory"}`)
	f.Add("<title>Router</title>")
	f.Fuzz(func(t *testing.T, body string) {
		relaytest.Check(t, body, func(from io.Reader, out relay.Sink) (*reefv1.Completion, error) {
			return (&reply{from: &server{Service: modelapi.Service{URL: &url.URL{Host: "model.test"}}}, out: out}).read(from)
		})
	})
}
