// Package anthropic is the provider for Anthropic's Messages API, and for other services that speak it.
package anthropic

import (
	"context"
	_ "embed"
	"net/http"
	"sync"

	"github.com/reef/reef/plugins/provider/internal/claude"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/modelapi"
)

const version = "0.1.0"

//go:embed prices.txt
var prices modelapi.Prices

// Plugin describes the provider.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "anthropic",
		Kind:        manifest.Provider,
		Version:     version,
		Description: "Models from Anthropic and compatible services",
		Permissions: manifest.Permissions{Network: true},
		Provider:    &provider{client: sync.OnceValue(chatapi.NewClient)},
		Presets:     []manifest.Preset{ownPreset(), customPreset()},
	}
}

func ownPreset() manifest.Preset {
	return manifest.Preset{
		ID: "anthropic", Title: "Anthropic", URL: "https://api.anthropic.com/v1", KeyEnv: []string{"ANTHROPIC_API_KEY"},
		Model: "claude-sonnet-4-6", Detect: true, Rank: 2, Priced: true,
	}
}

func customPreset() manifest.Preset {
	return manifest.Preset{ID: "anthropic-custom", Title: "Any Anthropic-compatible service", KeyOptional: true}
}

type provider struct {
	client func() *http.Client
	forms  claude.Negotiator
}

func (*provider) Price(preset, model string) *reefv1.Price { return prices.Find(preset, model) }

func (p *provider) Chat(ctx context.Context, req *reefv1.ChatRequest, out *sdk.Stream) (*reefv1.Completion, error) {
	to, err := p.resolve(req.GetEndpoint())
	if err != nil {
		return nil, err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var response *http.Response
	prompt, err := p.forms.Send(to.URL.String(), req, func(prompt *claude.Prompt) error {
		body, err := modelapi.Marshal(newRequest(req, prompt))
		if err != nil {
			return err
		}
		response, err = to.send(ctx, to.URL, body) //nolint:bodyclose // It is closed below.
		return err
	})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	reply := reply{Reply: claude.Reply{Prompt: prompt, From: to.Service, Out: out}}
	if err := reply.read(response); err != nil {
		return nil, err
	}
	modelapi.Drain(response.Body, abandon)
	return reply.Completion(req.GetNoCalls())
}
