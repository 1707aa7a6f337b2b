package main

import (
	"context"
	"net/http"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

type providerSettings struct {
	Lenient
	APIKey  *string        `json:"api_key,omitempty" doc:"A mask keeps the key, and an empty text removes it"`
	BaseURL *string        `json:"base_url,omitempty"`
	Extra   map[string]any `json:"generate_kwargs,omitempty" doc:"Must be empty"`
}

func (p *providerSettings) changesKey() bool {
	return p.APIKey != nil && !strings.HasSuffix(*p.APIKey, mask)
}

func (p *providerSettings) movesFrom(old provider) bool {
	return p.BaseURL != nil && *p.BaseURL != old.BaseURL
}

func (s *server) configureProvider(ctx context.Context, in *update[providerSettings]) (provider, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	known, one, err := s.provider(ctx, in.ID)
	if err != nil {
		return one, err
	} else if len(in.Body.Extra) > 0 {
		return one, cannot("Reef passes no generate_kwargs to a provider; leave them empty")
	}
	var changes []*reefv1.ConfigChange
	if in.Body.movesFrom(one) {
		if in.ID == known.active && known.pinned {
			return one, fail(http.StatusConflict, "this provider's address is a part of default_provider; change that, or add a custom provider")
		}
		changes = append(changes, known.setting(in.ID, "api_url", "base_url", *in.Body.BaseURL))
	}
	if in.Body.changesKey() {
		changes = append(changes, known.setting(in.ID, "api_key", "api_key", *in.Body.APIKey))
	}
	if err := s.change(ctx, changes...); err != nil {
		return one, err
	}
	_, one, err = s.provider(ctx, in.ID)
	return one, err
}

// setting writes to the provider's table, where it outlasts a change of provider, unless a top-level key would outrank that.
func (p *providers) setting(id, topKey, tableKey, value string) *reefv1.ConfigChange {
	key := []string{"model_providers", id, tableKey}
	if id == p.active && (p.pinned || p.config.Get(topKey).String() != "") {
		key = []string{topKey}
	}
	if value = strings.TrimSpace(value); value == "" {
		return unset(key...)
	}
	return set(value, key...)
}

type modelChoice struct {
	Lenient
	ProviderID string `json:"provider_id"`
	Model      string `json:"model" minLength:"1"`
}

func (s *server) activateModel(ctx context.Context, in *with[modelChoice]) (activeModel, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	known, one, err := s.provider(ctx, in.Body.ProviderID)
	if err != nil {
		return activeModel{}, err
	}
	changes := []*reefv1.ConfigChange{set(in.Body.Model, "default_model")}
	if one.ID != known.active {
		changes = append(changes, set(one.ID, "default_provider"))
	}
	if err := s.change(ctx, changes...); err != nil {
		return activeModel{}, err
	}
	return s.activeModel(ctx, nil)
}

type customProvider struct {
	Lenient
	ID        string `json:"id" pattern:"^[a-z][a-z0-9_-]{0,63}$"`
	BaseURL   string `json:"default_base_url" minLength:"1"`
	ChatModel string `json:"chat_model,omitempty" enum:"OpenAIChatModel,AnthropicChatModel"`
}

func (s *server) addProvider(ctx context.Context, in *with[customProvider]) (provider, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	id := in.Body.ID
	if known, one, err := s.provider(ctx, id); known == nil {
		return one, err
	} else if err == nil {
		return one, fail(http.StatusConflict, "there is a provider %s already", id)
	}
	preset := "custom"
	if in.Body.ChatModel == "AnthropicChatModel" {
		preset = "anthropic-custom"
	}
	if err := s.change(ctx, set(preset, "model_providers", id, "name"), set(in.Body.BaseURL, "model_providers", id, "base_url")); err != nil {
		return provider{}, err
	}
	_, one, err := s.provider(ctx, id)
	return one, err
}

func (s *server) removeProvider(ctx context.Context, in *byID) ([]provider, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	switch known, one, err := s.provider(ctx, in.ID); {
	case err != nil:
		return nil, err
	case !one.IsCustom:
		return nil, invalid("%s comes with Reef, and can't be removed", one.ID)
	case one.ID == known.active:
		return nil, fail(http.StatusConflict, "%s is in use; make another provider active first", one.ID)
	}
	if err := s.change(ctx, unset("model_providers", in.ID)); err != nil {
		return nil, err
	}
	return s.listProviders(ctx, nil)
}
