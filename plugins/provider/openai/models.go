package openai

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
)

// Models keeps the service's order, but puts chat models first: the host takes the first when none is named.
func (p *provider) Models(ctx context.Context, endpoint *reefv1.Endpoint) ([]*reefv1.Model, error) {
	to, err := resolve(p.presets, endpoint, "")
	if err != nil {
		return nil, err
	}
	response, err := to.Send(ctx, p.client(), to.models, to.header(), nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	entries, _, err := to.readList(response, "models")
	if err != nil {
		return nil, err
	}

	var chat, others []*reefv1.Model
	for _, entry := range entries {
		model := &reefv1.Model{Id: entry.Get("id").Str, ContextWindow: contextWindow(entry)}
		model.Vision = stated(entry, "image", "architecture.input_modalities", "input_modalities", "capabilities.vision", "supports_image_in", "supports_image_input", "model_spec.capabilities.supportsVision")
		model.Tools = stated(entry, "tools", "supported_parameters", "capabilities.function_calling", "supports_tools", "model_spec.capabilities.supportsFunctionCalling")
		switch {
		case model.Id == "":
		case chats(entry):
			chat = append(chat, model)
		default:
			others = append(others, model)
		}
	}
	return append(chat, others...), nil
}

func chats(entry gjson.Result) bool {
	label := strings.ToLower(entry.Get("id").Str + " " + entry.Get("type").Str)
	return entry.Get("capabilities.completion_chat").Type != gjson.False &&
		!slices.ContainsFunc([]string{"embed", "rerank", "whisper", "tts", "moderation", "image"}, func(word string) bool {
			return strings.Contains(label, word)
		})
}

// stated reads a capability from the first path that holds a flag, or a list that may have the word. It is nil if none does.
func stated(entry gjson.Result, word string, paths ...string) *bool {
	for _, path := range paths {
		switch value := entry.Get(path); {
		case value.IsBool():
			return new(value.Bool())
		case len(list(value)) > 0:
			return new(slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return item.Str == word }))
		}
	}
	return nil
}

func contextWindow(entry gjson.Result) (tokens uint32) {
	for _, path := range []string{"context_length", "context_window", "max_context_length", "max_model_len", "max_input_tokens", "meta.n_ctx", "context_size", "model_spec.availableContextTokens"} {
		tokens = cmp.Or(tokens, uint32(max(entry.Get(path).Int(), 0)))
	}
	return tokens
}
