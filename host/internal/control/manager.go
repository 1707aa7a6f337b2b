package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/host/internal/service"
	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
)

var errNoService = errors.New("the service isn't installed for this home; run `host service install`, or add --system if it was installed with that")

// ManageService has the system's service manager look after the daemon. Only installing needs a config that loads.
func (s *Service) ManageService(ctx context.Context, req *reefv1.ServiceRequest) (*reefv1.ServiceState, error) {
	if !s.isHome() {
		return s.home.ManageService(ctx, req)
	}
	unit, err := s.findService(req)
	if err != nil {
		return nil, err
	}
	notes, err := s.manageService(ctx, unit, req)
	if err != nil {
		return nil, s.public(err)
	}
	state, err := unit.State(ctx)
	state.Notes = notes
	return state, s.public(err)
}

func (s *Service) findService(req *reefv1.ServiceRequest) (*service.Service, error) {
	if command := req.GetCommand(); command != "" && (command != "workbench" || req.GetSocket()) {
		return nil, errors.New("the one command that can have a service is workbench, and it takes no --socket")
	}
	return service.Find(req.GetCommand(), s.at.Home, req.GetInit(), req.GetSystem())
}

func (s *Service) manageService(ctx context.Context, unit *service.Service, req *reefv1.ServiceRequest) (notes []string, err error) {
	state, err := unit.State(ctx)
	if err != nil {
		return nil, err
	}
	daemons, other := req.GetCommand() == "", ""
	if daemons {
		other = s.otherDaemon(state)
	}
	switch action := req.GetAction(); {
	case !slices.Contains([]string{"install", "start", "stop", "restart", "status", "uninstall"}, action):
		return nil, fmt.Errorf("%q is nothing to do to a service; see `host service --help`", action)
	case action == "install":
		if notes, err = s.installService(ctx, unit, req); err != nil {
			return nil, err
		}
		if other != "" {
			return append(notes, "it wasn't started, since "+other+"; stop that one first"), nil
		}
		return notes, unit.Start(ctx)
	case action == "status" && daemons:
		return s.serviceNotes(unit, state), nil
	case action == "status", action == "uninstall" && !state.GetInstalled():
		return nil, nil
	case !state.GetInstalled():
		return nil, errNoService
	case action == "uninstall":
		if _, err := os.Stat(service.EnvFile(s.at.Home)); err == nil {
			notes = append(notes, "the service's variables are still in "+service.EnvFile(s.at.Home))
		}
		return notes, unit.Uninstall(ctx)
	case action == "stop":
		return nil, unit.Stop(ctx)
	case other != "":
		return nil, errors.New(other + "; stop that one first")
	case action == "start":
		return nil, unit.Start(ctx)
	}
	return nil, unit.Restart(ctx)
}

// otherDaemon describes a daemon that holds the home and isn't the service's, if there is one.
func (s *Service) otherDaemon(state *reefv1.ServiceState) string {
	if address, running := daemon.Find(s.at.Home); running && !state.GetRunning() {
		return fmt.Sprintf("a daemon that isn't this service is running for this home (process %d)", address.Pid)
	}
	return ""
}

func (s *Service) serviceNotes(unit *service.Service, state *reefv1.ServiceState) (notes []string) {
	if other := s.otherDaemon(state); other != "" {
		notes = append(notes, other)
	}
	c, err := s.core()
	if err != nil || !state.GetInstalled() {
		return notes
	}
	if needsPrivileges(c.config) && unit.Unprivileged() {
		notes = append(notes, "the unit is too strict for containers or unconfined commands, which the config now asks for; run `host service install` again")
	}
	if lacking := service.Unsaved(s.at.Home, s.privateVariables(c)); len(lacking) > 0 {
		notes = append(notes, "the service lacks this shell's "+strings.Join(lacking, ", ")+"; run `host service install --save-env`")
	}
	return notes
}

func (s *Service) installService(ctx context.Context, unit *service.Service, req *reefv1.ServiceRequest) ([]string, error) {
	c, err := s.core()
	if err != nil {
		return nil, err
	}
	definition, err := defineService(c.config, req.GetSocket())
	if err != nil {
		return nil, err
	}
	private := s.privateVariables(c)
	if command := req.GetCommand(); command != "" { // Commands run unconfined, and the workbench's shells need sudo and containers.
		definition.Command[1], definition.Privileged = command, true
	}
	if lacking := service.Unsaved(s.at.Home, private); len(lacking) > 0 && !req.GetSaveEnv() {
		return nil, codedError{codes.FailedPrecondition, fmt.Sprintf(
			"Reef reads %s from this shell, and a service wouldn't have that. Run `host service install --save-env` for a copy in %s, "+
				"which only you can read; or unset it, and put the value in the config (`host secrets set api_key` for a provider's key)",
			strings.Join(lacking, " and "), service.EnvFile(s.at.Home))}
	}
	saving := req.GetSaveEnv() && len(private) > 0
	if saving {
		if err := service.Save(s.at.Home, private); err != nil {
			return nil, err
		}
	}
	notes, err := unit.Install(ctx, definition)
	if saving {
		notes = append(notes, fmt.Sprintf("saved %s in %s, which the service reads when it starts", strings.Join(private, " and "), service.EnvFile(s.at.Home)))
	}
	if req.GetCommand() != "" {
		return notes, err
	}
	if route, err := c.router.Configured(); err != nil {
		notes = append(notes, err.Error())
	} else if err := route.CheckKey(); err != nil {
		notes = append(notes, err.Error())
	}
	return notes, err
}

// privateVariables are those of this environment that the daemon needs, and that may be secret.
func (s *Service) privateVariables(c *core) []string {
	_, names := service.Inherited()
	for _, cfg := range c.config.HomeAgents() {
		names = append(names, cfg.Variables(s.catalog())...)
		route, err := s.routerOf(cfg).Configured()
		if err != nil || !cfg.Profile.Enabled {
			continue
		}
		if source := route.KeySource; source != config.FromFile && os.Getenv(source) != "" {
			names = append(names, source)
		}
		if name, address := config.FirstVariable([]string{route.Preset.URLEnv}); name != "" && address == route.URL() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func defineService(cfg *config.Config, socket bool) (d service.Definition, err error) {
	self, err := os.Executable()
	if err != nil {
		return d, err
	}
	d.Env, _ = service.Inherited()
	d.Env = append(d.Env, "PATH="+runner.SearchPath())
	d.Command, d.Privileged = []string{self, "daemon"}, slices.ContainsFunc(cfg.HomeAgents(), needsPrivileges)
	if cfg.Workspace == filepath.Join(cfg.Home, "workspace") {
		d.Command = append(d.Command, "--config-dir", cfg.Home)
	} else { // No flag says both.
		d.Env = append(d.Env, "REEF_WORKSPACE="+cfg.Workspace)
	}
	if socket {
		d.Socket, err = socketAddress(cfg.Gateway)
	}
	return d, err
}

// needsPrivileges reports whether commands may need a setuid program: podman's newuidmap, or sudo outside the sandbox.
func needsPrivileges(cfg *config.Config) bool {
	return cfg.Runtime.Kind == "docker" || !cfg.Security.Sandbox.Enabled
}

func socketAddress(gateway config.Gateway) (string, error) {
	if !dial.IsLoopback(gateway.Host) && !gateway.AllowPublicBind {
		return "", config.PublicBindError(gateway.Host)
	}
	host := gateway.Host
	if host == "localhost" {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddr(host)
	if err != nil || gateway.Port == 0 {
		return "", errors.New("--socket needs an IP address in gateway.host, and a gateway.port other than 0")
	}
	return netip.AddrPortFrom(address, uint16(gateway.Port)).String(), nil
}

// ShowServiceLog gives this process's output to the program that prints the service's log.
func (s *Service) ShowServiceLog(ctx context.Context, req *reefv1.ServiceRequest, lines int, follow bool) error {
	unit, err := s.findService(req)
	if err != nil {
		return err
	}
	if state, err := unit.State(ctx); err != nil || !state.GetInstalled() {
		return fmt.Errorf("%w. The daemon's own log is in %s", cmp.Or(err, errNoService), filepath.Join(s.at.Home, "logs"))
	}
	cmd := unit.Logs(ctx, lines, follow)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
