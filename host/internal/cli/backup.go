package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/upkeep"
)

// backups are a plugin's commands, and the step of a restore that it leaves to the host.
func (a *app) backups() []*cobra.Command {
	var resume bool
	settle := &cobra.Command{
		Use: "settle DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			notes, err := upkeep.Settle(args[0], resume)
			for _, note := range notes {
				fmt.Println(visible(note))
			}
			return err
		},
	}
	settle.Flags().BoolVar(&resume, "resume", false, "")
	return []*cobra.Command{
		a.forwarded("backup [FILE]", "Save the whole home in one file, even while the daemon runs"),
		a.forwarded("restore FILE", "Put a backup in place of the home"),
		settle,
	}
}
