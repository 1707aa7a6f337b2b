package hardware

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

const serial = "serial"

// configured is a board of the config.
type configured struct {
	manifest.Peripheral
	Enabled bool `json:"enabled"`
	// entry is its place in [[peripherals.boards]], or -1 for the board of [hardware].
	entry int
}

func (in *invocation) read(ctx context.Context, key *reefv1.ConfigKey, into any) error {
	value, err := in.control.GetConfig(ctx, key)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(value.GetJson()), into)
}

// boards gives those of the config, with what the host has filled in.
func (in *invocation) boards(ctx context.Context) ([]configured, error) {
	var config struct {
		Peripherals struct {
			Enabled bool
			Boards  []manifest.Peripheral
		}
		Hardware manifest.Hardware
	}
	if err := in.read(ctx, &reefv1.ConfigKey{}, &config); err != nil {
		return nil, err
	}
	boards := []configured{}
	for i, board := range config.Peripherals.Boards {
		boards = append(boards, configured{board, config.Peripherals.Enabled, i})
	}
	if board, described := config.Hardware.Board(); described {
		boards = append(boards, configured{board, config.Hardware.Enabled, -1})
	}
	return boards, nil
}

// edit changes the entries as the file has them, with its variables unread.
func (in *invocation) edit(ctx context.Context, change func([]any) []any, also ...*reefv1.ConfigChange) error {
	var written struct{ Peripherals struct{ Boards []any } }
	if err := in.read(ctx, &reefv1.ConfigKey{Written: true}, &written); err != nil {
		return err
	}
	entries := &reefv1.ConfigChange{Key: []string{"peripherals", "boards"}}
	if boards := change(written.Peripherals.Boards); len(boards) > 0 {
		encoded, _ := json.Marshal(boards) // They came from JSON.
		entries.Json = string(encoded)
	}
	_, err := in.control.ChangeConfig(ctx, &reefv1.ConfigChanges{Changes: append(also, entries)})
	return err
}

func list(ctx context.Context, in *invocation) error {
	asJSON := in.jsonFlag()
	if err := in.parse(); err != nil {
		return err
	}
	boards, err := in.boards(ctx)
	switch {
	case err != nil:
		return err
	case *asJSON:
		return printJSON(boards)
	case len(boards) == 0:
		_, err := fmt.Println("No board is configured. `host hardware discover` finds one, and `host peripheral add BOARD PATH` adds it.")
		return err
	}
	rows := [][]string{{"NAME", "TYPE", "TRANSPORT", "PATH", "STATE"}}
	for _, board := range boards {
		rows = append(rows, []string{board.Name, board.Board, board.Transport, cmp.Or(board.Path, "-"), board.state()})
	}
	return printTable(rows)
}

func (b configured) state() string {
	switch _, err := os.Stat(b.Path); {
	case !b.Enabled:
		return "off"
	case err != nil && strings.HasPrefix(b.Path, "/"):
		return "unplugged"
	}
	return "on"
}

func add(ctx context.Context, in *invocation) error {
	var board manifest.Peripheral
	in.StringVar(&board.Name, "name", "", "what the agent calls it (default: BOARD)")
	in.StringVar(&board.Transport, "transport", "", "what a board plugin drives (default: by PATH)")
	in.IntVar(&board.Baud, "baud", 0, "a serial port's speed (default 115200)")
	in.StringVar(&board.Chip, "chip", "", "a debug probe's target (default: by BOARD)")
	if err := in.parse(); err != nil {
		return err
	}
	board.Board, board.Path = in.Arg(0), in.Arg(1)
	name := cmp.Or(board.Name, board.Board)
	boards, err := in.boards(ctx)
	if err != nil {
		return err
	}
	for _, other := range boards {
		if strings.EqualFold(other.Name, name) {
			return fmt.Errorf("there is a board called %s; give this one another name with --name, or run `host peripheral remove %[1]s`", other.Name)
		}
	}
	enable := &reefv1.ConfigChange{Key: []string{"peripherals", "enabled"}, Json: "true"}
	if err := in.edit(ctx, func(entries []any) []any { return append(entries, board) }, enable); err != nil {
		return err
	}
	_, err = fmt.Printf("Added %s. The agent can use it from its next message.\n", name)
	return err
}

func remove(ctx context.Context, in *invocation) error {
	if err := in.parse(); err != nil {
		return err
	}
	boards, err := in.boards(ctx)
	i := slices.IndexFunc(boards, func(board configured) bool { return strings.EqualFold(board.Name, in.Arg(0)) })
	switch {
	case err != nil:
		return err
	case i < 0:
		return fmt.Errorf("no board is called %q; see `host peripheral list`", in.Arg(0))
	case boards[i].entry < 0:
		return fmt.Errorf("%s is described in [hardware]; run `host config set hardware.transport none`", boards[i].Name)
	}
	err = in.edit(ctx, func(entries []any) []any { return slices.Delete(entries, min(i, len(entries)), min(i+1, len(entries))) })
	if err == nil {
		_, err = fmt.Printf("Removed %s.\n", boards[i].Name)
	}
	return err
}
