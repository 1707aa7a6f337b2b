package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/reefv1"
)

// Send runs a turn for a client across gRPC. Only a command has a terminal.
func (s *Service) Send(req *reefv1.SendRequest, stream grpc.ServerStreamingServer[reefv1.Event]) error {
	who := policy.Remote
	if s.plugins.AtTerminal(stream.Context()) {
		who = policy.AtTerminal
	} else if len(req.GetServers()) > 0 && !s.plugins.Bundled(stream.Context()) {
		return needsTerminal("servers can be started")
	}
	return relay(stream, func(emit func(*reefv1.Event)) (*reefv1.Done, error) { return s.Ask(stream.Context(), who, req, emit) })
}

// Follow gives the turn that is running in a session.
func (s *Service) Follow(query *reefv1.SessionQuery, stream grpc.ServerStreamingServer[reefv1.Event]) error {
	return relay(stream, func(emit func(*reefv1.Event)) (*reefv1.Done, error) {
		s.awaitBeginning(stream.Context(), query.GetName())
		done, err := s.broadcasts.Follow(stream.Context(), query.GetName(), emit)
		return done, s.public(err)
	})
}

// awaitBeginning gives a stored message a moment to become a running turn, as after a restart or behind another.
func (s *Service) awaitBeginning(ctx context.Context, session string) {
	r, deadline := s.resident.Load(), time.Now().Add(5*time.Second)
	for r != nil && ctx.Err() == nil && r.hub.Holds(session) && !s.broadcasts.Running(session) && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}

func relay(stream grpc.ServerStreamingServer[reefv1.Event], turn func(emit func(*reefv1.Event)) (*reefv1.Done, error)) error {
	done, err := turn(func(event *reefv1.Event) {
		_ = stream.Send(event) // A failed send ends the stream's context.
	})
	if err != nil || done == nil {
		return err
	}
	return stream.Send(&reefv1.Event{Event: &reefv1.Event_Done{Done: done}})
}

// StopTurn ends a session's running turn, and the messages that wait behind it.
func (s *Service) StopTurn(_ context.Context, query *reefv1.SessionQuery) (_ *reefv1.Empty, err error) {
	if r := s.resident.Load(); r != nil && query.GetName() != "" {
		err = r.hub.Stop(query.GetName())
	}
	s.broadcasts.Stop(query.GetName())
	return &reefv1.Empty{}, s.public(err)
}

// Ask is Send for a client in this process. Where a daemon runs, the terminal's turns go through it.
func (s *Service) Ask(ctx context.Context, who policy.Who, req *reefv1.SendRequest, emit func(*reefv1.Event)) (done *reefv1.Done, err error) {
	if req.GetAgentId() != "" {
		return s.askOther(ctx, who, req, emit)
	}
	if req.GetOverride() && !who.Terminal { // A command that the model runs may be such a client.
		return nil, needsTerminal("the spending limits can be passed")
	}
	req.Override = req.GetOverride() || s.opts.PassLimits
	if who.Terminal && (dispatch.Admit(req) == nil || onlyKeepsServers(req)) {
		if found, err := s.withDaemon(func(other reefv1.ControlClient) (err error) {
			done, err = s.forward(ctx, other, req, emit)
			return err
		}); found {
			return done, err
		}
	}
	c, err := s.coreFor(who, req.GetOverrides())
	if err == nil {
		err = c.config.CheckEnabled()
	}
	if err != nil {
		return nil, s.public(err)
	}
	if onlyKeepsServers(req) {
		defer c.agent.KeepServers(req.GetSession(), req.GetServers())()
		emit(&reefv1.Event{})
		<-ctx.Done()
		return nil, ctx.Err()
	}
	stoppable, leave := s.broadcasts.Enlist(ctx, req.GetSession())
	defer leave()
	switch r := s.resident.Load(); {
	case r == nil:
		done, err = c.dispatcher.Send(stoppable, who, req, emit)
	case req.GetLasting() && !who.Terminal:
		done, err = r.hub.Undertake(ctx, req, emit)
		return done, s.public(err) // The hub logs a failure.
	default:
		done, err = r.hub.Attend(stoppable, c.dispatcher, who, req, emit)
	}
	if err != nil {
		s.log.Warn("Turn failed", "cause", err)
	}
	return done, s.public(err)
}

// onlyKeepsServers reports whether a request names servers in place of a message.
func onlyKeepsServers(req *reefv1.SendRequest) bool {
	return len(req.GetServers()) > 0 && req.GetText() == "" && len(req.GetFiles()) == 0 && !req.GetCompact() && !req.GetCanAnswer()
}

// coreFor is the core under a terminal's own flags and variables.
func (s *Service) coreFor(who policy.Who, changes []*reefv1.Override) (*core, error) {
	c, err := s.core()
	if err != nil || len(changes) == 0 {
		return c, err
	} else if !who.Terminal {
		return nil, errors.New("only a terminal may override the config")
	}
	overrides := slices.Clone(s.opts.Overrides)
	for _, change := range changes {
		overrides = append(overrides, config.Override{Key: change.GetKey(), Text: change.GetText(), Source: change.GetSource()})
	}
	return s.load(overrides)
}

// forward has the daemon take a turn. It has the config, or the last good one, so the file is read here only for what overrides it.
func (s *Service) forward(ctx context.Context, to reefv1.ControlClient, req *reefv1.SendRequest, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	if len(s.opts.Overrides)+len(req.GetOverrides()) > 0 || config.Overridable() {
		c, err := s.coreFor(policy.AtTerminal, req.GetOverrides())
		if err != nil {
			return nil, s.public(err)
		}
		for _, o := range c.config.Overrides {
			req.Overrides = append(req.Overrides, &reefv1.Override{Key: o.Key, Text: o.Text, Source: o.Source})
		}
	} else if s.opts.AgentID == "" {
		req.AgentId = config.ActiveAgent
	}
	stream, err := to.Send(ctx, req)
	for err == nil {
		var event *reefv1.Event
		if event, err = stream.Recv(); event.GetDone() != nil {
			return event.GetDone(), nil
		} else if err == nil {
			emit(event)
		}
	}
	return nil, err
}

// greet tells the owner what they should know of the config before it is acted on.
func (s *Service) greet(c *core, emit func(*reefv1.Event)) (err error) {
	if stale := s.configError(); stale != "" {
		emit(gate.Notice("The last good config stays in force: %v.", stale))
	}
	c.greeted.Do(func() { err = errors.Join(s.reportProblems(c, emit), enrollIfNeeded(c, emit)) })
	return err
}

// reportProblems repeats a warning at each start, because it wants mending. Unsupported keys are named just once.
func (s *Service) reportProblems(c *core, emit func(*reefv1.Event)) error {
	var unsupported []string
	for _, problem := range c.config.Problems {
		switch problem.Severity {
		case config.Unsupported:
			unsupported = append(unsupported, problem.Key)
		case config.Warning:
			emit(gate.Notice("%s.", problem))
		}
	}
	if len(unsupported) == 0 {
		return nil
	}
	keys := strings.Join(unsupported, ", ")
	first, err := s.journal.FirstTime("unsupported "+keys, journal.Forever)
	if first {
		emit(gate.Notice("These settings are not supported, and have no effect: %s.", keys))
	}
	return err
}

func enrollIfNeeded(c *core, emit func(*reefv1.Event)) error {
	uri, err := c.gate.OTP.Enroll()
	if uri != "" {
		emit(gate.Notice("Add this to your authenticator app now, as it is shown only once: %s", uri))
	}
	return err
}

// Answer settles an approval.
func (s *Service) Answer(ctx context.Context, req *reefv1.AnswerRequest) (*reefv1.Empty, error) {
	req.AtTerminal = req.GetAtTerminal() && s.plugins.AtTerminal(ctx)
	asker := s
	if other, ok := s.askers.Load(req.GetId()); ok {
		asker = other.(*Service)
	}
	return withCore(asker, func(c *core) (*reefv1.Empty, error) { return &reefv1.Empty{}, c.gate.Answer(req) })
}

// ResolveModel finds the model that a turn would use.
func (s *Service) ResolveModel(ctx context.Context, _ *reefv1.Empty) (*reefv1.ModelChoice, error) {
	return withCore(s, func(c *core) (*reefv1.ModelChoice, error) {
		route, err := c.router.Resolve(ctx)
		if errors.Is(err, routing.ErrNoProvider) {
			return nil, codedError{codes.FailedPrecondition, err.Error()}
		} else if err != nil {
			return nil, err
		}
		return &reefv1.ModelChoice{Provider: route.Preset.ID, Model: route.Model}, nil
	})
}

// withCore is the frame of each method that needs the config.
func withCore[T any](s *Service, f func(*core) (*T, error)) (*T, error) {
	c, err := s.core()
	if err != nil {
		return nil, s.public(err)
	}
	result, err := f(c)
	return result, s.public(err)
}
