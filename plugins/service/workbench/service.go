//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func service(ctx context.Context, in *invocation) error {
	request := &reefv1.ServiceRequest{Command: "workbench"}
	flags := pflag.NewFlagSet("service", pflag.ContinueOnError)
	flags.BoolVar(&request.System, "system", false, "")
	flags.BoolVar(&request.SaveEnv, "save-env", false, "")
	flags.StringVar(&request.Init, "service-init", "", "")
	s, args, err := in.load(ctx, flags)
	if err != nil {
		return err
	} else if len(args) != 1 {
		return errors.New("say install, start, stop, restart, status or uninstall; `host service logs --for workbench` shows its log")
	}
	if request.Action = args[0]; request.GetAction() == "install" {
		return in.install(ctx, s, request)
	}
	return in.manage(ctx, request)
}

// install puts all that flags and variables say into the config, since a unit is no place for secrets.
func (in *invocation) install(ctx context.Context, s *settings.Settings, request *reefv1.ServiceRequest) (err error) {
	if !s.SignInConfigured() {
		return errors.New("nobody could sign in to that service; run `host workbench --setup` first, or set " + signInVariables)
	}
	if s.WorkingDir, err = settings.Folder(s.WorkingDir); err != nil {
		return err
	}
	before, err := in.control.ManageService(ctx, &reefv1.ServiceRequest{Command: request.GetCommand(), Action: "status", Init: request.GetInit(), System: request.GetSystem()})
	if err != nil {
		return err
	}
	if err := in.save(ctx, func(stored *settings.Settings) { *stored = *s }); err != nil {
		return err
	}
	if err = in.manage(ctx, request); status.Code(err) == codes.FailedPrecondition {
		return fmt.Errorf("%s. For the workbench, that is `host workbench service install --save-env`", sdk.ErrorText(err))
	} else if err != nil {
		return err
	}
	tell("Its folder is %s, and its address %s. `host service logs --for workbench` shows its log.", s.WorkingDir, s.BaseURL(s.Port))
	if before.GetRunning() {
		tell("It was running already. `host workbench service restart` applies new settings, and ends its terminals.")
	}
	return nil
}

func (in *invocation) manage(ctx context.Context, request *reefv1.ServiceRequest) error {
	state, err := in.control.ManageService(ctx, request)
	switch {
	case err != nil:
		return err
	case !state.GetInstalled():
		fmt.Println("The workbench's service is not installed.")
	case state.GetRunning():
		fmt.Printf("The workbench's service is running, from %s.\n", state.GetPath())
	default:
		fmt.Printf("The workbench's service is installed as %s, and is not running: %s.\n", state.GetPath(), state.GetDetail())
	}
	for _, note := range state.GetNotes() {
		tell("note: %s", note)
	}
	return nil
}
