package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
)

// stopSwitch falls back on the usual state file, which every process obeys, if the config doesn't load.
func (s *Service) stopSwitch() *estop.Switch {
	if c, err := s.core(); err == nil {
		return c.gate.Stop
	}
	return estop.New(s.at.Home, "")
}

// GetStop says what is stopped.
func (s *Service) GetStop(context.Context, *reefv1.Empty) (*reefv1.Stop, error) {
	return stopMessage(s.stopSwitch().State()), nil
}

// EngageStop adds to what is stopped.
func (s *Service) EngageStop(_ context.Context, req *reefv1.Stop) (*reefv1.Stop, error) {
	for _, pattern := range req.GetBlockedDomains() {
		if err := domain.CheckPattern(pattern); err != nil {
			return nil, err
		}
	}
	for _, name := range req.GetFrozenTools() {
		if _, found := s.catalog().Tool(name); !found {
			return nil, fmt.Errorf("there is no tool %q, so nothing was stopped; the nearest is %q", name, schema.Nearest(name, s.catalog().ToolNames()))
		}
	}
	state, err := s.stopSwitch().Change(func(state estop.State) estop.State { return state.With(stopState(req)) })
	if err == nil {
		s.auditStop("engage", stopState(req), nil)
	}
	return stopMessage(state), err
}

// ResumeStop lifts part of the stop, once the owner has shown that it is their wish.
func (s *Service) ResumeStop(ctx context.Context, req *reefv1.ResumeRequest) (*reefv1.Stop, error) {
	req.Confirmed = req.GetConfirmed() && s.plugins.AtTerminal(ctx)
	return withCore(s, func(c *core) (*reefv1.Stop, error) {
		lift, now := stopState(req.GetLift()), c.gate.Stop.State()
		if describeStop(now.Without(lift)) == describeStop(now) {
			if now.Engaged() {
				return nil, fmt.Errorf("that is not stopped; the stop covers %s, which --network, --domain or --tool lifts", describeStop(now))
			}
			return stopMessage(now), nil
		}
		if err := mayResume(c, req); err != nil {
			s.auditStop("resume", lift, err)
			return nil, err
		}
		state, err := c.gate.Stop.Change(func(state estop.State) estop.State { return state.Without(lift) })
		if err == nil {
			s.auditStop("resume", lift, nil)
		}
		return stopMessage(state), err
	})
}

func mayResume(c *core, req *reefv1.ResumeRequest) error {
	switch takesCode := c.gate.OTP.TakesCode(); {
	case !c.config.Security.Estop.RequireOTPToResume:
		return nil
	case takesCode && req.GetCode() == "":
		return codedError{codes.Unauthenticated, "resuming needs a one-time code; pass --otp CODE"}
	case takesCode:
		return c.gate.OTP.Check(req.GetCode())
	case !req.GetConfirmed():
		return codedError{codes.FailedPrecondition, "resuming must be confirmed; run `host estop resume` at a terminal"}
	}
	return nil
}

func (s *Service) auditStop(action string, change estop.State, refusal error) {
	line := journal.Decision{
		At: time.Now().Unix(), Who: policy.AtTerminal.ID, Tool: "(estop)", Subject: action + " " + describeStop(change),
		Verdict: string(policy.Allow), Rule: "security.estop",
	}
	if refusal != nil {
		line.Verdict, line.Reason = string(policy.Deny), refusal.Error()
	}
	// A broken journal must not make a stop look as if it had failed.
	if err := s.home.journal.Update(func(tx *journal.Tx) error { return tx.Audit(line) }); err != nil {
		s.log.Error("The audit log lacks a change to the emergency stop", "cause", errors.Unwrap(err))
	}
}

func stopState(m *reefv1.Stop) estop.State {
	state := estop.State{KillAll: m.GetKillAll(), NetworkKill: m.GetNetworkKill(), FrozenTools: m.GetFrozenTools()}
	for _, pattern := range m.GetBlockedDomains() {
		state.BlockedDomains = append(state.BlockedDomains, strings.ToLower(pattern))
	}
	return state
}

func stopMessage(state estop.State) *reefv1.Stop {
	return &reefv1.Stop{
		KillAll: state.KillAll, NetworkKill: state.NetworkKill, BlockedDomains: state.BlockedDomains, FrozenTools: state.FrozenTools,
		Summary: describeStop(state),
	}
}

func describeStop(state estop.State) string {
	var parts []string
	if state.KillAll && state.Damage != "" {
		parts = append(parts, "everything ("+state.Damage+")")
	} else if state.KillAll {
		parts = append(parts, "everything")
	}
	if state.NetworkKill {
		parts = append(parts, "the network")
	}
	for _, pattern := range state.BlockedDomains {
		parts = append(parts, "the domain "+pattern)
	}
	for _, tool := range state.FrozenTools {
		parts = append(parts, "the tool "+tool)
	}
	return strings.Join(parts, ", ")
}
