//go:build unix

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
	return []subcommand{
		{"allow", "[LOGIN|ID...]", "Let accounts sign in, and list those that may", allow},
		{"deny", "LOGIN|ID...", "Take accounts off the allow-list, sign them out, and end their sessions", deny},
		{"service", "install|start|stop|restart|status|uninstall", "Run under systemd or launchd", service},
		{"backup", "FILE", "Save the data directory and every archive", saveBackup},
		{"restore", "FILE", "Put a backup back, into a new data directory", restoreBackup},
		{"roots", "[give FOLDER ID]", "Show whose each workspace is, or settle that", roots},
		{"env", "ls | rm NAME [--purge-data] [--force]", "List the users' environments, or remove one", env},
	}
}

func workbench(ctx context.Context, control sdk.ControlClient, args []string) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process.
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
		fmt.Fprintf(&text, "  %s %s\n        %s\n", sub.name, sub.usage, sub.summary)
	}
	return text.String() + "\nFlags, each also a variable such as REEF_WORKBENCH_PORT:\n" + settings.Usage()
}
