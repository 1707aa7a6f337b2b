// Package hardware is the service behind "host hardware" and "host peripheral".
package hardware

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Plugin describes the service.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "hardware",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Finds, adds and flashes boards",
		Permissions: manifest.Permissions{Control: []string{"GetConfig", "ChangeConfig"}},
		Commands: []sdk.Subcommand{
			subcommand("hardware discover", "", "List the boards and debug probes that are plugged in", discover),
			subcommand("hardware introspect", "PATH", "Ask the board at a port or an address what it can do", introspect),
			subcommand("hardware info", "", "Show a chip's cores and memory map", info),
			subcommand("peripheral list", "", "List the configured boards", list),
			subcommand("peripheral add", "BOARD PATH", "Add a board. PATH is a device, a ws:// address, native or probe", add),
			subcommand("peripheral remove", "NAME", "Remove a board", remove),
			subcommand("peripheral flash", "[BOARD]", "Put Reef's firmware, or a file, on a board", flash("")),
			subcommand("peripheral flash-nucleo", "", "The same as flash nucleo-f401re", flash("nucleo-f401re")),
		},
	}
}

// invocation is one run of a command, which adds its flags and then calls parse.
type invocation struct {
	*pflag.FlagSet
	control  reefv1.ControlClient
	operands string
	given    []string
}

func subcommand(name, operands, summary string, run func(context.Context, *invocation) error) sdk.Subcommand {
	return sdk.Subcommand{Name: name, Summary: summary, Run: func(ctx context.Context, control reefv1.ControlClient, args []string) error {
		in := &invocation{pflag.NewFlagSet(name, pflag.ContinueOnError), control, operands, args}
		in.SetOutput(io.Discard)
		err := run(ctx, in)
		if errors.Is(err, pflag.ErrHelp) {
			_, err = fmt.Printf("%s\n\nUsage: %s [flags]\n%s", summary, in.usage(), in.FlagUsages())
		}
		return err
	}}
}

func (in *invocation) usage() string {
	return strings.TrimSpace("host " + in.Name() + " " + in.operands)
}

func (in *invocation) parse() error {
	most := len(strings.Fields(in.operands))
	if err := in.Parse(in.given); err != nil {
		return fmt.Errorf("%w; see `host %s --help`", err, in.Name())
	} else if in.NArg() > most || in.NArg() < most-strings.Count(in.operands, "[") {
		return fmt.Errorf("wrong arguments; the usage is `%s`, and --help says more", in.usage())
	}
	return nil
}

func (in *invocation) jsonFlag() *bool { return in.Bool("json", false, "print JSON") }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush reports the error.
	}
	return table.Flush()
}
