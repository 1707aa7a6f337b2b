// Package openai is the provider for every service that speaks OpenAI's Chat Completions protocol, or its Responses API.
//
// These services stray from the protocol in small ways, so replies are read loosely, without fixed types,
// and requests are written in the form that the strictest of them accepts.
package openai

import (
	"bytes"
	"context"
	"net/http"
	"sync"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/modelapi"
)

const version = "0.1.0"

// Plugin describes the provider.
func Plugin() sdk.Plugin {
	table := presets()
	return sdk.Plugin{
		Name:        "openai",
		Kind:        manifest.Provider,
		Version:     version,
		Description: "Models from OpenAI-compatible services, hosted or local",
		Permissions: manifest.Permissions{Network: true},
		Provider:    &provider{presets: table, client: sync.OnceValue(chatapi.NewClient)},
		Presets:     table,
	}
}

type provider struct {
	presets []manifest.Preset
	client  func() *http.Client
	// The dialect that each route's refusals have shown.
	learned      sync.Map
	refusedSizes sync.Map
}

// route includes the wish for reasoning, since a model may take one wish and refuse the other.
type route struct {
	url, model string
	reasoning  bool
}

func (p *provider) Chat(ctx context.Context, req *reefv1.ChatRequest, out *sdk.Stream) (*reefv1.Completion, error) {
	to, err := resolve(p.presets, req.GetEndpoint(), req.GetModel())
	if err != nil {
		return nil, err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	response, err := p.negotiate(ctx, to, req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	reply := &reply{from: to, out: out, noCalls: req.GetNoCalls()}
	if err := reply.read(response.Body); err != nil {
		return nil, err
	}
	modelapi.Drain(response.Body, abandon)
	return reply.completion()
}

// negotiate sends the request, and rewords it for as long as the service refuses a part that can be put another way.
// Each round adds a quirk or lowers the output limit, so there are few, and a refused request costs nothing.
func (p *provider) negotiate(ctx context.Context, to *target, req *reefv1.ChatRequest) (*http.Response, error) {
	key := route{to.URL.String(), req.GetModel(), req.GetReasoning()}
	var form dialect
	if learned, ok := p.learned.Load(key); ok {
		form = learned.(dialect)
	}
	form.quirks |= knownQuirks(to.preset.ID, req) | reasoningSwitch(to.preset.ID)
	body, err := to.encode(req, form)
	if err != nil {
		return nil, err
	}
	for round := 0; ; round++ {
		response, err := to.Send(ctx, p.client(), to.URL, to.header(), body)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK {
			if round > 0 {
				p.learned.Store(key, dialect{form.quirks &^ fleeting, form.ceiling})
			}
			return response, nil
		}
		refusal := modelapi.ReadComplaint(response)
		reworded := body
		for _, other := range form.alternatives(complaint{refusal}, form.limit(req)) {
			if reworded, err = to.encode(req, other); err != nil {
				return nil, err
			}
			if !bytes.Equal(reworded, body) {
				form = other
				break
			}
		}
		if bytes.Equal(reworded, body) {
			return nil, to.Refused(refusal)
		}
		body = reworded
	}
}
