package anthropic

import (
	"context"
	"math"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/provider/internal/claude"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

const maxPages = 100

func (p *provider) Models(ctx context.Context, endpoint *reefv1.Endpoint) ([]*reefv1.Model, error) {
	to, err := p.resolve(endpoint)
	if err != nil {
		return nil, err
	}
	var models []*reefv1.Model
	after := ""
	for range maxPages {
		page, err := to.page(ctx, after)
		if err != nil {
			return nil, err
		}
		last := page.Get("last_id").Str
		if after != "" && last == after { // This server ignores the cursor.
			return models, nil
		}
		for _, entry := range page.Get("data").Array() {
			if model := newModel(entry); model.GetId() != "" {
				models = append(models, model)
			}
		}
		if after = last; after == "" || !page.Get("has_more").Bool() {
			return models, nil
		}
	}
	return nil, to.TooLarge()
}

func (t *target) page(ctx context.Context, after string) (gjson.Result, error) {
	address, query := *t.models, t.models.Query()
	if query.Set("limit", "1000"); after != "" {
		query.Set("after_id", after)
	}
	address.RawQuery = query.Encode()
	response, err := t.send(ctx, &address, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	body, err := t.ReadAll(response.Body, claude.MaxReply)
	if err != nil {
		return gjson.Result{}, err
	}
	page, ok := modelapi.ParseJSON(body)
	if !ok || !page.Get("data").IsArray() {
		return page, t.Fail(reefv1.FailureKind_FAILURE_KIND_NOT_FOUND, "answered with something other than a list of models", modelapi.Describe(body))
	}
	return page, nil
}

func newModel(entry gjson.Result) *reefv1.Model {
	model := &reefv1.Model{Id: entry.Get("id").Str, ContextWindow: uint32(min(max(entry.Get("max_input_tokens").Int(), 0), math.MaxUint32))}
	if sees := entry.Get("capabilities.image_input.supported"); sees.IsBool() {
		model.Vision = new(sees.Bool())
	}
	return model
}
