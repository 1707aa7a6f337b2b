// Package firmware has the plugins for boards whose firmware speaks the JSON protocol.
package firmware

import (
	"context"
	"fmt"
	"strconv"

	"github.com/reef/reef/plugins/board/internal/pins"
	"github.com/reef/reef/plugins/internal/hardware/link"
	"github.com/reef/reef/plugins/internal/hardware/models"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// Serial describes the plugin for a serial port. It keeps the port, since some adapters restart their board at each opening.
func Serial() sdk.Plugin {
	p := describe(manifest.Transport{Name: "serial", Device: true, Stays: true}, func(board manifest.Peripheral) link.Dial {
		return link.Serial(board.Path, board.Baud)
	})
	p.Description = "Boards on a serial port"
	return p
}

// WebSocket describes the plugin for a board on the network.
func WebSocket() sdk.Plugin {
	p := describe(manifest.Transport{Name: "websocket", Prefixes: []string{"ws://", "wss://"}}, func(board manifest.Peripheral) link.Dial {
		return link.WebSocket(board.Path)
	})
	p.Description, p.Permissions.Network = "Boards behind a WebSocket", true
	return p
}

func describe(transport manifest.Transport, dial func(manifest.Peripheral) link.Dial) sdk.Plugin {
	b := &board{}
	return sdk.Plugin{
		Name:        "board-" + transport.Name,
		Kind:        manifest.Board,
		Version:     "0.1.0",
		Permissions: manifest.Permissions{Datasheets: true},
		Transport:   transport,
		Config:      &b.settings,
		Start: func(context.Context, sdk.Env) error {
			b.link = link.New(dial(b.settings), link.Patience)
			return nil
		},
		Tools: append(pins.Tools(&b.settings, b), sdk.NewTool(pins.BoardInfo, b.info), sdk.NewTool(pins.MemoryMap, b.memoryMap)),
	}
}

type board struct {
	settings manifest.Peripheral
	link     *link.Link
}

func (b *board) Read(ctx context.Context, pin int) (int, error) {
	result, err := b.link.Ask(ctx, "gpio_read", map[string]int{"pin": pin})
	if err != nil {
		return 0, err
	} else if result != "0" && result != "1" {
		return 0, fmt.Errorf("it gave %.80q, which is neither 0 nor 1", result)
	}
	return strconv.Atoi(result)
}

func (b *board) Write(ctx context.Context, pin, level int) error {
	_, err := b.link.Ask(ctx, "gpio_write", map[string]int{"pin": pin, "value": level})
	return err
}

func (b *board) Capabilities(ctx context.Context) (string, error) {
	capabilities, err := b.link.Capabilities(ctx)
	return capabilities.String(), err
}

func (b *board) info(ctx context.Context, _ *sdk.Call, _ struct{}) (string, error) {
	return pins.Describe(&b.settings, models.Of(b.settings.Board).Title, b.link.Check(ctx)), nil
}

func (b *board) memoryMap(context.Context, *sdk.Call, struct{}) (string, error) {
	model := models.Of(b.settings.Board)
	if model.Memory == "" {
		return "", fmt.Errorf("the memory map of the type %s isn't known; its datasheet has it, and so may `host hardware info --chip CHIP`", model.Type)
	}
	return model.Title + ", going by its type:\n" + model.Memory, nil
}
