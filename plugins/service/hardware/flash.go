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
		return recipe{compiler: "arm-none-eabi-gcc", product: "nucleo.elf", commands: throughProbe(board)}, nil
	case board.Transport == probers.Transport || board.Chip != "":
		return recipe{commands: throughProbe(board)}, nil
	}
	return recipe{}, fmt.Errorf("Reef can't flash the type %q; it can %s, and any chip behind a probe", board.Board, flashable()) //nolint:staticcheck // A name.
}

func throughProbe(board manifest.Peripheral) func(string) [][]string {
	target := probers.TargetOf(board)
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

// choose never guesses among boards, since flashing erases one.
func choose(boards []configured, name, port string) (manifest.Peripheral, error) {
	named := slices.DeleteFunc(slices.Clone(boards), func(board configured) bool {
		return name != "" && !strings.EqualFold(board.Name, name) || name == "" && port != "" && board.Path != port && !sameFile(board.Path, port)
	})
	switch {
	case len(named) == 1:
		return named[0].Peripheral, nil
	case name != "":
		return manifest.Peripheral{Board: name, Name: name}, nil
	}
	return manifest.Peripheral{}, fmt.Errorf("name the board: one that `host peripheral list` shows, or one of the types %s", flashable())
}

func flash(ctx context.Context, in *invocation) error {
	port := in.StringP("port", "p", "", "its serial port (default: the configured one)")
	file := in.String("file", "", "flash this in place of Reef's firmware")
	if err := in.parse(); err != nil {
		return err
	}
	boards, err := in.boards(ctx)
	if err != nil {
		return err
	}
	board, err := choose(boards, in.Arg(0), *port)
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
