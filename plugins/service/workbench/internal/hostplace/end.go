package hostplace

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a program gets to end by itself.
const grace = 5 * time.Second

// endSession ends a leader and all that it has started. A shell ignores SIGTERM, and a stopped job sees nothing until it continues.
func endSession(leader int) {
	signal := func(signals ...syscall.Signal) bool {
		targets := members(leader)
		for _, target := range targets {
			for _, sig := range signals {
				_ = syscall.Kill(target, sig) // It may have ended since.
			}
		}
		return len(targets) > 0
	}
	signal(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT)
	for deadline, pause := time.Now().Add(grace), time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, 200*time.Millisecond) {
		if time.Sleep(pause); !signal() {
			return
		}
	}
	signal(syscall.SIGKILL)
}

// members are the living processes of a session. Without /proc, the leader's group stands for them.
func members(leader int) (pids []int) {
	entries, err := os.ReadDir("/proc")
	if err != nil && syscall.Kill(-leader, 0) == nil {
		return []int{-leader}
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if session, _ := unix.Getsid(pid); session == leader && !isZombie(entry.Name()) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isZombie(pid string) bool {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
