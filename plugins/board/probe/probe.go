// Package probe is the board plugin for a chip behind a debug probe, which it reaches with probe-rs.
package probe

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/board/internal/pins"
	"github.com/reef/reef/plugins/internal/hardware/probers"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

const (
	defaultLength = 128
	// A row of the dump shows rowBytes in at most rowSize bytes.
	rowBytes, rowSize = 16, len("0x0123456789abcdef:\n") + 3*16
)

// Plugin describes the board plugin.
func Plugin() sdk.Plugin {
	b := &board{}
	return sdk.Plugin{
		Name:        "board-probe",
		Kind:        manifest.Board,
		Version:     "0.1.0",
		Description: "Chips behind a debug probe",
		Transport: manifest.Transport{
			Name: probers.Transport, Programs: []string{probers.Program},
			// A probe has no lasting name among the USB devices.
			System: []manifest.Folder{{Path: "/dev/bus/usb", Access: manifest.Write}, {Path: "/sys", Access: manifest.Read}},
		},
		Config: &b.settings,
		Tools: []sdk.Tool{
			sdk.NewTool(pins.BoardInfo, b.info),
			sdk.NewTool(pins.MemoryMap, b.memoryMap),
			sdk.NewTool(sdk.ToolInfo{
				Name: "hardware_memory_read", Description: "Read a chip's memory or registers through a debug probe.", Effect: manifest.Reads, Repeatable: true,
			}, b.read),
		},
	}
}

type board struct {
	settings manifest.Peripheral
	// attached is held while probe-rs has the probe, which serves one program at a time.
	attached sync.Mutex
}

func (b *board) info(ctx context.Context, _ *sdk.Call, _ struct{}) (string, error) {
	target := probers.TargetOf(b.settings)
	probes, err := probers.Probes(ctx)
	if err == nil && len(probes) == 0 {
		err = errors.New("no debug probe is plugged in")
	}
	text := pins.Describe(&b.settings, target.Chip, err)
	if err == nil {
		text += ", as far as a probe is: " + strings.Join(probes, "; ")
	}
	return text, nil
}

func (b *board) memoryMap(ctx context.Context, _ *sdk.Call, _ struct{}) (string, error) {
	return probers.Describe(ctx, probers.TargetOf(b.settings).Chip)
}

type readArguments struct {
	Address string `json:"address,omitempty" default:"0x20000000" jsonschema:"Hex starts with 0x."`
	Length  int    `json:"length,omitempty" default:"128" min:"1" max:"65536" jsonschema:"In bytes."`
}

func (args readArguments) start() (uint64, error) {
	text, base := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(args.Address)), "_", ""), 10
	if digits, hex := strings.CutPrefix(text, "0x"); hex {
		text, base = digits, 16
	} else if text == "" {
		return 0x20000000, nil
	}
	address, err := strconv.ParseUint(text, base, 64)
	// 08000000 is hex without its mark, and as a decimal it would be somewhere else.
	if err != nil || base == 10 && text[0] == '0' && address > 0 || address > math.MaxInt64 {
		return 0, fmt.Errorf("%.40q is no address; write one as 0x20000000", args.Address)
	}
	return address, nil
}

func (b *board) read(ctx context.Context, call *sdk.Call, args readArguments) (string, error) {
	const roomForNote = 2
	address, err := args.start()
	if err != nil {
		return "", err
	}
	if args.Length <= 0 {
		args.Length = defaultLength
	}
	length := min(args.Length, max(call.MaxOutput/rowSize-roomForNote, 1)*rowBytes)
	b.attached.Lock()
	defer b.attached.Unlock()
	data, err := probers.TargetOf(b.settings).Read(ctx, address, length)
	if err != nil {
		return "", err
	}
	var dump strings.Builder
	for at := 0; at < length; at += rowBytes {
		fmt.Fprintf(&dump, "0x%08x: % x\n", address+uint64(at), data[at:min(at+rowBytes, length)])
	}
	if length < args.Length {
		fmt.Fprintf(&dump, "For the rest, read %d bytes at %#x.", args.Length-length, address+uint64(length))
	}
	return dump.String(), nil
}
