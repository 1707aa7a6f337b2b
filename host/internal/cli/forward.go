package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
)

// forwarded makes a command that a service plugin runs, under the name of its group and its own. The plugin reads the flags.
func (a *app) forwarded(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			args = takeFlag(args, "--config-dir", &a.options.ConfigDir)
			args = takeFlag(args, "--agent-id", &a.options.AgentID)
			args = takeFlag(args, "--log-level", &a.options.LogLevel)
			if a.service, err = control.New(a.options); err != nil {
				return err
			}
			_, name, _ := strings.Cut(cmd.CommandPath(), " ")
			return a.lendTerminal(cmd.Context(), name, args...)
		},
	}
}

// takeFlag removes one of the host's own flags from a plugin's arguments.
func takeFlag(args []string, flag string, value *string) []string {
	for i, arg := range args {
		if joined, ok := strings.CutPrefix(arg, flag+"="); ok {
			*value = joined
			return slices.Delete(args, i, i+1)
		} else if arg == flag && i+1 < len(args) {
			*value = args[i+1]
			return slices.Delete(args, i, i+2)
		}
	}
	return args
}
