package anthropic

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/plugins/provider/anthropic/anthropictest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func TestConformance(t *testing.T) {
	plugintest.Provider(t, plugintest.Options{}, "anthropic", plugintest.StandInFor(anthropictest.Wire{}))
}

// rig is a running plugin, its service and a conversation.
type rig struct {
	*testing.T
	client reefv1.ProviderClient
	server *modelserver.Server
	req    *reefv1.ChatRequest
}

func newRig(t *testing.T, model string, replies ...modelserver.Reply) *rig {
	t.Parallel()
	r := &rig{T: t, client: reefv1.NewProviderClient(plugintest.Start(t, plugintest.Options{})), server: modelserver.StartWire(anthropictest.Wire{}, replies...)}
	t.Cleanup(r.server.Close)
	r.req = &reefv1.ChatRequest{
		Endpoint: &reefv1.Endpoint{Provider: "anthropic", Url: r.server.URL, ApiKey: "sk-ant-api03-dummy"},
		Model:    model,
		Tools:    []*reefv1.ToolSpec{{Name: "read"}, {Name: "write"}},
		Messages: []*reefv1.Message{{Role: reefv1.Role_ROLE_SYSTEM, Text: "Be brief."}, user("Hello.")},
	}
	return r
}

func user(text string) *reefv1.Message {
	return &reefv1.Message{Role: reefv1.Role_ROLE_USER, Text: text}
}

func (r *rig) ask() *reefv1.Completion {
	r.Helper()
	answer, err := plugintest.Chat(r.Context(), r.client, r.req)
	if err != nil {
		r.Fatal(err)
	}
	return answer.Completion
}

// step adds the next reply to the conversation, with its calls' results or the user's answer.
func (r *rig) step() {
	r.Helper()
	message := r.ask().GetMessage()
	r.req.Messages = append(r.req.Messages, message)
	for _, call := range message.GetToolCalls() {
		r.req.Messages = append(r.req.Messages, &reefv1.Message{Role: reefv1.Role_ROLE_TOOL, ToolCallId: call.GetId(), Text: "ok"})
	}
	if len(message.GetToolCalls()) == 0 {
		r.req.Messages = append(r.req.Messages, user("Go on."))
	}
}

func (r *rig) fails(kind reefv1.FailureKind, words string) {
	r.Helper()
	_, err := plugintest.Chat(r.Context(), r.client, r.req)
	failtest.Is(r, err, kind, words)
}

// sent is a part of the newest request.
func (r *rig) sent(path string) gjson.Result {
	requests := r.server.Requests()
	return gjson.GetBytes(requests[len(requests)-1].Body, path)
}

func (r *rig) expect(path, want string) {
	r.Helper()
	if got := r.sent(path).Raw; got != want {
		r.Errorf("%s: %s is %s, want %s", r.req.GetModel(), path, got, want)
	}
}

func (r *rig) expectRequests(want int) {
	r.Helper()
	if got := len(r.server.Requests()); got != want {
		r.Errorf("%d requests, want %d", got, want)
	}
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ address, path, want string }{
		{"", "", "https://api.anthropic.com/v1/messages"},
		{"https://proxy.test/", "", "https://proxy.test/v1/messages"},
		{"https://proxy.test/anthropic/v1/?team=a", "", "https://proxy.test/anthropic/v1/messages?team=a"},
		{"https://proxy.test/v2/messages", "", "https://proxy.test/v2/messages"},
		{"https://proxy.test/ai", "talk?beta=true", "https://proxy.test/ai/talk?beta=true"},
	} {
		to, err := Plugin().Provider.(*provider).resolve(&reefv1.Endpoint{Provider: "anthropic", Url: c.address, Path: c.path, ApiKey: "sk-ant-api03-x"})
		if err != nil || to.URL.String() != c.want {
			t.Errorf("%q: got %v, %v", c.address, to, err)
		}
	}
}

func TestUnfitEndpointsAreRefused(t *testing.T) {
	for want, endpoint := range map[string]*reefv1.Endpoint{
		"one for openrouter": {Provider: "anthropic", ApiKey: "sk-or-hidden"},
		"no API key":         {Provider: "anthropic"},
		"has no address":     {Provider: "anthropic-custom", ApiKey: "hidden"},
	} {
		if _, err := Plugin().Provider.(*provider).resolve(endpoint); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSubscriptionTokenIsNotSent(t *testing.T) {
	r := newRig(t, "claude-sonnet-4-6")
	r.req.Endpoint.ApiKey = "sk-ant-oat01-dummy"
	r.fails(reefv1.FailureKind_FAILURE_KIND_AUTH, "only in its own apps")
	r.expectRequests(0)
}

func TestModelsArePaged(t *testing.T) {
	r := newRig(t, "")
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		modelserver.Send(w, http.StatusOK, map[string]string{
			"":  `{"data":[{"id":"a","max_input_tokens":1000000,"capabilities":{"image_input":{"supported":true}}}],"has_more":true,"last_id":"a"}`,
			"a": `{"data":[{"id":"b","max_input_tokens":null}],"has_more":false,"last_id":"b"}`,
		}[request.FormValue("after_id")])
	}))
	defer pages.Close()
	list, err := r.client.ListModels(t.Context(), &reefv1.Endpoint{Provider: "anthropic-custom", Url: pages.URL})
	if want := []*reefv1.Model{{Id: "a", ContextWindow: 1000000, Vision: new(true)}, {Id: "b"}}; err != nil || !proto.Equal(list, &reefv1.ModelList{Models: want}) {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestPrices(t *testing.T) {
	if got := prices.Find("anthropic", "claude-haiku-4-5-20251001"); !proto.Equal(got, &reefv1.Price{Input: 1, Output: 5, CachedInput: 0.1, CacheWrite: 1.25}) {
		t.Errorf("got %v", got)
	}
	if prices.Find("anthropic", ownPreset().Model) == nil || prices.Find("anthropic-custom", ownPreset().Model) != nil {
		t.Error("the default model should have a price, and only at Anthropic")
	}
}
