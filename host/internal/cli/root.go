// Package cli is the host's command line: parse, call Control, print.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
)

const exitInterrupted = 130

// errReported fails a command that has printed why already.
var errReported = errors.New("reported")

// app is one run of the command line.
type app struct {
	options control.Options
	json    bool
	service *control.Service
	// lendsTerminal is set while a subcommand has the terminal, and so handles Ctrl-C.
	lendsTerminal atomic.Bool
}

// Run runs the command line, and returns the exit status.
func Run(args []string) int {
	a := &app{}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go a.cancelOnSignal(cancel)

	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if a.service != nil {
		if closing := a.service.Close(); err == nil {
			err = closing
		}
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "stopped")
		return exitInterrupted
	case exited && exit.ExitCode() > 0:
		return exit.ExitCode()
	case !errors.Is(err, errReported):
		a.tell("error: %s", strings.TrimSpace(err.Error()))
	}
	return 1
}

// cancelOnSignal lets the first signal end the command in good order, and a second one end the process.
func (a *app) cancelOnSignal(cancel func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	for received := range signals {
		if received != os.Interrupt || !a.lendsTerminal.Load() {
			signal.Stop(signals)
			cancel()
			return
		}
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           commandName(),
		Short:         "Reef, a personal AI agent that you run yourself",
		Version:       control.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().StringVar(&a.options.ConfigDir, "config-dir", "", "Reef's home (default $REEF_HOME, or ~/.reef)")
	root.PersistentFlags().StringVar(&a.options.AgentID, "agent-id", os.Getenv(agentVariable), "the agent to use (default $"+agentVariable+", or active_agent)")
	root.PersistentFlags().StringVar(&a.options.LogLevel, "log-level", os.Getenv("REEF_LOG"), "also log to stderr: debug, info, warn or error (default $REEF_LOG)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		alias("app", a.runDaemon("daemon", "Stay on: run the channels, the gateway and the schedules")), a.channel(),
		a.agent(), a.agents(), alias("init", a.onboard()), a.status(), a.withTraces(a.doctor()), a.providers(), a.models(), a.plugins(), a.skills(), a.config(), a.secrets(), a.auth(), a.envs(),
		a.cron(), a.memory(), a.sessions(), a.approvals(), a.policy(), a.audit(), a.cost(), a.forHome(a.estop()), a.otp(), a.serviceCommands(), a.gateway(), completions(),
		a.hardware(), a.peripheral(),
		a.forwarded("console", "Open the web console, signed in"), a.forwarded("acp", "Serve an editor over the Agent Client Protocol, on stdio"),
		a.forwarded("workbench", "Serve coding agents and terminals in the browser, for a team"),
		a.forwarded("migrate", "Move in from ZeroClaw, CoPaw, OpenClaw or PicoClaw"),
	)
	root.AddCommand(a.backups()...)
	return root
}

// alias gives a command the name that CoPaw has for it.
func alias(name string, cmd *cobra.Command) *cobra.Command {
	cmd.Aliases = append(cmd.Aliases, name)
	return cmd
}

// commandName is "reef" where the host was installed and started under that name, so that completions attach to it.
func commandName() string {
	if filepath.Base(os.Args[0]) == "reef" {
		return "reef"
	}
	return "host"
}

// action is what a command does, once Control is there.
type action func(ctx context.Context, service *control.Service, args []string) error

// command makes a command. The words of use after its name state its arguments: NAME is required and [NAME] isn't.
func (a *app) command(use, short string, run action) *cobra.Command {
	most := len(strings.Fields(use)) - 1
	least := most - strings.Count(use, "[")
	return &cobra.Command{
		Use:               use,
		Short:             short,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most && !strings.HasSuffix(use, "...]") {
				return fmt.Errorf("wrong arguments; the usage is `%s`, and --help says more", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if a.service, err = control.New(a.options); err != nil {
				return err
			}
			return run(cmd.Context(), a.service, args)
		},
	}
}

// listing is command for one that takes --json.
func (a *app) listing(use, short string, run action) *cobra.Command {
	cmd := a.command(use, short, run)
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

// group makes a command that only holds others. Unlike cobra's own, it fails on an unknown one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
