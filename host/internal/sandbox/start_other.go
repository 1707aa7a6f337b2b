//go:build unix && !linux

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// Mechanism names what confines processes on this machine, or says why nothing does.
func Mechanism() (string, error) { return "", fmt.Errorf("%s has no Landlock", runtime.GOOS) }

func startConfined(cmd *exec.Cmd, _ *Grant) error { return cmd.Start() }

// killOnHangup has no counterpart here. The SDK makes a plugin exit when its parent changes.
func killOnHangup(*os.File, int) error { return nil }
