package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// agentPart starts the name of the part that is a profile's whole agent.
const agentPart = "agent:"

func (s *Service) isHome() bool { return s == s.home }

// AgentFlag is [config.Config.Flag], once a config has loaded.
func (s *Service) AgentFlag() string { return s.lastCore().config.Flag() }

// profile gives the service of a profile, which has a journal and plugin processes of its own.
func (s *Service) profile(id string) *Service {
	home := s.home
	if known, ok := home.profiles.Load(id); ok {
		return known.(*Service)
	}
	p := &Service{
		home: home, opts: home.opts, at: home.at.For(id), sources: home.sources,
		secrets: home.secrets, log: home.log.With("agent", id), recorder: home.recorder,
	}
	p.equip() // This starts and opens nothing, so one that loses the race needs no closing.
	known, _ := home.profiles.LoadOrStore(id, p)
	return known.(*Service)
}

// profileCore follows the home's core, so that all agents are under one version of the config.
func (s *Service) profileCore() (*core, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home, err := s.home.core()
	if err != nil {
		return nil, err
	}
	if home != s.followed || s.lastCore() == nil {
		s.followed = home
		var fresh *core
		if fresh, s.loadErr = s.follow(home); s.loadErr == nil {
			s.adopt(fresh)
		}
	}
	if c := s.lastCore(); c != nil { // A profile that was removed still finishes its turns.
		return c, nil
	}
	return nil, s.loadErr
}

func (s *Service) follow(home *core) (*core, error) {
	cfg, err := home.config.Find(s.at.AgentID)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.at.State(), 0o700); err != nil {
		return nil, err
	}
	return s.assemble(cfg)
}

// serviceOf finds an agent that takes turns. In the daemon, it waits for one that was just added.
func (s *Service) serviceOf(ctx context.Context, id string) (*Service, error) {
	const patience = 5 * time.Second
	c, err := s.home.core()
	if err != nil {
		return nil, err
	}
	cfg, err := c.config.Find(id)
	if err != nil {
		return nil, err
	}
	switch err := cfg.CheckEnabled(); {
	case err != nil:
		return nil, err
	case cfg.AgentID == "":
		return s.home, nil
	case s.home.resident.Load() == nil:
		return s.profile(cfg.AgentID), nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if p, ok := s.home.profiles.Load(cfg.AgentID); ok && p.(*Service).serving.Load() {
			return p.(*Service), nil
		} else if pause.For(ctx, 10*time.Millisecond) != nil {
			return nil, fmt.Errorf("the agent %s %w; see `host status`", cfg.AgentID, daemon.ErrNotRunning)
		}
	}
}

// askOther has the agent that a request names take the turn, and notes whose its questions are.
func (s *Service) askOther(ctx context.Context, who policy.Who, req *reefv1.SendRequest, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	other, err := s.serviceOf(ctx, req.GetAgentId())
	if err != nil {
		return nil, s.public(err)
	}
	req.AgentId = ""
	return other.Ask(ctx, who, req, func(event *reefv1.Event) {
		if question := event.GetApproval(); question != nil && other != s {
			s.askers.Store(question.GetId(), other)
		}
		s.askers.Delete(event.GetSettled())
		emit(event)
	})
}

// profileParts run each profile as a daemon within this one, so that it starts, fails and drains on its own.
func (r *resident) profileParts(c *core) (parts []daemon.Part) {
	for _, cfg := range c.config.HomeAgents() {
		if id := cfg.AgentID; id != "" && cfg.Profile.Enabled {
			parts = append(parts, daemon.Part{Name: agentPart + id, Run: func(ctx context.Context, ready func(string)) error {
				p := r.profile(id)
				err := p.RunDaemon(ctx, DaemonOptions{ChannelsOnly: r.ChannelsOnly, Ready: func() { ready("") }})
				r.profiles.Delete(id)
				return errors.Join(err, p.release())
			}})
		}
	}
	return parts
}

// components are the daemon's parts, each profile's followed by its own.
func (r *resident) components() (all []*reefv1.Component) {
	for _, part := range r.ownComponents() {
		all = append(all, part)
		id, isAgent := strings.CutPrefix(part.GetName(), agentPart)
		if p, ok := r.profiles.Load(id); ok && isAgent && p.(*Service).serving.Load() {
			for _, own := range p.(*Service).resident.Load().ownComponents() {
				own.Name = p.(*Service).at.Qualify(own.GetName())
				all = append(all, own)
			}
		}
	}
	return all
}
