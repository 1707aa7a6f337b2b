package service

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

// listen stands in for systemd's end of the protocol, and returns what gives the next message.
func listen(t *testing.T) func() string {
	dir, err := os.MkdirTemp("", "reef") // t.TempDir is often too long for a socket's path.
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	conn, err := net.ListenPacket("unixgram", filepath.Join(dir, "notify"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	testkit.Must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	t.Setenv("NOTIFY_SOCKET", conn.LocalAddr().String())
	return func() string {
		buffer := make([]byte, 4096)
		n, _, err := conn.ReadFrom(buffer)
		testkit.Must(t, err)
		return string(buffer[:n])
	}
}

func TestAStatusCannotAddAField(t *testing.T) {
	next := listen(t)
	Ready("Serving\nMAINPID=1")
	Reloading()
	Stopping()
	testkit.Equal(t, next(), "READY=1\nSTATUS=Serving MAINPID=1")
	testkit.Equal(t, strings.HasPrefix(next(), "RELOADING=1\n"), true)
	testkit.Equal(t, strings.HasPrefix(next(), "STOPPING=1\n"), true)
}

func TestTheWatchdogIsSilentWhileTheDaemonIsUnwell(t *testing.T) {
	next := listen(t)
	t.Setenv("WATCHDOG_PID", "")
	t.Setenv("WATCHDOG_USEC", "")
	Watchdog(t.Context(), nil)

	t.Setenv("WATCHDOG_USEC", "3000")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	checks := 0
	Watchdog(ctx, func() error {
		if checks++; checks == 1 {
			return nil
		} else if checks == 4 {
			stop()
		}
		return errors.New("stuck")
	})
	Ready("")
	testkit.Equal(t, next(), "WATCHDOG=1")
	testkit.Equal(t, next(), "READY=1\nSTATUS=")
}
