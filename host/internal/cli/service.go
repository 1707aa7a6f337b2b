package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) serviceCommands() *cobra.Command {
	request := &reefv1.ServiceRequest{}
	manage := func(action, short string) *cobra.Command {
		return a.listing(action, short, func(ctx context.Context, _ *control.Service, _ []string) error {
			request.Action = action
			return a.manageService(ctx, request)
		})
	}
	install := manage("install", "Start the daemon now, with the machine, and again if it fails")
	install.Flags().BoolVar(&request.Socket, "socket", false, "let systemd hold the gateway's port, so that requests wait during a restart")
	install.Flags().BoolVar(&request.SaveEnv, "save-env", false, "copy the variables that Reef reads from this shell to a private file, for the service")

	cmd := group("service", "Run the daemon under systemd or launchd",
		install,
		manage("start", "Start the service"),
		manage("stop", "Stop the service, after the turns in progress"),
		manage("restart", "Stop the service and start it again"),
		manage("status", "Show whether the service is installed and running"),
		a.serviceLogs(request),
		manage("uninstall", "Stop the service and remove it; the home stays"),
	)
	cmd.PersistentFlags().StringVar(&request.Init, "service-init", "auto", "the service manager: auto, systemd or launchd")
	cmd.PersistentFlags().BoolVar(&request.System, "system", false, "as root, use a system-wide unit in place of the user's")
	cmd.PersistentFlags().StringVar(&request.Command, "for", "", "the service of a command that serves, such as workbench, in place of the daemon's")
	return cmd
}

func (a *app) manageService(ctx context.Context, request *reefv1.ServiceRequest) error {
	state, err := a.service.ManageService(ctx, request)
	if status.Code(err) == codes.FailedPrecondition {
		a.tell("error: %v", err)
		if request.SaveEnv = a.confirm(ctx, "Save that copy, and install?"); !request.GetSaveEnv() {
			return errReported
		}
		state, err = a.service.ManageService(ctx, request)
	}
	if err != nil {
		return err
	}
	return a.show(state, func() error {
		fmt.Println(visible(describeService(state, request.GetCommand())))
		for _, note := range state.GetNotes() {
			a.tell("note: %s", note)
		}
		return nil
	})
}

func describeService(state *reefv1.ServiceState, command string) string {
	if command != "" {
		command = " --for " + command
	}
	switch {
	case !state.GetInstalled():
		return "The service is not installed."
	case state.GetRunning():
		return fmt.Sprintf("The service is running, from %s.", state.GetPath())
	}
	return fmt.Sprintf("The service is installed as %s, and is not running: %s. `host service start%s` starts it.", state.GetPath(), state.GetDetail(), command)
}

func (a *app) serviceLogs(request *reefv1.ServiceRequest) *cobra.Command {
	var lines int
	var follow bool
	cmd := a.command("logs", "Print the end of the service's log", func(ctx context.Context, service *control.Service, _ []string) error {
		if lines < 0 {
			return errors.New("--lines must be 0 or more")
		}
		return service.ShowServiceLog(ctx, request, lines, follow)
	})
	cmd.Flags().IntVarP(&lines, "lines", "n", 50, "how many lines")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new ones")
	return cmd
}
