package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/hardware/link"
	"github.com/reef/reef/plugins/internal/hardware/models"
	"github.com/reef/reef/plugins/internal/hardware/probers"
	"github.com/reef/reef/proto/manifest"
)

const esp32Board = "esp32:esp32:esp32"

// recipe is how a board is flashed.
type recipe struct {
	// compiler builds Reef's firmware, and product is what that leaves in the build folder.
	compiler, product string
	needsPort         bool
	// commands put a file on the board.
	commands func(file string) [][]string
}

func recipeFor(board manifest.Peripheral, port string) (recipe, error) {
	switch firmware := models.Of(board.Board).Firmware; {
	case firmware == models.Uno:
		return recipe{"avr-gcc", "uno.hex", true, func(file string) [][]string {
			return [][]string{{"avrdude", "-p", "atmega328p", "-c", "arduino", "-b", "115200", "-P", port, "-D", "-U", "flash:w:" + file + ":a"}}
		}}, nil
	case firmware == models.Sketch && board.Transport != probers.Transport:
		return recipe{"arduino-cli", "sketch", true, func(file string) [][]string {
			if filepath.Ext(file) == ".bin" {
				return [][]string{{"arduino-cli", "upload", "--fqbn", esp32Board, "--port", port, "--input-file", file}}
			}
			return [][]string{{"arduino-cli", "compile", "--upload", "--fqbn", esp32Board, "--port", port, file}}
		}}, nil
	case firmware == models.Nucleo:
		target, err := targetAt(board, port, scan("/"))
		return recipe{compiler: "arm-none-eabi-gcc", product: "nucleo.elf", commands: throughProbe(target)}, err
	case board.Transport == probers.Transport || board.Chip != "":
		target, err := targetAt(board, port, nil)
		return recipe{commands: throughProbe(target)}, err
	}
	return recipe{}, fmt.Errorf("Reef can't flash the type %q; it can %s, and any chip behind a probe", board.Board, flashable()) //nolint:staticcheck // A name.
}

// targetAt refuses a board whose port is gone, since the only probe would then be another board's.
// If the port is among some devices, that device is taken for its probe, as a Nucleo's ST-Link is both.
func targetAt(board manifest.Peripheral, port string, devices []device) (probers.Target, error) {
	target := probers.TargetOf(board)
	if _, err := os.Stat(port); port != "" && err != nil {
		return target, fmt.Errorf("%s isn't plugged in (%w); nothing was changed", board.Name, err)
	}
	for _, d := range devices {
		if d.USB != "" && sameFile(d.Path, port) {
			target.Probe = strings.TrimSuffix(d.USB+":"+d.number, ":")
		}
	}
	return target, nil
}

func throughProbe(target probers.Target) func(string) [][]string {
	return func(file string) [][]string {
		download := target.Command("download", file)
		if filepath.Ext(file) == ".hex" {
			download = target.Command("download", "--binary-format=hex", file)
		}
		return [][]string{append([]string{probers.Program}, download...), append([]string{probers.Program}, target.Command("reset")...)}
	}
}

func flashable() string {
	var types []string
	for _, model := range models.All() {
		if model.Firmware != "" {
			types = append(types, model.Type)
		}
	}
	return strings.Join(types, ", ")
}

// choose never guesses among boards, since flashing erases one. A name outranks a type.
func choose(boards []configured, name, port string) (manifest.Peripheral, error) {
	fitting := slices.DeleteFunc(slices.Clone(boards), func(board configured) bool {
		return name != "" && !strings.EqualFold(board.Board, name) || port != "" && board.Path != port && !sameFile(board.Path, port)
	})
	switch named := slices.IndexFunc(boards, func(board configured) bool { return strings.EqualFold(board.Name, name) }); {
	case named >= 0:
		return boards[named].Peripheral, nil
	case len(fitting) == 1:
		return fitting[0].Peripheral, nil
	case len(fitting) > 1:
		return manifest.Peripheral{}, errors.New("that could be several boards; give the name of one, which `host peripheral list` shows")
	case name != "":
		return manifest.Peripheral{Board: name, Name: name}, nil
	}
	return manifest.Peripheral{}, fmt.Errorf("name the board: one that `host peripheral list` shows, or one of the types %s", flashable())
}

// flash takes the board that it is given, or else the command's operand.
func flash(board string) func(context.Context, *invocation) error {
	return func(ctx context.Context, in *invocation) error { return in.flash(ctx, board) }
}

func (in *invocation) flash(ctx context.Context, name string) error {
	port := in.StringP("port", "p", "", "its serial port (default: the configured one)")
	file := in.String("file", "", "flash this in place of Reef's firmware")
	if err := in.parse(); err != nil {
		return err
	}
	boards, err := in.boards(ctx)
	if err != nil {
		return err
	}
	board, err := choose(boards, cmp.Or(name, in.Arg(0)), *port)
	if err != nil {
		return err
	}
	if board.Transport == serial {
		*port = cmp.Or(*port, board.Path)
	}
	how, err := recipeFor(board, *port)
	if err != nil {
		return err
	}
	build, err := os.MkdirTemp("", "reef-firmware")
	if err != nil {
		return err
	}
	defer os.RemoveAll(build)
	commands, err := how.plan(board, *file, build)
	if err != nil {
		return err
	}
	if how.needsPort {
		if err := checkPort(ctx, *port); err != nil {
			return err
		}
	}
	return runAll(ctx, board.Name, commands)
}

// plan lists the commands to run, once it has found each program.
func (r recipe) plan(board manifest.Peripheral, file, build string) (commands [][]string, err error) {
	var needed []string
	switch {
	case file != "":
		if file, err = filepath.Abs(file); err == nil {
			_, err = os.Stat(file)
		}
	case r.product == "":
		err = fmt.Errorf("there is no firmware of Reef's for %s; give yours with --file", board.Name)
	default:
		var self string
		self, err = os.Executable()
		sources := filepath.Join(filepath.Dir(self), "hardware", "firmware")
		commands = [][]string{{"make", "-s", "-C", sources, "BUILD=" + build, models.Of(board.Board).Firmware}}
		file, needed = filepath.Join(build, r.product), []string{r.compiler}
	}
	if err != nil {
		return nil, err
	}
	commands = append(commands, r.commands(file)...)
	for _, command := range commands {
		needed = append(needed, command[0])
	}
	slices.Sort(needed)
	if missing := slices.DeleteFunc(slices.Compact(needed), installed); len(missing) > 0 {
		return nil, fmt.Errorf("to flash %s, install %s; nothing was changed", board.Name, strings.Join(missing, " and "))
	}
	return commands, nil
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// checkPort refuses one that an agent is using, whose reading would take the bootloader's answers.
func checkPort(ctx context.Context, port string) error {
	if port == "" {
		return errors.New("give the board's port with --port; `host hardware discover` lists them")
	}
	claimed, err := link.Claim(ctx, port)
	if err != nil {
		return err
	}
	return claimed.Close()
}

func runAll(ctx context.Context, board string, commands [][]string) error {
	for _, command := range commands {
		fmt.Fprintln(os.Stderr, "+", strings.Join(command, " "))
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s failed (%w), so flashing %s didn't finish", command[0], err, board)
		}
	}
	_, err := fmt.Printf("Flashed %s.\n", board)
	return err
}
