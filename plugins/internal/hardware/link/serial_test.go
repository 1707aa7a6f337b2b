package link

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// serialBoard prints chatter before each reply.
func serialBoard(tb testing.TB, chatter int) (*Link, *os.File) {
	board, device, err := pty.Open()
	if err != nil {
		tb.Fatal(err)
	}
	l := New(Serial(device.Name(), 115200), Patience)
	tb.Cleanup(func() { l.Close(); _, _ = device.Close(), board.Close() })
	go func() {
		for lines := bufio.NewScanner(board); lines.Scan(); {
			var r request
			_ = json.Unmarshal(lines.Bytes(), &r)
			_, _ = fmt.Fprintln(board, strings.Repeat("{", chatter)+ok(r, 1))
		}
	}()
	return l, device
}

func TestClosingAPortLeavesDTRUp(t *testing.T) {
	l, device := serialBoard(t, 3*maxLine-10)
	settings, err := unix.IoctlGetTermios(int(device.Fd()), getTermios)
	if err != nil {
		t.Fatal(err)
	}
	settings.Cflag |= unix.HUPCL
	if err := unix.IoctlSetTermios(int(device.Fd()), setTermios, settings); err != nil {
		t.Fatal(err)
	}
	if result, err := l.Ask(t.Context(), "gpio_read", nil); result != "1" || err != nil {
		t.Fatalf("the read gave %q and %v", result, err)
	}
	l.Close()
	if settings, err = unix.IoctlGetTermios(int(device.Fd()), getTermios); err != nil || settings.Cflag&unix.HUPCL != 0 {
		t.Fatalf("the port would hang up: %v", err)
	}
}

func BenchmarkAsk(b *testing.B) {
	for _, chatter := range []int{0, 1 << 20} {
		b.Run(fmt.Sprintf("chatter=%d", chatter), func(b *testing.B) {
			l, _ := serialBoard(b, chatter)
			for b.Loop() {
				if _, err := l.Ask(b.Context(), "gpio_read", nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
