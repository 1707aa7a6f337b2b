package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) models() *cobra.Command {
	query := &reefv1.ModelQuery{}
	listed := a.listing("list", "List a provider's models, as they were last fetched", func(ctx context.Context, service *control.Service, _ []string) error {
		catalog, err := service.ListModels(ctx, query)
		if err != nil {
			return err
		}
		if catalog.GetCached() && !a.json {
			a.tell("As of %s; `host models refresh` asks again.", fetchedAt(catalog))
		}
		return list(a, catalog.GetModels(), "MODEL CONTEXT VISION TOOLS $/M-IN $/M-OUT", modelRow)
	})
	refresh := a.listing("refresh", "Fetch a provider's models", func(ctx context.Context, service *control.Service, _ []string) error {
		return a.printRefreshed(service.RefreshModels(ctx, query))
	})
	for _, cmd := range []*cobra.Command{listed, refresh} {
		cmd.Flags().StringVar(&query.Provider, "provider", "", "another provider than the configured one")
	}
	refresh.Flags().BoolVar(&query.All, "all", false, "every provider that the config names or the environment has a key for")
	refresh.Flags().BoolVar(&query.Force, "force", false, "also if they were fetched in the last 12 hours")
	refresh.MarkFlagsMutuallyExclusive("provider", "all")

	status := a.listing("status", "Show the default model, routes, rules, sub-agents and fallbacks", func(ctx context.Context, service *control.Service, _ []string) error {
		routing, err := service.GetRouting(ctx, nil)
		if err != nil {
			return err
		}
		return a.show(routing, func() error { return table(routingRows(routing)) })
	})
	return group("models", "List and choose models", listed, refresh, a.command("set MODEL", "Make a model, or hint:NAME, the default", a.setModel), status)
}

func (a *app) probeModels() *cobra.Command {
	var provider string
	var useCache bool
	cmd := a.listing("models", "Check that each provider in use lists its models", func(ctx context.Context, service *control.Service, _ []string) error {
		return a.printRefreshed(service.RefreshModels(ctx, &reefv1.ModelQuery{Provider: provider, All: provider == "", Force: !useCache}))
	})
	cmd.Flags().StringVar(&provider, "provider", "", "only this one")
	cmd.Flags().BoolVar(&useCache, "use-cache", false, "accept a list from the last 12 hours")
	return cmd
}

func (a *app) setModel(ctx context.Context, service *control.Service, args []string) error {
	model := strings.TrimSpace(args[0])
	if model == "" {
		return errors.New("name a model; `host models list` shows them")
	}
	if _, err := service.SetConfig(ctx, &reefv1.SetConfigRequest{Key: "default_model", Value: model}); err != nil {
		return err
	}
	routing, err := service.GetRouting(ctx, nil)
	if inForce := routing.GetDefault(); err == nil && inForce.GetProvider() != "" && inForce.GetModel() != model && "hint:"+inForce.GetHint() != model {
		a.tell("Saved, but the environment chooses %s; `host status` names the variable.", inForce.GetModel())
	} else if err == nil {
		a.tell("The default model is %s.", model)
	}
	return err
}

func fetchedAt(catalog *reefv1.ModelCatalog) string {
	return time.Unix(catalog.GetFetchedAt(), 0).Format("2006-01-02 15:04")
}

func modelRow(offer *reefv1.OfferedModel) []string {
	model := offer.GetModel()
	row := []string{model.GetId(), "-", ifKnown(model.Vision), ifKnown(model.Tools), "-", "-"}
	if window := model.GetContextWindow(); window > 0 {
		row[1] = fmt.Sprint(window)
	}
	if price := offer.GetPrice(); price != nil {
		row[4], row[5] = fmt.Sprintf("%.6g", price.GetInput()), fmt.Sprintf("%.6g", price.GetOutput())
	}
	return row
}

func ifKnown(can *bool) string {
	if can == nil {
		return "-"
	}
	return map[bool]string{true: "yes", false: "no"}[*can]
}

func (a *app) printRefreshed(refreshed *reefv1.ModelCatalogList, err error) error {
	if err == nil {
		err = list(a, refreshed.GetCatalogs(), "", func(c *reefv1.ModelCatalog) []string {
			outcome := fmt.Sprintf("%d models", len(c.GetModels()))
			if c.GetCached() {
				outcome += ", as of " + fetchedAt(c) + " (`host models refresh --force` asks again)"
			}
			return []string{c.GetProvider(), cmp.Or(c.GetError(), outcome)}
		})
	}
	if err == nil && slices.ContainsFunc(refreshed.GetCatalogs(), func(c *reefv1.ModelCatalog) bool { return c.GetError() != "" }) {
		return errReported
	}
	return err
}

func routingRows(routing *reefv1.Routing) [][]string {
	rows := [][]string{{"default", routeInWords(routing.GetDefault())}}
	for _, route := range routing.GetRoutes() {
		rows = append(rows, []string{"route " + route.GetHint(), routeInWords(route)})
	}
	for _, rule := range routing.GetRules() {
		words := ruleInWords(rule)
		if !routing.GetClassifying() {
			words += "; off until query_classification.enabled is true"
		} else if !slices.ContainsFunc(routing.GetRoutes(), func(r *reefv1.ModelRoute) bool { return r.GetHint() == rule.GetHint() }) {
			words += "; no route has this hint"
		}
		rows = append(rows, []string{"rule " + rule.GetHint(), words})
	}
	for _, agent := range routing.GetAgents() {
		tools := "no tools"
		if agent.GetAgentic() {
			tools = "tools: " + strings.Join(agent.GetAllowedTools(), ", ")
		}
		rows = append(rows, []string{"agent " + agent.GetName(), routeInWords(agent.GetRoute()) + "; " + tools})
	}
	for _, fallback := range slices.Concat(routing.GetFallbackProviders(), routing.GetModelFallbacks()) {
		rows = append(rows, []string{"fallback", fallback})
	}
	return rows
}

func routeInWords(route *reefv1.ModelRoute) string {
	words := cmp.Or(route.GetModel(), "the service's model") + " at " + cmp.Or(route.GetProvider(), "a provider to be detected")
	if source := route.GetKeySource(); source != "" {
		words += ", key from " + source
	}
	if problem := route.GetProblem(); problem != "" {
		words += " (" + problem + ")"
	}
	return words
}

func ruleInWords(rule *reefv1.RoutingRule) string {
	words := fmt.Sprint("priority ", rule.GetPriority())
	if len(rule.GetKeywords()) > 0 {
		words += fmt.Sprintf(", keywords %q", rule.GetKeywords())
	}
	if len(rule.GetPatterns()) > 0 {
		words += fmt.Sprintf(", patterns %q", rule.GetPatterns())
	}
	if rule.GetMinLength() > 0 {
		words += fmt.Sprintf(", at least %d characters", rule.GetMinLength())
	}
	if rule.GetMaxLength() > 0 {
		words += fmt.Sprintf(", at most %d characters", rule.GetMaxLength())
	}
	return words
}
