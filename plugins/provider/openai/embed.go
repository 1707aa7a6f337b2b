package openai

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

type embedRequest struct {
	Model          string   `json:"model"`
	EncodingFormat string   `json:"encoding_format"`
	Dimensions     uint32   `json:"dimensions,omitempty"`
	Input          []string `json:"input"`
}

// Embed leaves the size to a model that refuses the one asked for, and remembers that.
func (p *provider) Embed(ctx context.Context, req *reefv1.EmbedRequest) (*reefv1.Embeddings, error) {
	to, err := resolve(p.presets, req.GetEndpoint(), req.GetModel())
	if err != nil || len(req.GetTexts()) == 0 {
		return &reefv1.Embeddings{}, err
	}
	request := embedRequest{Model: req.GetModel(), EncodingFormat: "float", Dimensions: req.GetDimensions()}
	for _, text := range req.GetTexts() {
		request.Input = append(request.Input, modelapi.TextOr(text, modelapi.NoText))
	}
	key := size{to.embeddings.String(), req.GetModel(), req.GetDimensions()}
	if _, refused := p.refusedSizes.Load(key); refused {
		request.Dimensions = 0
	}
	for {
		body, _ := modelapi.Marshal(&request) // It holds only plain values.
		response, err := to.Send(ctx, p.client(), to.embeddings, to.header(), body)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK {
			defer response.Body.Close()
			return to.readEmbeddings(response, len(request.Input))
		}
		refusal := complaint{modelapi.ReadComplaint(response)}
		if request.Dimensions == 0 || !refusal.rewordable() || !refusal.Says("dimension", "matryoshka") {
			return nil, to.Refused(refusal.Complaint)
		}
		request.Dimensions = 0
		p.refusedSizes.Store(key, true)
	}
}

// size is the size of vectors that a model was asked for.
type size struct {
	url, model string
	dimensions uint32
}

// readEmbeddings insists on one whole vector for each text: a misplaced one would be stored, and mislead every search.
func (t *target) readEmbeddings(response *http.Response, count int) (*reefv1.Embeddings, error) {
	entries, whole, err := t.readList(response, "vectors")
	if err != nil {
		return nil, err
	}
	if len(entries) != count {
		return nil, t.Fail(permanent, fmt.Sprintf("sent %d vectors for %d texts", len(entries), count), "")
	}
	vectors, dimensions := make([]*reefv1.Vector, count), 0
	for i, entry := range entries {
		if index := entry.Get("index"); index.Type == gjson.Number {
			i = int(index.Int())
		}
		values := numbers(entry.Get("embedding"))
		if dimensions = cmp.Or(dimensions, len(values)); i < 0 || i >= count || vectors[i] != nil || len(values) == 0 || len(values) != dimensions {
			return nil, t.Fail(permanent, "sent vectors that are misnumbered, of different sizes, or not lists of numbers", "")
		}
		vectors[i] = &reefv1.Vector{Values: values}
	}
	usage := t.usage(whole.Get("usage"))
	if total := whole.Get("usage.total_tokens").Int(); usage == nil && total > 0 { // Some give only that.
		usage = &reefv1.Usage{InputTokens: uint32(total)}
	}
	return &reefv1.Embeddings{Vectors: vectors, Usage: usage}, nil
}

// numbers is nil for anything but a list of finite numbers.
func numbers(vector gjson.Result) (values []float32) {
	for _, value := range list(vector) {
		if value.Type != gjson.Number || math.Abs(value.Num) > math.MaxFloat32 {
			return nil
		}
		values = append(values, float32(value.Num))
	}
	return values
}
