package main

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/plugins/provider/bedrock/bedrocktest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const sonnet = "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"

var done = modelserver.Reply{Text: "Done."}

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func TestConformance(t *testing.T) {
	plugintest.Provider(t, plugintest.Options{}, "bedrock", plugintest.StandInFor(bedrocktest.Wire{}))
}

// rig is a running plugin, its service and a request that is to be signed.
type rig struct {
	*testing.T
	client reefv1.ProviderClient
	server *modelserver.Server
	req    *reefv1.ChatRequest
}

func newRig(t *testing.T, replies ...modelserver.Reply) *rig {
	t.Parallel()
	r := &rig{T: t, client: reefv1.NewProviderClient(plugintest.Start(t, plugintest.Options{})), server: modelserver.StartWire(bedrocktest.Wire{}, replies...)}
	t.Cleanup(r.server.Close)
	r.req = &reefv1.ChatRequest{
		Endpoint: &reefv1.Endpoint{Provider: "bedrock", Url: r.server.URL, Options: map[string]string{
			"region": bedrocktest.Region, "access_key_id": bedrocktest.AccessKeyID,
			"secret_access_key": bedrocktest.SecretAccessKey, "session_token": bedrocktest.SessionToken,
		}},
		Model:    sonnet,
		Tools:    []*reefv1.ToolSpec{{Name: "read"}},
		Messages: []*reefv1.Message{{Role: reefv1.Role_ROLE_SYSTEM, Text: "Be brief."}, {Role: reefv1.Role_ROLE_USER, Text: "Hello."}},
	}
	return r
}

func (r *rig) ask() *reefv1.Completion {
	r.Helper()
	answer, err := plugintest.Chat(r.Context(), r.client, r.req)
	if err != nil {
		r.Fatalf("%s: %v", r.req.GetModel(), err)
	}
	return answer.Completion
}

func (r *rig) fails(kind reefv1.FailureKind, words string) {
	r.Helper()
	_, err := plugintest.Chat(r.Context(), r.client, r.req)
	failtest.Is(r, err, kind, words)
}

func (r *rig) last() modelserver.Request {
	requests := r.server.Requests()
	return requests[len(requests)-1]
}

func (r *rig) expect(path, want string) {
	r.Helper()
	if got := gjson.GetBytes(r.last().Body, path).Raw; got != want {
		r.Errorf("%s: %s is %s, want %s", r.req.GetModel(), path, got, want)
	}
}

func TestEveryRouteIsSigned(t *testing.T) {
	r := newRig(t, done)
	r.req.Model = "arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/a1b2"
	r.req.Endpoint.ApiKey, r.req.Endpoint.Headers = "sk-or-leftover", map[string]string{"X-Team": "home", "Content-Type": "application/json; charset=utf-8"}
	if r.ask(); r.last().Model != r.req.GetModel() || strings.Contains(fmt.Sprint(r.last().Header), "leftover") {
		t.Errorf("the service got %s, %v", r.last().Model, r.last().Header)
	}
	if _, err := r.client.ListModels(t.Context(), r.req.GetEndpoint()); err != nil {
		t.Error(err)
	}
	got, err := r.client.Embed(t.Context(), &reefv1.EmbedRequest{Endpoint: r.req.GetEndpoint(), Model: "amazon.titan-embed-text-v2:0", Texts: []string{"green tea", ""}, Dimensions: 256})
	if err != nil || len(got.GetVectors()[1].GetValues()) != 256 || got.GetUsage().GetInputTokens() != 5 {
		t.Errorf("got %v, %v", got.GetUsage(), err)
	}
	r.req.Endpoint.Options["secret_access_key"] = "wrong"
	r.fails(auth, "signed with AWS_ACCESS_KEY_ID, for eu-west-3")
}

func TestEndpoints(t *testing.T) {
	keys := map[string]string{"access_key_id": "id", "secret_access_key": "hidden", "region": "ap-south-1"}
	for want, endpoint := range map[string]*reefv1.Endpoint{
		"bedrock-runtime.us-east-1.amazonaws.com:443 us-east-1 ABSKx":   {ApiKey: "ABSKx"},
		"bedrock-runtime.ap-south-1.amazonaws.com:443 ap-south-1 ABSKy": {ApiKey: "ABSKy", Options: keys},
		".vpce.amazonaws.com:443 us-gov-west-1 ":                        {Url: "https://vpce-1.bedrock-runtime.us-gov-west-1.vpce.amazonaws.com", Options: keys},
		"there are no AWS credentials":                                  {Options: map[string]string{"access_key_id": "id"}},
		"isn't one for Bedrock":                                         {ApiKey: "sk-hidden"},
		"isn't a region's name":                                         {ApiKey: "ABSKx", Options: map[string]string{"region": "other.test/"}},
	} {
		to, err := plugin().Provider.(*provider).resolve(endpoint)
		got := fmt.Sprint(err)
		if err == nil {
			got = to.Host() + " " + to.region + " " + to.Key
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestModelsAreThoseThatAChatCanName(t *testing.T) {
	r := newRig(t)
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		modelserver.Send(w, http.StatusOK, map[string]string{
			"/foundation-models": `{"modelSummaries":[
				{"modelId":"a.routed","inputModalities":["TEXT","IMAGE"],"inferenceTypesSupported":["INFERENCE_PROFILE"],"responseStreamingSupported":true},
				{"modelId":"a.direct","inputModalities":["TEXT"],"inferenceTypesSupported":["ON_DEMAND"],"responseStreamingSupported":true},
				{"modelId":"a.rerank","inferenceTypesSupported":["ON_DEMAND"]}]}`,
			"/inference-profiles":    `{"inferenceProfileSummaries":[{"inferenceProfileId":"eu.a.embed","models":[{"modelArn":"arn:x/a.embed"}]}],"nextToken":"p+2"}`,
			"/inference-profilesp+2": `{"inferenceProfileSummaries":[{"inferenceProfileId":"eu.a.routed","models":[{"modelArn":"arn:x/a.routed"}]}]}`,
		}[request.URL.Path+request.FormValue("nextToken")])
	}))
	defer pages.Close()
	list, err := r.client.ListModels(t.Context(), &reefv1.Endpoint{Provider: "bedrock", Url: pages.URL})
	if want := []*reefv1.Model{{Id: "eu.a.routed", Vision: new(true)}, {Id: "a.direct", Vision: new(false)}}; err != nil || !proto.Equal(list, &reefv1.ModelList{Models: want}) {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestPrices(t *testing.T) {
	for model, want := range map[string]float64{
		preset().Model: 3, sonnet: 3.3, "us.anthropic.claude-opus-4-6-v1": 5.5, "us.amazon.nova-2-lite-v1:0": 0.33, "openai.gpt-oss-120b-1:0": 0.15,
		"arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0": 0.8, "anthropic.claude-next": 0, "": 0,
	} {
		if got := new(provider).Price("bedrock", model); math.Abs(got.GetInput()-want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", model, got, want)
		}
	}
}
