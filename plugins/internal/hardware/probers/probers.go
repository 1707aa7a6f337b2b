// Package probers runs the command line of probe-rs.
package probers

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/reef/reef/plugins/internal/hardware/models"
	"github.com/reef/reef/proto/manifest"
)

// Program is the command line's name.
const Program = "probe-rs"

// Transport is that of a board behind a debug probe.
const Transport = "probe"

const patience = 30 * time.Second

// ErrMissing says that the program isn't there.
var ErrMissing = errors.New(Program + " isn't installed; https://probe.rs says how to install it")

// Target is a chip behind a probe.
type Target struct {
	Chip string
	// Probe is VID:PID or VID:PID:SERIAL, and may be empty if there is only one.
	Probe string
}

// TargetOf is that of a board.
func TargetOf(board manifest.Peripheral) Target {
	target := Target{Chip: cmp.Or(board.Chip, models.Of(board.Board).Chip, board.Board)}
	if board.Transport == Transport {
		target.Probe = board.Path
	}
	return target
}

// Command is the arguments of a subcommand that attaches to the target.
func (t Target) Command(name string, args ...string) []string {
	command := []string{name, "--non-interactive", "--chip=" + t.Chip}
	if t.Probe != "" {
		command = append(command, "--probe="+t.Probe)
	}
	return append(command, args...)
}

// Probes describes each probe that is plugged in.
func Probes(ctx context.Context) (probes []string, err error) {
	out, err := run(ctx, "list")
	for line := range strings.Lines(out) {
		if _, probe, listed := strings.Cut(line, "]: "); listed && line[0] == '[' {
			probes = append(probes, strings.TrimSpace(probe))
		}
	}
	return probes, err
}

// Describe gives a chip's cores and memory map. It needs no probe.
func Describe(ctx context.Context, chip string) (string, error) {
	return run(ctx, "chip", "info", "--", chip)
}

// Read gives the bytes at an address. It reads whole words where it can, since many registers allow nothing else.
func (t Target) Read(ctx context.Context, address uint64, length int) ([]byte, error) {
	width := 1
	if address%4 == 0 && length%4 == 0 {
		width = 4
	}
	out, err := run(ctx, t.Command("read", "b"+strconv.Itoa(8*width), fmt.Sprintf("%#x", address), strconv.Itoa(length/width))...)
	if err != nil {
		return nil, err
	}
	data := parseWords(out, width)
	if len(data) != length {
		return nil, fmt.Errorf("%s printed %.200q, which isn't %d bytes", Program, out, length)
	}
	return data, nil
}

// parseWords reads words in hex, little-endian. Newer versions start each line with an address and a colon.
func parseWords(out string, width int) (data []byte) {
	for field := range strings.FieldsSeq(out) {
		if strings.HasSuffix(field, ":") {
			continue
		}
		word, err := hex.DecodeString(field)
		if err != nil || len(word) != width {
			return nil
		}
		for i := range word {
			data = append(data, word[width-1-i])
		}
	}
	return data
}

func run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s gave no answer within %s", Program, patience))
	defer cancel()
	cmd := exec.CommandContext(ctx, Program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", ErrMissing
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case failed:
		return "", fmt.Errorf("%s failed: %.1000s", Program, cmp.Or(strings.Join(strings.Fields(string(exit.Stderr)), " "), exit.Error()))
	}
	return strings.TrimSpace(string(out)), err
}
