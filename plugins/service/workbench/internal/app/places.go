package app

import (
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/environments"
	"github.com/reef/reef/plugins/service/workbench/internal/projects"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
	"github.com/reef/reef/plugins/service/workbench/internal/vault"
)

// addPlaces adds all that is behind the feature gate. While that is off, only the routes are there, and answer as missing ones.
func (a *App) addPlaces(o Options, host bench.Place) error {
	b, flags := a.Bench, o.Settings.Containers
	a.Routes = append(a.Routes, bench.Route{Pattern: "GET /api/features", Handle: func(c *bench.Call) error {
		return c.Reply(map[string]bool{"deploy_targets": flags.DeployTargets})
	}})
	if !flags.DeployTargets {
		if ignored, err := targets.New(b, nil, flags).All(b.Life); err != nil {
			return err
		} else if len(ignored) > 0 {
			b.Log.Warn("--containers and stored deploy targets are ignored, and all sessions run on the server itself, until REEF_WORKBENCH_DEPLOY_TARGETS_ENABLED is true")
		}
		for _, route := range slices.Concat(new(targets.Targets).Routes(), new(projects.Projects).Routes()) {
			a.Routes = append(a.Routes, bench.Route{Pattern: route.Pattern, Handle: func(*bench.Call) error { return bench.ErrNotFound }})
		}
		return nil
	}
	secrets, err := vault.New(b.DB, b.Log, flags.EncryptionKey)
	if err != nil {
		return err
	}
	all := targets.New(b, secrets, flags)
	homes := environments.New(b, all, host)
	managed := projects.New(b, all, homes, secrets, o.Home, a.SignIn.Installer)
	if err := managed.Reconcile(); err != nil {
		return err
	}
	homes.Watch()
	managed.Watch()
	b.Places, b.Projects = managed, managed
	a.closers = append(a.closers, homes)
	a.add(all, managed)
	return nil
}
