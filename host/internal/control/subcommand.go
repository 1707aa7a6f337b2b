package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

var errNoCommand = codedError{codes.PermissionDenied, "only a plugin's command may ask for that"}

// RunSubcommand gives this process's terminal to a service's command, and serves it until it exits.
// If the command fails it has said why, and the error is an [exec.ExitError].
func (s *Service) RunSubcommand(ctx context.Context, name string, args ...string) error {
	p := s.catalog().WithCommand(name)
	if p == nil {
		return fmt.Errorf("no usable plugin provides the %s command; see `host plugins list`", name)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	access, err := s.plugins.AdmitCommand(p)
	if err != nil {
		return err
	}
	defer access.Revoke()

	cmd := exec.CommandContext(ctx, p.Program(), slices.Concat(p.Exec[1:], []string{"command", name}, args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), reefv1.EnvControl+"="+access.Socket, reefv1.EnvToken+"="+access.Token,
		"REEF_HOME="+s.at.Home, "REEF_AGENT_ID="+s.at.ID(), "REEF_HOST_PROGRAM="+self)
	// It gets time to restore the terminal, and to end what it has started.
	cmd.Cancel, cmd.WaitDelay = func() error { return system.Terminate(cmd) }, 20*time.Second
	return cmd.Run()
}

// registerControl serves plugins. Each call of a command goes to the agent that it addresses.
func (s *Service) registerControl(server *grpc.Server) {
	control := reefv1.Control_ServiceDesc
	control.Methods = slices.Clone(control.Methods)
	for i, method := range control.Methods {
		control.Methods[i].Handler = func(_ any, ctx context.Context, decode func(any) error, admit grpc.UnaryServerInterceptor) (any, error) {
			agent, err := s.addressee(ctx)
			if err != nil {
				return nil, err
			}
			return method.Handler(agent, ctx, decode, admit)
		}
	}
	server.RegisterService(&control, s)
}

func (s *Service) addressee(ctx context.Context) (*Service, error) {
	switch id := reefv1.Metadata(ctx, reefv1.AgentKey); {
	case id == "":
		return s, nil
	case s.plugins.Commander(ctx) == nil:
		return nil, errNoCommand
	case id == config.DefaultAgent:
		return s.home, nil
	default:
		if err := config.CheckAgentID(id); err != nil {
			return nil, err
		}
		return s.profile(id), nil
	}
}

// GetOwnSettings gives a command what its plugin would be started with.
func (s *Service) GetOwnSettings(ctx context.Context, _ *reefv1.Empty) (*reefv1.ConfigValue, error) {
	p := s.plugins.Commander(ctx)
	if p == nil {
		return nil, errNoCommand
	}
	return withCore(s, func(c *core) (*reefv1.ConfigValue, error) {
		if problem := s.configError(); problem != "" { // The command is to know that an edit isn't in force.
			return nil, errors.New(problem)
		}
		settings, err := c.config.PluginSettings(p)
		return &reefv1.ConfigValue{Json: settings}, err
	})
}

func (s *Service) pluginSettings(p *registry.Plugin) (string, error) {
	if settings, ok := s.lent.Load(p); ok {
		return settings.(string), nil
	}
	settings, err := s.lastCore().config.PluginSettings(p)
	if err == nil && p.Offered != "" {
		settings = `{"offered":` + p.Offered + `,"configured":` + settings + `}`
	}
	return settings, err
}
