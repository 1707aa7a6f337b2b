package sandbox

import (
	"errors"
	"os/exec"

	"github.com/reef/reef/proto/system"
)

// Mechanism names what confines processes on this machine, or says why nothing does.
func Mechanism() (string, error) { return "", errors.New("windows has no Landlock") }

// startGroup starts cmd in a job object, which ends with this process. Nothing confines it.
func startGroup(cmd *exec.Cmd, _ *Grant) (kill, release func(), err error) {
	release, err = system.StartGroup(cmd)
	return release, release, err
}
