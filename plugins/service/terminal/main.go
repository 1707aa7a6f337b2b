// Command terminal is the service plugin behind "host agent" and "host onboard": a chat and a set-up wizard.
// It is a binary of its own, because its libraries are slow to start.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/chat"
	"github.com/reef/reef/plugins/service/terminal/internal/wizard"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "terminal",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "The terminal chat and the set-up wizard",
		Permissions: manifest.Permissions{
			Control: []string{
				"Send", "Answer", "GetStatus", "ResolveModel", "ListProviders", "ProbeProvider", "Onboard", "ConfigureChannel", "LinkChannel",
				"ListChannels", "DiagnoseChannels", "PairChannel", "RemoveChannel", "GetDaemon", "ManageService",
			},
		},
		Commands: []sdk.Subcommand{
			{Name: "chat", Summary: "Chat with the agent", Run: withCleanError(runChat)},
			{Name: "wizard", Summary: "Choose a provider, and connect a chat app", Run: withCleanError(runWizard)},
			{Name: "link", Summary: "Sign a channel in to its account", Run: withCleanError(runLink)},
		},
	}
}

type command = func(context.Context, reefv1.ControlClient, []string) error

// withCleanError makes a command's error safe to print, since it may quote a provider's server.
func withCleanError(run command) command {
	return func(ctx context.Context, control reefv1.ControlClient, args []string) error {
		if err := run(ctx, control, args); err != nil {
			return errors.New(display.Line(sdk.ErrorText(err)))
		}
		return nil
	}
}

func runChat(ctx context.Context, control reefv1.ControlClient, args []string) error {
	flags := pflag.NewFlagSet("chat", pflag.ContinueOnError)
	session := flags.String("session", "", "the conversation to start or continue")
	if err := parse(flags, args); err != nil {
		return err
	}
	if !interactive() {
		return errors.New("the chat needs a terminal that can move its cursor; use `host agent -m TEXT` here")
	}
	model, err := control.ResolveModel(ctx, &reefv1.Empty{})
	if status.Code(err) == codes.FailedPrecondition {
		fmt.Print("Reef has no model to talk to yet.\n\n")
		if _, err = wizard.Run(ctx, control, wizard.Options{}); err != nil {
			return err
		}
		fmt.Println()
		model, err = control.ResolveModel(ctx, &reefv1.Empty{})
	}
	if err != nil {
		return err
	}
	return chat.Run(ctx, control, model, *session)
}

func runWizard(ctx context.Context, control reefv1.ControlClient, args []string) error {
	var opts wizard.Options
	flags := pflag.NewFlagSet("wizard", pflag.ContinueOnError)
	flags.BoolVar(&opts.Force, "force", false, "replace the provider without asking")
	flags.BoolVar(&opts.Reinit, "reinit", false, "back up the config and start a new one")
	flags.StringVar(&opts.Memory, "memory", "", "the memory backend")
	channelsOnly := flags.Bool("channels-only", false, "only connect a chat app")
	channel := flags.String("channel", "", "only connect this chat app")
	if err := parse(flags, args); err != nil {
		return err
	}
	if !interactive() {
		return errors.New("the wizard needs a terminal that can move its cursor; use `host onboard --provider NAME` here")
	}
	if *channelsOnly || *channel != "" {
		return wizard.Connect(ctx, control, *channel)
	}
	// Whoever keeps their provider may have come for a chat app. Whoever kept a config from --reinit may have a broken one.
	if saved, err := wizard.Run(ctx, control, opts); err != nil || !saved && opts.Reinit {
		return err
	}
	fmt.Println()
	if err := wizard.Connect(ctx, control, ""); err != nil {
		return err
	}
	fmt.Println("Next, type `host agent` to start chatting here.")
	return nil
}

func runLink(ctx context.Context, control reefv1.ControlClient, args []string) error {
	if len(args) != 1 {
		return errors.New("name one channel")
	}
	return wizard.LinkAccount(ctx, control, args[0])
}

func parse(flags *pflag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%s takes only flags; leave out %q", flags.Name(), flags.Arg(0))
	}
	return nil
}

func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb"
}
