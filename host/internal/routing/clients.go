package routing

import (
	"errors"
	"slices"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

// DescribeForClient is [Router.Describe] for someone who isn't shown the keys: a saved one goes only to the address that it is for.
func (r *Router) DescribeForClient(setup *reefv1.Setup) (*Route, error) {
	route, err := r.Describe(setup)
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(setup.GetProvider(), ":")
	if usual, err := r.describe(&reefv1.Setup{Provider: name}); err == nil && strings.TrimRight(usual.URL(), "/") == strings.TrimRight(route.URL(), "/") {
		return route, nil
	}
	if route.KeySource != typed && !route.KeyFromProfile() { // A profile is bound to its address.
		route.KeySource, route.Endpoint.ApiKey = "", ""
	}
	for _, option := range route.Preset.Options {
		if option.Secret {
			delete(route.Endpoint.GetOptions(), option.Name)
		}
	}
	return route, nil
}

// CheckConfigured refuses a provider that is written with an address, unless the config has it so.
func (r *Router) CheckConfigured(provider string) error {
	named := append([]string{r.Config.DefaultProvider}, r.Config.Reliability.FallbackProviders...)
	for _, choice := range Named(r.Config) {
		named = append(named, choice.Provider)
	}
	if bare, _ := cutProfile(provider); !strings.Contains(bare, ":") || strings.HasPrefix(bare, HintPrefix) ||
		slices.ContainsFunc(named, func(one string) bool { return SameProvider(r.Catalog, one, provider) }) {
		return nil
	}
	return errors.New("the config has no provider at that address; try a new one with ProbeProvider")
}
