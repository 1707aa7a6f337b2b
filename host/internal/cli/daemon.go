package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

// runDaemon makes a command that runs the whole daemon.
func (a *app) runDaemon(use, short string) *cobra.Command {
	cmd := a.serve(use, short, control.DaemonOptions{})
	a.overrideFlag(cmd, "port", "p", "gateway.port", "the gateway's port; 0 picks a free one")
	a.overrideFlag(cmd, "host", "", "gateway.host", "the gateway's address")
	return cmd
}

func (a *app) serve(use, short string, opts control.DaemonOptions) *cobra.Command {
	cmd := a.command(use, short, func(ctx context.Context, service *control.Service, _ []string) error {
		reload := make(chan os.Signal, 1)
		signal.Notify(reload, syscall.SIGHUP)
		opts.Reload, opts.Ready = reload, func() { a.offerPairing(ctx) }
		return service.RunDaemon(ctx, opts)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("agent-id") {
			return errors.New("one daemon runs all agents; leave out --agent-id, and set enabled = false in a profile that shouldn't run")
		}
		a.options.AgentID, a.options.LogLevel = config.DefaultAgent, cmp.Or(a.options.LogLevel, "info")
		return nil
	}
	return cmd
}

// offerPairing shows a code for each channel that admits nobody. Only a terminal gets one, since anything else is a log.
func (a *app) offerPairing(ctx context.Context) {
	flag := a.service.AgentFlag()
	for _, name := range a.service.UnpairedChannels() {
		if isTerminal(os.Stderr) {
			if code, err := a.service.PairChannel(ctx, &reefv1.ChannelSender{Channel: name, Owner: true}); err == nil {
				a.tell("%s admits nobody yet. To link your chat, send the bot this within an hour: %s", name, code.GetCommand())
				continue
			}
		}
		a.tell("%s admits nobody yet. To link your chat, run `host channel pair %[1]s%[2]s`.", name, flag)
	}
}

// overrideFlag adds a flag that stands for a key of the config.
func (a *app) overrideFlag(cmd *cobra.Command, name, shorthand, key, usage string) {
	cmd.Flags().FuncP(name, shorthand, usage, func(text string) error {
		a.options.Overrides = append(a.options.Overrides, config.Override{Key: key, Text: text, Source: "--" + name})
		return nil
	})
}
