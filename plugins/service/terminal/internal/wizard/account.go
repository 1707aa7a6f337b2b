package wizard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"rsc.io/qr"

	"github.com/reef/reef/plugins/service/internal/ask"
	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

// LinkAccount shows the steps by which a channel signs in, until it has.
func LinkAccount(ctx context.Context, control reefv1.ControlClient, name string) error {
	steps, err := control.LinkChannel(ctx, &reefv1.ChannelName{Name: name})
	for err == nil {
		var step *reefv1.LinkStep
		if step, err = steps.Recv(); err == nil {
			err = showStep(step)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	succeeded(name + " is linked.")
	return nil
}

func showStep(step *reefv1.LinkStep) error {
	ask.Say("\n" + display.Clean(step.GetText()))
	if step.GetQr() == "" {
		return nil
	}
	code, err := qr.Encode(step.GetQr(), qr.L)
	if err == nil {
		_, err = fmt.Print(drawn(code))
	}
	return err
}

// drawn has two rows of the code in each line. It sets its own colours, since scanners want dark on light.
func drawn(code *qr.Code) string {
	const margin, blackOnWhite, reset = 4, "\x1b[30;107m", "\x1b[m"
	blocks := map[[2]bool]rune{{false, false}: ' ', {true, false}: '▀', {false, true}: '▄', {true, true}: '█'}
	var out strings.Builder
	for y := -margin; y < code.Size+margin; y += 2 {
		out.WriteString(blackOnWhite)
		for x := -margin; x < code.Size+margin; x++ {
			out.WriteRune(blocks[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		out.WriteString(reset + "\n")
	}
	return out.String()
}
