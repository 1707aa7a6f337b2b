package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

func reroutes(tool registry.Tool) bool {
	return slices.Contains(tool.Plugin.Permissions.Host, "ChangeRouting")
}

// withholdKey keeps a key that a model has passed, and that will be refused, out of the journal, the audit log and the traces.
func (a *Agent) withholdKey(call *reefv1.ToolCall) {
	var args map[string]json.RawMessage
	if tool, found := a.Catalog.Tool(call.GetName()); found && reroutes(tool) && json.Unmarshal([]byte(call.GetArguments()), &args) == nil && len(args["api_key"]) > len("null") {
		args["api_key"] = json.RawMessage(`"(left out)"`)
		encoded, _ := json.Marshal(args) // They came from JSON.
		call.Arguments = string(encoded)
	}
}

// serveRouting gives f a router under the file as it is now, which an earlier call of this turn may have changed.
func serveRouting[T any](ctx context.Context, h *Host, f func(*runningCall, *routing.Router) (*T, error)) (*T, error) {
	return serve(ctx, h, func(call *runningCall) (*T, error) {
		if call.Who.Role != policy.Owner {
			return nil, call.Gate.Refuse(call.Caller, call.cleared, "owner", "only the owner, in private, may see or change the models")
		}
		router, err := call.routerNow()
		if err != nil {
			return nil, err
		}
		return f(call, router)
	})
}

func (a *Agent) routerNow() (*routing.Router, error) {
	cfg, err := config.Load(a.Config.Location, a.Catalog, nil, a.Secrets)
	return &routing.Router{Config: cfg, Catalog: a.Catalog, Plugins: a.Plugins, Secrets: a.Secrets}, err
}

// GetRouting says which model answers what.
func (h *Host) GetRouting(ctx context.Context, _ *reefv1.Empty) (*reefv1.Routing, error) {
	return serveRouting(ctx, h, func(_ *runningCall, router *routing.Router) (*reefv1.Routing, error) { return router.Overview(), nil })
}

// ChangeRouting edits the config, once the owner has seen the change and agreed to it.
func (h *Host) ChangeRouting(ctx context.Context, change *reefv1.RoutingChange) (*reefv1.RoutingOutcome, error) {
	return serveRouting(ctx, h, func(call *runningCall, router *routing.Router) (*reefv1.RoutingOutcome, error) {
		if call.step.effect == manifest.Reads {
			return nil, errOnlyReads
		}
		defer call.pause()()
		report, err := call.reroute(func(e *config.Editor) error { return router.Apply(e, change) })
		return &reefv1.RoutingOutcome{Report: call.Secrets.String(report)}, err
	})
}

func (c *runningCall) reroute(apply func(*config.Editor) error) (string, error) {
	changes, err := config.Preview(c.Config.Location, c.Catalog, apply)
	if changes == "" || err != nil {
		return "The config says that already.", err
	}
	if err := c.Gate.Clear(c.ctx, c.Caller, &gate.Call{
		Request: policy.Request{Tool: c.cleared.Tool, Effect: c.cleared.Effect, Running: true, Reconfigures: true},
		Subject: changes, Detail: func() string { return changes },
	}); err != nil {
		return "", err
	}
	if err := config.Edit(c.Config.Location, c.Catalog, func(e *config.Editor) error {
		if err := apply(e); err != nil || e.Changes() == changes {
			return err
		}
		return errors.New("the config was edited while the owner was being asked, so nothing was changed; try again")
	}); err != nil {
		return "", err
	}
	return "Saved. It holds from the next message on.\n" + changes + c.routingProblems(), nil
}

// routingProblems are what is left for the owner to do.
func (a *Agent) routingProblems() string {
	router, err := a.routerNow()
	if err != nil {
		return "\n" + err.Error()
	}
	var problems strings.Builder
	all := router.Overview()
	note := func(name string, route *reefv1.ModelRoute) {
		if route.GetProblem() != "" {
			fmt.Fprintf(&problems, "\n%s can't be used yet: %s", name, route.GetProblem())
		}
	}
	for _, route := range all.GetRoutes() {
		note("The route "+route.GetHint(), route)
	}
	for _, agent := range all.GetAgents() {
		note("The agent "+agent.GetName(), agent.GetRoute())
	}
	for _, key := range []string{"default_provider", "default_model", "default_temperature"} {
		if source := router.Config.SourceOf(key); source != "" && source != config.FromFile {
			fmt.Fprintf(&problems, "\n%s overrides %s.", source, key)
		}
	}
	return problems.String()
}
