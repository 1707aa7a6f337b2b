package main

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// start replaces this process, unless there are two to watch. ACP is a part of the daemon, so it takes one beside the command.
func start(command []string, autoStart, acp bool) (status int, err error) {
	daemon, idle := []string{"host", "daemon"}, []string{"sleep", "infinity"}
	if len(command) == 0 {
		command = idle
	}
	switch {
	case autoStart && slices.Equal(command, idle):
		return 0, become(daemon)
	case !acp || isDaemon(command):
		return 0, become(command)
	}
	return runBoth(daemon, command)
}

func isDaemon(command []string) bool {
	if len(command) < 2 || !slices.Contains([]string{"host", "reef"}, filepath.Base(command[0])) {
		return false
	}
	return command[1] == "daemon" || command[1] == "gateway" && (len(command) == 2 || strings.HasPrefix(command[2], "-"))
}

func become(command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, command, os.Environ())
}

// runBoth stops each when the other ends, and gives the status of the first to end. If a signal stops both, it gives the command's.
func runBoth(daemonArgs, commandArgs []string) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	daemon, command := exec.Command(daemonArgs[0], daemonArgs[1:]...), exec.Command(commandArgs[0], commandArgs[1:]...)
	daemon.Stdout, daemon.Stderr = os.Stderr, os.Stderr
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Or it would get a terminal's Ctrl-C twice, and not drain.
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		return 0, err
	}
	if err := daemon.Start(); err != nil {
		_ = command.Process.Kill()
		return 0, err
	}
	ended := make(chan *exec.Cmd)
	for _, cmd := range []*exec.Cmd{daemon, command} {
		go func() {
			_ = cmd.Wait() // The state says it all.
			ended <- cmd
		}()
	}
	decisive := command
	for running, stopping := 2, false; running > 0; stopping = true {
		select {
		case cmd := <-ended:
			if running--; stopping {
				continue // A second signal would cut the daemon's draining short.
			}
			decisive = cmd
		case <-signals:
		}
		_ = daemon.Process.Signal(syscall.SIGTERM) // Either may have ended.
		_ = command.Process.Signal(syscall.SIGTERM)
	}
	return exitStatus(decisive), nil
}

// exitStatus is what a shell would give.
func exitStatus(cmd *exec.Cmd) int {
	const signalled = 128
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return signalled + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
