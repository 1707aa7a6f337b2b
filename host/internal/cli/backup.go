package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/upkeep"
)

// backups are a plugin's commands, and the steps of them that it leaves to the host.
func (a *app) backups() []*cobra.Command {
	var resume, rewound bool
	settle := hiddenStep("settle DIR REPLACED", 2, func(args []string) ([]string, error) { return upkeep.Settle(args[0], args[1], resume) })
	settle.Flags().BoolVar(&resume, "resume", false, "")
	mend := hiddenStep("mend-journal FILE", 1, func(args []string) ([]string, error) { return upkeep.Mend(args[0], rewound) })
	mend.Flags().BoolVar(&rewound, "rewound", false, "")
	return []*cobra.Command{
		a.forwarded("backup [FILE]", "Save the whole home in one file, even while the daemon runs"),
		a.forwarded("restore FILE", "Put a backup in place of the home"),
		a.forwarded("repair", "Save all that can be read of a damaged database"),
		settle, mend,
		hiddenStep("check-formats DIR", 1, func(args []string) ([]string, error) { return nil, upkeep.CheckFormats(args[0]) }),
		hiddenStep("check-journal FILE", 1, func(args []string) ([]string, error) { return upkeep.FindDamage(args[0]) }),
	}
}

// hiddenStep prints its notes, one a line.
func hiddenStep(use string, args int, run func([]string) (notes []string, err error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Hidden: true, Args: cobra.ExactArgs(args),
		RunE: func(_ *cobra.Command, args []string) error {
			notes, err := run(args)
			for _, note := range notes {
				fmt.Println(visible(note))
			}
			return err
		},
	}
}
