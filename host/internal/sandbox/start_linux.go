package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const timerSlack = 500 * time.Microsecond

// startConfined confines one thread, starts the child from it, and lets the thread die.
// The child inherits the limits whether or not it cooperates, and the host keeps none of them.
func startConfined(cmd *exec.Cmd, grant *Grant) error {
	if grant == nil {
		return cmd.Start()
	}
	if cmd.Stdin == nil { // Start would open it too late.
		null, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer null.Close()
		cmd.Stdin = null
	}
	return onDoomedThread(func() error {
		if err := confineThread(grant); err != nil {
			return fmt.Errorf("confining it: %w", err)
		}
		// A starting Go program polls every 20 µs. Inherited slack lets the kernel merge those wake-ups.
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack.Nanoseconds()), 0, 0, 0)
		return cmd.Start()
	})
}

func onDoomedThread(f func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread never exits. Holding it makes the runtime choose another.
			defer runtime.UnlockOSThread()
			result <- onDoomedThread(f)
			return
		}
		result <- f()
	}()
	return <-result
}

// confineThread limits the calling thread, and whatever it starts or becomes, for good.
func confineThread(grant *Grant) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return errors.Join(restrictPaths(grant), dropCapabilities(), filterSyscalls(grant))
}

// dropCapabilities leaves root only its rights over files, which Landlock bounds.
// With no_new_privs set, executing a program doesn't bring the others back.
func dropCapabilities() error {
	const overFiles = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & overFiles
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// killOnHangup has the kernel kill a process group when the other end of its pipe closes, as it does
// however the host ends. Pdeathsig would reach only the leader, and would fire when the doomed thread exits.
func killOnHangup(lifeline *os.File, group int) error {
	for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		// ESRCH means that the group has ended already.
		if _, err := unix.FcntlInt(lifeline.Fd(), setting[0], setting[1]); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}
