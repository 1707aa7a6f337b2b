package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// The severities of a finding.
const (
	fine    = "ok"
	warning = "warning"
	failing = "error"
)

type diagnosis struct {
	reefv1.Diagnosis
	mask func(string) string
}

func (d *diagnosis) add(subject, severity, format string, args ...any) {
	finding := &reefv1.Finding{Subject: subject, Severity: severity, Message: d.mask(fmt.Sprintf(format, args...))}
	if !slices.ContainsFunc(d.Findings, func(f *reefv1.Finding) bool { return f.GetMessage() == finding.GetMessage() }) {
		d.Findings = append(d.Findings, finding)
	}
}

// check adds an error finding for err, or else says what is fine.
func (d *diagnosis) check(subject string, err error, format string, args ...any) {
	if err != nil {
		d.add(subject, failing, "%v", err)
	} else {
		d.add(subject, fine, format, args...)
	}
}

// Diagnose tries each part of the installation. It spends nothing: no model is asked to answer.
func (s *Service) Diagnose(ctx context.Context, _ *reefv1.Empty) (*reefv1.Diagnosis, error) {
	d := &diagnosis{mask: s.Mask}
	c := s.checkConfig(d)
	s.checkPlugins(ctx, d, c)
	if c != nil {
		checkSecrets(d, c.config)
		checkProvider(ctx, d, c.router)
		checkRoutes(ctx, d, c.router)
		checkMemory(ctx, d, c.agent)
		checkWorkspace(d, c)
		checkSafeguards(ctx, d, c)
		s.checkChannels(ctx, d, c, "")
		s.checkObservability(d, c)
	}
	s.checkData(ctx, d)
	return &d.Diagnosis, nil
}

// checkPlugins starts those whose tools are switched on, and none if c is nil.
func (s *Service) checkPlugins(ctx context.Context, d *diagnosis, c *core) {
	usable := 0
	for _, p := range s.catalog().All() {
		err := p.Err
		if err == nil && c != nil && len(p.Tools) > 0 && !p.Drives() && c.config.SwitchFor(p) == "" {
			err = s.plugins.Start(ctx, p)
		}
		switch {
		case err == nil:
			usable++
		case errors.Is(err, registry.ErrUnapproved):
			d.add("plugins", warning, "%s isn't used: %v", p.Name, err)
		case errors.Is(err, registry.ErrDisabled):
		case p.Source == registry.FromFolder:
			d.add("plugins", warning, "%s can't be used: %v; repair or remove %s", p.Name, err, p.Dir)
		default:
			d.add("plugins", warning, "%s can't be used: %v; see `host plugins logs %[1]s`, or disable it", p.Name, err)
		}
	}
	if usable == 0 {
		d.add("plugins", failing, "none was found; keep the plugins folder beside the host's program")
	} else {
		d.add("plugins", fine, "%d are usable", usable)
	}
}

func checkSecrets(d *diagnosis, cfg *config.Config) {
	if info, err := os.Stat(cfg.File()); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		d.add("secrets", warning, "other users may read %s; run `chmod 600` on it", cfg.File())
	}
	for _, secret := range cfg.StoredSecrets() {
		if secret.Storage == config.Plain && cfg.Secrets.Encrypt {
			d.add("secrets", warning, "%s is stored as plain text; run `host secrets encrypt`", secret.Key)
		}
	}
}

func checkProvider(ctx context.Context, d *diagnosis, router *routing.Router) {
	route, err := router.Resolve(ctx)
	if err != nil {
		d.add("provider", failing, "%v", err)
		return
	}
	models, err := router.Models(ctx, route)
	failure, _ := errors.AsType[*reefv1.Failure](err)
	switch {
	case failure.GetKind() == reefv1.FailureKind_FAILURE_KIND_NOT_FOUND:
		d.add("provider", warning, "%s lists no models, so it couldn't be checked; if `host agent -m hi` fails too, correct its address", route.URL())
	case err != nil:
		d.add("provider", failing, "%v", err)
	case !slices.ContainsFunc(models, func(m *reefv1.Model) bool { return m.Is(route.Model) }):
		d.add("provider", warning, "%s answers, but doesn't list the model %s; check default_model", route.Preset.ID, route.Model)
	default:
		d.add("provider", fine, "%s answers, and has the model %s", route.Preset.ID, route.Model)
	}
	if route.Price == nil {
		d.add("cost", warning, "the price of %s isn't known, so the limits can't count it; set input and output under [cost.prices.%q]", route, route.String())
	}
}

func checkMemory(ctx context.Context, d *diagnosis, a *agent.Agent) {
	if a.Config.Memory.Backend == config.NoMemory {
		d.add("memory", fine, "it is switched off")
		return
	}
	memory, err := a.Memories.For(memoryCaller(func(string) {}))
	if err == nil {
		_, err = memory.List(ctx, &reefv1.ListRequest{Scope: policy.AtTerminal.ID, Limit: 1})
	}
	d.check("memory", err, "%s answers", a.Config.Memory.Backend)
}

func checkWorkspace(d *diagnosis, c *core) {
	dir := c.config.Workspace
	probe, err := os.CreateTemp(dir, ".reef-")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	} else {
		err = fmt.Errorf("%s can't be written (%w); correct its permissions", dir, errors.Unwrap(err))
	}
	d.check("workspace", err, "%s can be written", dir)
	for _, name := range workspace.Instructions {
		if _, err := workspace.Read(c.gate.Rules, dir, name); err != nil {
			d.add("workspace", warning, "%v", err)
		}
	}
	if _, err := workspace.Persona(c.gate.Rules, c.config); err != nil {
		d.add("identity", warning, "%v", err)
	}
	for _, written := range c.config.Autonomy.AllowedRoots {
		root, _ := policy.Resolve(config.ExpandPath(written, dir))
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			d.add("workspace", warning, "the allowed root %s is not a folder; create it, or correct autonomy.allowed_roots", written)
		} else if !c.gate.Rules.Holds(root, c.gate.Rules.Roots()) {
			d.add("workspace", warning, "the allowed root %s has no effect: it is Reef's own, or a link that the agent could change; name another folder, or the link's target", written)
		}
	}
}

func checkSafeguards(ctx context.Context, d *diagnosis, c *core) {
	if _, err := sandbox.Mechanism(); err != nil {
		d.add("sandbox", warning, "plugins run unconfined, because %v; install only plugins that you trust", err)
	}
	mechanism, gaps := c.agent.Runner.Confinement(ctx)
	for _, gap := range gaps {
		d.add("sandbox", warning, "%s", gap)
	}
	if len(gaps) == 0 {
		d.add("sandbox", fine, "commands are confined by %s", mechanism)
	}
	if stopped := describeStop(c.gate.Stop.State()); stopped != "" {
		d.add("estop", warning, "the emergency stop covers %s; lift it with `host estop resume`", stopped)
	}
}
