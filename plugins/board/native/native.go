// Package native is the board plugin for the machine's own pins, as on a Raspberry Pi.
package native

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/board/internal/pins"
	"github.com/reef/reef/plugins/internal/hardware/models"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// headerPins is how many of a Raspberry Pi's lines lead to its header. The others work such things as its SD card.
const headerPins = 28

// chip is a GPIO controller.
type chip interface {
	label() string
	lines() int
	// describe gives a line's name, and whatever holds it.
	describe(pin int) (name, holder string, err error)
	// peek reads a line, and leaves its direction as it is.
	peek(pin int) (int, error)
	// drive makes a line an output, for as long as the process lives.
	drive(pin, level int) (output, error)
}

type output interface {
	Value() (int, error)
	SetValue(int) error
}

// Plugin describes the board plugin.
func Plugin() sdk.Plugin { return describe(openChip) }

func describe(open func(path string) (chip, error)) sdk.Plugin {
	b := &board{open: open, outputs: map[int]output{}}
	return sdk.Plugin{
		Name:        "board-native",
		Kind:        manifest.Board,
		Version:     "0.1.0",
		Description: "This machine's own GPIO pins",
		Permissions: manifest.Permissions{Datasheets: true},
		Transport: manifest.Transport{
			Name: "native", Prefixes: []string{"/dev/gpiochip"}, DefaultPath: "/dev/gpiochip0", Device: true,
			Stays:  true,                                                             // The kernel promises an output's level only while it is held.
			System: []manifest.Folder{{Path: "/sys/devices", Access: manifest.Read}}, // The library checks the device's number there.
		},
		Config: &b.settings,
		Tools:  append(pins.Tools(&b.settings, b), sdk.NewTool(pins.BoardInfo, b.info)),
	}
}

type board struct {
	settings manifest.Peripheral
	open     func(path string) (chip, error)

	mu      sync.Mutex
	chip    chip
	pins    int
	outputs map[int]output
}

// connect opens the chip if it isn't open, and checks that it has some pins. The mutex must be held.
func (b *board) connect(wanted ...int) error {
	if b.chip == nil {
		opened, err := b.open(b.settings.Path)
		if err != nil {
			return err
		}
		b.chip, b.pins = opened, opened.lines()
	}
	if strings.HasPrefix(strings.ToLower(b.settings.Board), "rpi") {
		// On a Pi 5 before Linux 6.6.45, gpiochip0 works the Wi-Fi and the power button.
		if b.pins = min(b.pins, headerPins); !strings.HasPrefix(b.chip.label(), "pinctrl-") {
			return fmt.Errorf("%s is %s, not the header's controller; set the board's path, which on a Pi 5 may be /dev/gpiochip4", b.settings.Path, b.chip.label())
		}
	}
	for _, pin := range wanted {
		if pin >= b.pins {
			return fmt.Errorf("it has the pins 0 to %d", b.pins-1)
		}
	}
	return nil
}

// explain names what holds a line that couldn't be had.
func (b *board) explain(pin int, err error) error {
	if err == nil {
		return nil
	} else if _, holder, _ := b.chip.describe(pin); holder != "" {
		return fmt.Errorf("it is in use by %s", holder)
	}
	return err
}

func (b *board) Read(_ context.Context, pin int) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.connect(pin); err != nil {
		return 0, err
	} else if held := b.outputs[pin]; held != nil {
		return held.Value()
	}
	level, err := b.chip.peek(pin)
	return level, b.explain(pin, err)
}

func (b *board) Write(_ context.Context, pin, level int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.connect(pin); err != nil {
		return err
	} else if held := b.outputs[pin]; held != nil {
		return held.SetValue(level)
	}
	held, err := b.chip.drive(pin, level)
	if err == nil {
		b.outputs[pin] = held
	}
	return b.explain(pin, err)
}

func (b *board) Capabilities(context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.connect(); err != nil {
		return "", err
	}
	var items []string
	for pin := range b.pins {
		name, holder, err := b.chip.describe(pin)
		if err != nil {
			return "", err
		}
		item := strings.TrimSpace(fmt.Sprint(pin, " ", name))
		if holder != "" && b.outputs[pin] == nil {
			item += " (in use by " + holder + ")"
		}
		items = append(items, item)
	}
	return "Pins: " + strings.Join(items, ", "), nil
}

func (b *board) info(context.Context, *sdk.Call, struct{}) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	what, err := models.Of(b.settings.Board).Title, b.connect()
	if err == nil {
		what += ", with the controller " + b.chip.label()
	}
	return pins.Describe(&b.settings, what, err), nil
}
