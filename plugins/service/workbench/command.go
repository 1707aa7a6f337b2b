package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// subcommand is a word after `host workbench`.
type subcommand struct {
	name, usage, summary string
	run                  func(context.Context, *invocation) error
}

func subcommands() []subcommand {
	return []subcommand{}
}

// invocation is what a command was started with.
type invocation struct {
	control sdk.ControlClient
	sources settings.Sources
}

// load resolves the settings, and gives the arguments that are no flags. own has the subcommand's flags, if any.
func (in *invocation) load(_ context.Context, own *pflag.FlagSet) (*settings.Settings, []string, error) {
	from := in.sources
	from.Own = own
	return settings.Resolve(from)
}

func workbench(ctx context.Context, control sdk.ControlClient, args []string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	in := &invocation{control, settings.Sources{Args: args, Variables: settings.TakeVariables(), Home: os.Getenv("REEF_HOME")}}
	for _, name := range []string{reefv1.EnvToken, reefv1.EnvControl, "REEF_AGENT_ID"} { // They were for this process alone.
		_ = os.Unsetenv(name)
	}
	run := serve
	for _, sub := range subcommands() {
		if len(args) > 0 && args[0] == sub.name {
			run, in.sources.Args = sub.run, args[1:]
		}
	}
	err := run(ctx, in)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Print(usage())
		return nil
	}
	return err
}

func usage() string {
	var text strings.Builder
	text.WriteString("Usage: host workbench [COMMAND] [FLAGS]\n\nServes coding agents and terminals in the browser, over HTTPS, to accounts on GitHub that you list.\n\nCommands:\n")
	for _, sub := range subcommands() {
		fmt.Fprintf(&text, "  %-34s %s\n", sub.name+" "+sub.usage, sub.summary)
	}
	return text.String() + "\nFlags, each also a variable such as REEF_WORKBENCH_PORT:\n" + settings.Usage()
}
