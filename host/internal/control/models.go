package control

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// offers holds the last answer of each service, as a ModelCatalog without prices.
	offers journal.Facts[[]byte] = "models"
	// offersFreshFor is how long a refresh leaves an answer alone.
	offersFreshFor = 12 * time.Hour
)

// GetRouting says which model answers what.
func (s *Service) GetRouting(context.Context, *reefv1.Empty) (*reefv1.Routing, error) {
	return withCore(s, func(c *core) (*reefv1.Routing, error) { return c.router.Overview(), nil })
}

// ListModels gives what a provider offered when it was last asked, with today's prices.
func (s *Service) ListModels(ctx context.Context, query *reefv1.ModelQuery) (*reefv1.ModelCatalog, error) {
	return withCore(s, func(c *core) (*reefv1.ModelCatalog, error) {
		route, catalog, err := s.offered(ctx, c, choiceFor(c.config, query.GetProvider()), time.Time{})
		for _, offer := range catalog.GetModels() {
			if err == nil {
				offer.Price, err = c.router.PriceOf(ctx, route, offer.GetModel().GetId())
			}
		}
		return catalog, err
	})
}

// RefreshModels asks providers what they offer. One that fails keeps its last answer.
func (s *Service) RefreshModels(ctx context.Context, query *reefv1.ModelQuery) (*reefv1.ModelCatalogList, error) {
	return withCore(s, func(c *core) (*reefv1.ModelCatalogList, error) {
		providers, since := []string{query.GetProvider()}, time.Now().Add(-offersFreshFor)
		if query.GetAll() {
			providers = s.providersInReach(c)
		}
		if query.GetForce() {
			since = time.Now()
		}
		list := &reefv1.ModelCatalogList{Catalogs: make([]*reefv1.ModelCatalog, len(providers))}
		var group errgroup.Group
		for i, provider := range providers {
			group.Go(func() error {
				_, catalog, err := s.offered(ctx, c, choiceFor(c.config, provider), since)
				if err != nil {
					catalog = &reefv1.ModelCatalog{Provider: s.Mask(cmp.Or(provider, c.router.Overview().GetDefault().GetProvider())), Error: s.Mask(err.Error())}
				}
				list.Catalogs[i] = catalog
				return nil
			})
		}
		return list, group.Wait()
	})
}

// offered asks a service unless it has answered since.
func (s *Service) offered(ctx context.Context, c *core, choice routing.Choice, since time.Time) (*routing.Route, *reefv1.ModelCatalog, error) {
	if err := c.router.CheckConfigured(choice.Provider); err != nil && !s.plugins.AtTerminal(ctx) {
		return nil, nil, err
	}
	route, err := c.router.Reach(ctx, choice)
	if err != nil {
		return nil, nil, err
	}
	name := fmt.Sprintf("%s %x", route.Preset.ID, sha256.Sum256([]byte(route.URL()))) // An address may hold a secret.
	catalog := &reefv1.ModelCatalog{}
	if err := s.journal.View(func(tx *journal.Tx) error {
		stored, _, err := offers.Get(tx, name)
		return errors.Join(err, proto.Unmarshal(stored, catalog))
	}); err != nil {
		return nil, nil, err
	}
	if catalog.Cached = catalog.GetFetchedAt() > max(since.Unix(), 0); catalog.GetCached() {
		return route, catalog, nil
	}

	models, err := c.router.Models(ctx, route)
	if err != nil {
		return nil, nil, err
	}
	catalog = &reefv1.ModelCatalog{Provider: route.Preset.ID, FetchedAt: time.Now().Unix()}
	if address := route.Endpoint.GetUrl(); address != "" {
		catalog.Provider = s.Mask(route.Preset.ID + ":" + address)
	}
	slices.SortFunc(models, func(a, b *reefv1.Model) int { return strings.Compare(a.GetId(), b.GetId()) })
	for _, model := range models {
		catalog.Models = append(catalog.Models, &reefv1.OfferedModel{Model: model})
	}
	stored, err := proto.Marshal(catalog)
	if err != nil {
		return nil, nil, err
	}
	return route, catalog, s.journal.Update(func(tx *journal.Tx) error { return offers.Put(tx, name, stored, journal.Forever) })
}

// choiceFor reaches a provider with the key that a route or a sub-agent has for it, if any does.
func choiceFor(cfg *config.Config, provider string) routing.Choice {
	choices := routing.Named(cfg)
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if choice := choices[name]; provider != "" && choice.Provider == provider && choice.APIKey != "" {
			return choice
		}
	}
	return routing.Choice{Provider: provider}
}

// providersInReach are the configured one, as "", those that the config names elsewhere, and those that have a key in the environment.
func (s *Service) providersInReach(c *core) []string {
	providers := append([]string{""}, c.config.Reliability.FallbackProviders...)
	for _, choice := range routing.Named(c.config) {
		providers = append(providers, choice.Provider)
	}
	for _, preset := range s.catalog().Presets() {
		if name, _ := config.FirstVariable(preset.KeyEnv); name != "" {
			providers = append(providers, preset.ID)
		}
	}
	configured := c.router.Overview().GetDefault().GetProvider()
	slices.Sort(providers)
	return slices.DeleteFunc(slices.Compact(providers), func(provider string) bool {
		return strings.HasPrefix(provider, routing.HintPrefix) || routing.SameProvider(s.catalog(), provider, configured)
	})
}

// checkRoutes asks the service of each route and sub-agent whether it has the model.
func checkRoutes(ctx context.Context, d *diagnosis, router *routing.Router) {
	choices := routing.Named(router.Config)
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		var models []*reefv1.Model
		route, err := router.Route(ctx, choices[name])
		if err == nil {
			models, err = router.Models(ctx, route)
		}
		switch failure, _ := errors.AsType[*reefv1.Failure](err); {
		case failure.GetKind() == reefv1.FailureKind_FAILURE_KIND_NOT_FOUND:
			d.add("routes", warning, "%s couldn't be checked, since its service lists no models", name)
		case err != nil:
			d.add("routes", failing, "%s: %v", name, err)
		case !slices.ContainsFunc(models, func(m *reefv1.Model) bool { return m.Is(route.Model) }):
			d.add("routes", warning, "%s answers, but doesn't list the model %s; check %s.model", route.Preset.ID, route.Model, name)
		default:
			d.add("routes", fine, "%s reaches %s", name, route)
		}
		if err == nil && route.Price == nil {
			d.add("cost", warning, "the price of %s isn't known, so the limits can't count it; set input and output under [cost.prices.%q]", route, route.String())
		}
	}
}
