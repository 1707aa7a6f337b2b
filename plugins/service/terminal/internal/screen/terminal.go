package screen

import (
	"context"
	"errors"
	"image"
	"io"
	"os"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/reef/reef/plugins/service/internal/display"
)

// Terminal is the process's own terminal, in raw mode.
type Terminal struct {
	Screen
	// Input carries keys and pastes. It is closed if the terminal goes away.
	Input <-chan uv.Event

	cooked *term.State
}

// Open takes over standard input for the rest of the process's life, and standard output until Close.
func Open() (*Terminal, error) {
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	input := make(chan uv.Event, 256)
	go func() {
		defer close(input)
		_ = uv.NewTerminalReader(os.Stdin, os.Getenv("TERM")).StreamEvents(context.Background(), input)
	}()
	t := &Terminal{Screen: Screen{out: os.Stdout, profile: display.Profile()}, Input: input, cooked: cooked}
	t.Measure()
	_, _ = io.WriteString(t.out, ansi.SetModeBracketedPaste) // Draw reports a broken terminal.
	return t, nil
}

// Measure reads the terminal's size.
func (t *Terminal) Measure() {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 { // A serial console doesn't know its size.
		width, height = 80, 24
	}
	t.resize(width, height)
}

// Close shows what was printed, removes the live rows, and leaves the terminal as it was found.
func (t *Terminal) Close() error {
	err := t.Draw(Frame{Cursor: &image.Point{}})
	_, _ = io.WriteString(t.out, ansi.ResetModeBracketedPaste)
	return errors.Join(err, term.Restore(int(os.Stdin.Fd()), t.cooked))
}
