package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

const hintPrefix = "hint:"

// ModelRoute is one of [[model_routes]].
type ModelRoute struct {
	Hint     string `json:"hint" jsonschema:"The name for it, used as the model hint:NAME."`
	Provider string `json:"provider" jsonschema:"A provider's id, or custom:URL."`
	Model    string `json:"model" jsonschema:"That provider's model."`
	APIKey   string `json:"api_key,omitempty" secret:"true" jsonschema:"When unset, the provider's usual key."`
}

// QueryClassification is the [query_classification] table.
type QueryClassification struct {
	Enabled bool   `json:"enabled" jsonschema:"Choose a route for each message by the rules."`
	Rules   []Rule `json:"rules"`
}

// Rule is one of [[query_classification.rules]].
type Rule struct {
	Hint      string   `json:"hint" jsonschema:"The route of a message that matches."`
	Keywords  []string `json:"keywords,omitempty" jsonschema:"Text to look for, in any case."`
	Patterns  []string `json:"patterns,omitempty" jsonschema:"Text to look for, exactly."`
	MinLength int      `json:"min_length,omitempty" min:"0" max:"100000000" jsonschema:"In characters."`
	MaxLength int      `json:"max_length,omitempty" min:"0" max:"100000000" jsonschema:"In characters. 0 for no limit."`
	Priority  int      `json:"priority,omitempty" min:"-2147483648" max:"2147483647" jsonschema:"The highest is tried first."`
}

// HasRoute reports whether one of [[model_routes]] has the hint.
func (c *Config) HasRoute(hint string) bool {
	return slices.ContainsFunc(c.ModelRoutes, func(route ModelRoute) bool { return route.Hint == hint })
}

// checkRoutes settles and checks the routes, the rules and the sub-agents.
func (c *Config) checkRoutes(catalog *registry.Catalog, secrets *redact.Secrets) {
	at := key{"model_routes"}
	for i := range c.ModelRoutes {
		route := &c.ModelRoutes[i]
		name := fmt.Sprintf("route %d of [[model_routes]]", i+1)
		for field, text := range map[string]*string{"hint": &route.Hint, "provider": &route.Provider, "model": &route.Model} {
			if *text = strings.TrimSpace(*text); *text == "" && c.writesEntry(at, i, field) { // The schema reports a missing one.
				c.report(at, Fatal, fmt.Sprintf("%s has an empty %s; fill it in, or remove the route", name, field))
			}
		}
		if slices.ContainsFunc(c.ModelRoutes[:i], func(other ModelRoute) bool { return other.Hint == route.Hint }) {
			c.bar(at, "[[model_routes]] has the hint %q twice, and only the first is used; rename or remove the other", route.Hint)
		}
		if strings.HasPrefix(route.Model, hintPrefix) {
			c.bar(at, "the route %q has a hint for its model; name the model itself", route.Hint)
		}
		c.checkProvider(at, fmt.Sprintf("the route %q", route.Hint), route.Provider, catalog, secrets)
	}
	c.checkHint(key{"default_model"}, c.DefaultModel)
	c.checkRules()
	for name := range c.Agents {
		c.checkAgent(name, catalog, secrets)
	}
}

func (c *Config) writesEntry(list key, i int, field string) bool {
	entries := entriesAt(list, c.values)
	_, written := key{field}.in(asTable(entries[i]))
	return written
}

func (c *Config) checkRules() {
	at := key{"query_classification", "rules"}
	for _, rule := range c.QueryClassification.Rules {
		switch {
		case !c.HasRoute(rule.Hint):
			c.report(at, Warning, fmt.Sprintf("the rule for %q has no effect: no route in [[model_routes]] has that hint", rule.Hint))
		case rule.MaxLength > 0 && rule.MinLength > rule.MaxLength:
			c.bar(at, "the rule for %q matches nothing: its min_length is over its max_length", rule.Hint)
		case len(rule.Keywords)+len(rule.Patterns)+rule.MinLength+rule.MaxLength == 0:
			c.bar(at, "the rule for %q matches nothing; give it keywords, patterns or a length", rule.Hint)
		}
	}
}

func (c *Config) checkHint(at key, model string) {
	if hint, hinted := strings.CutPrefix(model, hintPrefix); hinted && !c.HasRoute(hint) {
		c.bar(at, "%s is %s, which needs a route with that hint in [[model_routes]]; see `host models status`", at, model)
	}
}

func (c *Config) checkProvider(at key, user, provider string, catalog *registry.Catalog, secrets *redact.Secrets) {
	id, address, _ := strings.Cut(provider, ":")
	AddURLSecrets(secrets, address)
	ids := slices.Sorted(maps.Keys(c.ModelProviders))
	if _, known := catalog.Preset(id); known || provider == "" || slices.ContainsFunc(ids, func(own string) bool { return strings.EqualFold(own, id) }) {
		return
	}
	for _, preset := range catalog.Presets() {
		ids = append(ids, preset.ID)
	}
	if strings.HasPrefix(address, "//") {
		c.bar(at, "%s has an address for its provider; write it as custom:URL", user)
	} else {
		c.bar(at, "%s has the unknown provider %q; the nearest is %q, and `host providers` lists them all", user, id, schema.Nearest(id, ids))
	}
}

// bar reports what spoils one route or sub-agent. The rest of the file loads, but no edit may bring it about.
func (c *Config) bar(at key, format string, args ...any) {
	c.report(at, Warning, fmt.Sprintf(format, args...))
	c.Problems[len(c.Problems)-1].barred = true
}
