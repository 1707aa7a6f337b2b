package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// ListProviders lists the presets.
func (s *Service) ListProviders(context.Context, *reefv1.Empty) (*reefv1.ProviderList, error) {
	list := &reefv1.ProviderList{}
	for _, p := range s.catalog().Presets() {
		found, _ := config.FirstVariable(p.KeyEnv)
		list.Providers = append(list.Providers, &reefv1.ProviderInfo{
			Id: p.ID, Title: p.Title, Url: p.URL, DefaultModel: p.Model,
			KeyEnv: p.KeyEnv, KeyFound: found != "", KeyOptional: p.KeyOptional, Local: p.Local,
		})
	}
	return list, nil
}

// ProbeProvider lists the models of a provider that need not be configured.
func (s *Service) ProbeProvider(ctx context.Context, setup *reefv1.Setup) (*reefv1.ModelList, error) {
	return withCore(s, func(c *core) (*reefv1.ModelList, error) {
		describe := c.router.DescribeForClient
		if s.plugins.AtTerminal(ctx) {
			describe = c.router.Describe
		}
		route, err := describe(setup)
		if err != nil {
			return nil, err
		}
		models, err := c.router.Models(ctx, route)
		return &reefv1.ModelList{Models: models}, err
	})
}

// Onboard saves a provider, and creates the missing prompt files.
func (s *Service) Onboard(ctx context.Context, req *reefv1.OnboardRequest) (*reefv1.Status, error) {
	if req.GetReinit() && !s.plugins.AtTerminal(ctx) {
		return nil, needsTerminal("the config can be started anew")
	} else if err := s.onboard(req); err != nil {
		return nil, s.public(err)
	}
	return s.GetStatus(ctx, nil)
}

func (s *Service) onboard(req *reefv1.OnboardRequest) error {
	if req.GetReinit() && !s.isHome() {
		return errors.New("--reinit starts the whole config anew, with all its agents; add --agent-id default if you mean that")
	} else if err := workspace.CheckLanguage(req.GetLanguage()); err != nil {
		return err
	}
	if req.GetReinit() { // Nothing is moved for a setup that will be refused.
		if err := s.checkSetup(req.GetSetup()); err != nil {
			return err
		}
	}
	if memory := req.GetMemory(); memory != "" && memory != config.NoMemory && s.catalog().OfKind(manifest.Memory, memory) == nil {
		return fmt.Errorf("no memory plugin is named %q; see `host plugins list`, or choose none", req.GetMemory())
	}
	if req.GetReinit() {
		backup, err := config.MoveAside(s.at)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.log.Info("Config moved aside", "backup", backup)
	}
	if err := config.Edit(s.at, s.catalog(), func(e *config.Editor) error { return s.saveSetup(e, req) }); err != nil {
		return err
	}
	c, err := s.core()
	if err != nil {
		return err
	}
	return c.agent.Furnish()
}

func (s *Service) checkSetup(setup *reefv1.Setup) error {
	if setup.GetProvider() == "" {
		return nil
	}
	route, err := (&routing.Router{Config: &config.Config{Location: s.at}, Catalog: s.catalog(), Secrets: s.secrets}).Describe(setup)
	if err == nil && route.CheckKey() != nil {
		return fmt.Errorf("provider %s needs an API key; pass --api-key, or run `host onboard` at a terminal", route.Preset.ID)
	}
	return err
}

func (s *Service) saveSetup(e *config.Editor, req *reefv1.OnboardRequest) error {
	setup := req.GetSetup()
	old, oldURL := e.Provider()
	if setup.GetProvider() != "" && old != "" && !req.GetForce() {
		return codedError{codes.AlreadyExists, "the config has a provider already; pass --force to change it"}
	}
	if setup.GetProvider() != "" && (!routing.SameProvider(s.catalog(), old, setup.GetProvider()) || cmp.Or(setup.GetApiUrl(), oldURL) != oldURL) {
		if err := s.checkSetup(setup); err != nil {
			return err
		}
		// What was for the old provider must not go to the new one.
		if _, err := routing.LeaveDefault(e, s.catalog()); err != nil {
			return err
		}
		if err := e.Unset("default_model"); err != nil {
			return err
		}
	}
	for _, setting := range [][2]string{
		{"default_provider", setup.GetProvider()},
		{"default_model", setup.GetModel()},
		{"api_url", setup.GetApiUrl()},
		{"api_key", setup.GetApiKey()},
		{"memory.backend", req.GetMemory()},
		{"language", req.GetLanguage()},
	} {
		if value := strings.TrimSpace(setting[1]); value != "" {
			if err := e.Set(setting[0], value); err != nil {
				return err
			}
		}
	}
	return nil
}
