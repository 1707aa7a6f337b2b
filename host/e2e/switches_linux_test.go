package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestASerialPortGetsItsSpeed(t *testing.T) {
	for config, want := range map[string]uint32{
		"[hardware]\nenabled = true\ntransport = 'serial'\nserial_port = %q":                          unix.B115200,
		"[hardware]\nenabled = true\ntransport = 'serial'\nserial_port = %q\nbaud_rate = 9600":        unix.B9600,
		"[peripherals]\nenabled = true\n[[peripherals.boards]]\nboard = 'a'\npath = %q\nbaud = 57600": unix.B57600,
	} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			board, port, err := pty.Open()
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _, _ = board.Close(), port.Close() })
			f := newFixture(t, fmt.Sprintf(config, port.Name()))
			go func() {
				var request struct{ ID string }
				for requests := json.NewDecoder(board); requests.Decode(&request) == nil; {
					_, _ = fmt.Fprintf(board, `{"id":%q,"ok":true,"result":"1"}`+"\n", request.ID)
				}
			}()
			f.matches(f.toolSays(calls("gpio_read", "pin", "4")), `^pin 4 of \w+ is 1$`)
			state, err := unix.IoctlGetTermios(int(port.Fd()), unix.TCGETS)
			if f.must(err); state.Cflag&unix.CBAUD != want {
				t.Errorf("the speed is %#o, want %#o", state.Cflag&unix.CBAUD, want)
			}
		})
	}
}
