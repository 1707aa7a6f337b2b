// Package pins has the tools that every board with pins offers.
package pins

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/internal/hardware/datasheets"
	"github.com/reef/reef/plugins/internal/hardware/link"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// Driver reaches the pins of one board.
type Driver interface {
	Read(ctx context.Context, pin int) (level int, err error)
	// Write fails with a [link.UnsureError] if the pin may have been set all the same.
	Write(ctx context.Context, pin, level int) error
	// Capabilities lists the pins.
	Capabilities(ctx context.Context) (string, error)
}

// The tools that boards of all kinds share are described once, since the model sees only one description.
var (
	Capabilities = sdk.ToolInfo{Name: "hardware_capabilities", Description: "List a board's GPIO pins, their names and its LED.", Effect: manifest.Reads, Repeatable: true}
	BoardInfo    = sdk.ToolInfo{Name: "hardware_board_info", Description: "Show a board's type and chip, and whether it is connected.", Effect: manifest.Reads, Repeatable: true}
	MemoryMap    = sdk.ToolInfo{Name: "hardware_memory_map", Description: "Show where a board's flash and RAM are.", Effect: manifest.Reads}
)

type readArguments struct {
	Pin string `json:"pin" jsonschema:"Its number, or a name such as red LED."`
}

type writeArguments struct {
	readArguments
	Value int `json:"value" min:"0" max:"1" jsonschema:"1 is high, 0 is low."`
}

type tools struct {
	board  *manifest.Peripheral
	driver Driver
}

// Tools are gpio_read, gpio_write and hardware_capabilities. The plugin needs Permissions.Datasheets.
func Tools(board *manifest.Peripheral, driver Driver) []sdk.Tool {
	t := tools{board, driver}
	return []sdk.Tool{
		sdk.NewTool(sdk.ToolInfo{Name: "gpio_read", Description: "Read a board's GPIO pin, as of a button or sensor.", Effect: manifest.Reads, Repeatable: true}, t.read),
		sdk.NewTool(sdk.ToolInfo{Name: "gpio_write", Description: "Set a board's GPIO pin, to turn an LED or relay on or off.", Effect: manifest.Writes}, t.write),
		sdk.NewTool(Capabilities, t.capabilities),
	}
}

func (t tools) read(ctx context.Context, call *sdk.Call, args readArguments) (string, error) {
	pin, err := t.names(call).resolve(args.Pin)
	if err != nil {
		return "", err
	}
	level, err := t.driver.Read(ctx, pin.number)
	if err != nil {
		return "", fmt.Errorf("%s wasn't read: %w", pin, err)
	}
	return fmt.Sprintf("%s is %d", pin, level), nil
}

func (t tools) write(ctx context.Context, call *sdk.Call, args writeArguments) (string, error) {
	pin, err := t.names(call).resolve(args.Pin)
	if err != nil {
		return "", err
	}
	err = t.driver.Write(ctx, pin.number, args.Value)
	if _, unsure := errors.AsType[*link.UnsureError](err); unsure {
		return "", fmt.Errorf("whether %s was set is unknown: the command was sent once, and then %w; read the pin before you write it again", pin, err)
	} else if err != nil {
		return "", fmt.Errorf("%s wasn't set: %w", pin, err)
	}
	return fmt.Sprintf("%s is set to %d", pin, args.Value), nil
}

func (t tools) capabilities(ctx context.Context, call *sdk.Call, _ struct{}) (string, error) {
	text, err := t.driver.Capabilities(ctx)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.board.Name, err)
	}
	aliases, err := t.names(call).aliases()
	if len(aliases) > 0 {
		text += "\nNames: " + datasheets.List(aliases)
	}
	return text, err
}

func (t tools) names(call *sdk.Call) names { return names{t.board, call.Datasheets} }

// Describe is the result of hardware_board_info. absent is why the board can't be reached, if it can't.
func Describe(board *manifest.Peripheral, what string, absent error) string {
	state := "yes"
	if absent != nil {
		state = "no: " + absent.Error()
	}
	return strings.Join([]string{"Board: " + board.Name, "Type: " + what, "Transport: " + board.Transport, "Connected: " + state}, "\n")
}
