package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
)

type provider struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	BaseURL     string  `json:"base_url"`
	APIKey      string  `json:"api_key" doc:"A mask, or empty if it has none"`
	Models      []model `json:"models" doc:"Its default model, and the active one"`
	ExtraModels []model `json:"extra_models" doc:"Always empty"`
	IsLocal     bool    `json:"is_local" doc:"Always false: to CoPaw it means a model that CoPaw itself runs"`
	IsCustom    bool    `json:"is_custom"`
	RequireKey  bool    `json:"require_api_key"`
	Discovers   bool    `json:"support_model_discovery"`
	Checks      bool    `json:"support_connection_check"`
}

type model struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// providers is what is known of the model services without asking any.
type providers struct {
	all    []provider
	config gjson.Result
	// active and model are the provider and the model in use, if any.
	active, model string
	// pinned says that default_provider is ID:URL, which takes nothing from a table.
	pinned bool
}

func (s *server) providerRoutes(t table) {
	for _, names := range [][3]string{{"/models", "/{id}/config", "/active"}, {"/providers", "/{id}", "/active_llm"}} {
		root, one, active := names[0], names[0]+names[1], names[0]+names[2]
		route(t, "GET "+root, "List the model providers", s.listProviders)
		route(t, "PUT "+one, "Set a provider's key and address", s.configureProvider)
		route(t, "GET "+active, "Name the model in use", s.activeModel)
		route(t, "PUT "+active, "Choose the model", s.activateModel)
	}
	route(t, "POST /models/custom-providers", "Add a compatible service", s.addProvider, created)
	route(t, "DELETE /models/custom-providers/{id}", "Remove a service that was added", s.removeProvider)
	route(t, "POST /models/{id}/test", "Try a provider as it is configured", s.probeProvider)
	route(t, "POST /models/{id}/discover", "Ask a provider for its models", s.probeProvider)
}

func (s *server) providers(ctx context.Context) (*providers, error) {
	presets, listErr := s.control.ListProviders(ctx, empty())
	keys, keysErr := s.control.ListKeyProfiles(ctx, empty())
	state, stateErr := s.control.GetStatus(ctx, empty())
	config, err := s.config(ctx)
	if err := cmp.Or(err, listErr, keysErr, stateErr); err != nil {
		return nil, err
	}
	p := &providers{config: config, pinned: strings.Contains(config.Get("default_provider").String(), "://")}
	p.active, _, _ = strings.Cut(state.GetProvider(), ":")
	p.model = state.GetModel()
	tables := config.Get("model_providers").Map()
	if named := config.Get("default_provider").String(); tables[named].Exists() { // The status names the preset that it builds on.
		p.active = named
	}
	for _, preset := range presets.GetProviders() {
		p.all = append(p.all, providerOf(preset, tables[preset.GetId()]))
		delete(tables, preset.GetId())
	}
	for _, id := range slices.Sorted(maps.Keys(tables)) {
		added := providerOf(&reefv1.ProviderInfo{Id: id, Title: id, KeyOptional: true}, tables[id])
		added.IsCustom = true
		p.all = append(p.all, added)
	}
	for i := range p.all {
		one := &p.all[i]
		if slices.ContainsFunc(keys.GetProfiles(), func(key *reefv1.KeyProfile) bool { return key.GetActive() && key.GetProvider() == one.ID }) {
			one.APIKey = mask
		}
		if one.ID == p.active {
			one.inUse(state)
		}
	}
	return p, nil
}

func providerOf(preset *reefv1.ProviderInfo, table gjson.Result) provider {
	p := provider{
		ID: preset.GetId(), Name: preset.GetTitle(), BaseURL: cmp.Or(table.Get("base_url").String(), preset.GetUrl()),
		Models: []model{}, ExtraModels: []model{}, RequireKey: !preset.GetKeyOptional(), Discovers: true, Checks: true,
	}
	if preset.GetKeyFound() || table.Get("api_key").String() != "" {
		p.APIKey = mask
	}
	p.offer(preset.GetDefaultModel())
	return p
}

func (p *provider) offer(name string) {
	if m := (model{name, name}); name != "" && !slices.Contains(p.Models, m) {
		p.Models = append(p.Models, m)
	}
}

func (p *provider) inUse(state *reefv1.Status) {
	if p.BaseURL = cmp.Or(state.GetUrl(), p.BaseURL); state.GetKeySource() != "" {
		p.APIKey = mask
	}
	p.offer(state.GetModel())
}

func (s *server) provider(ctx context.Context, id string) (*providers, provider, error) {
	known, err := s.providers(ctx)
	if err != nil {
		return nil, provider{}, err
	}
	one, err := find(known.all, func(p provider) bool { return p.ID == id }, "provider", id)
	return known, one, err
}

func (s *server) listProviders(ctx context.Context, _ *nothing) ([]provider, error) {
	known, err := s.providers(ctx)
	if err != nil {
		return nil, err
	}
	return known.all, nil
}

type activeModel struct {
	Active *modelSlot `json:"active_llm"`
}

type modelSlot struct {
	_          struct{} `nullable:"true"`
	ProviderID string   `json:"provider_id"`
	Model      string   `json:"model"`
}

func (s *server) activeModel(ctx context.Context, _ *nothing) (activeModel, error) {
	known, err := s.providers(ctx)
	if err != nil || known.active == "" {
		return activeModel{}, err
	}
	return activeModel{&modelSlot{ProviderID: known.active, Model: known.model}}, nil
}

type probe struct {
	Success bool    `json:"success"`
	Message string  `json:"message"`
	Models  []model `json:"models"`
}

type probeRequest struct {
	ID   string `path:"id"`
	Body *providerSettings
}

func (s *server) probeProvider(ctx context.Context, in *probeRequest) (probe, error) {
	known, one, err := s.provider(ctx, in.ID)
	if err != nil {
		return probe{}, err
	}
	if asked := in.Body; asked != nil && (asked.changesKey() && *asked.APIKey != "" || asked.movesFrom(one)) {
		return probe{}, invalid("Reef tries a provider only as it is saved, and calls no address from a request; PUT its config first")
	}
	query := &reefv1.ModelQuery{Provider: in.ID, Force: true}
	if in.ID == known.active {
		query.Provider = ""
	}
	list, err := s.control.RefreshModels(ctx, query)
	if err != nil {
		return probe{}, err
	}
	catalog := list.GetCatalogs()[0]
	return probe{
		Success: catalog.GetError() == "", Message: cmp.Or(catalog.GetError(), "The provider answers"),
		Models: mapped(catalog.GetModels(), func(m *reefv1.OfferedModel) model { return model{m.GetModel().GetId(), m.GetModel().GetId()} }),
	}, nil
}
