package cli

import "github.com/spf13/cobra"

func (a *app) hardware() *cobra.Command {
	return group("hardware", "Find and inspect boards",
		a.forwarded("discover", "List the boards and debug probes that are plugged in"),
		a.forwarded("introspect PATH", "Ask the board at a port or an address what it can do"),
		a.forwarded("info", "Show a chip's cores and memory map"),
	)
}

func (a *app) peripheral() *cobra.Command {
	return group("peripheral", "Give boards to the agent, and flash them",
		a.forwarded("list", "List the configured boards"),
		a.forwarded("add BOARD PATH", "Add a board"),
		a.forwarded("remove NAME", "Remove a board"),
		a.forwarded("flash [BOARD]", "Put Reef's firmware, or a file, on a board"),
		a.forwarded("flash-nucleo", "The same as flash nucleo-f401re"),
	)
}
