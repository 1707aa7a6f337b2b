//go:build unix && !linux

package runner

import (
	"os"
	"runtime"
	"syscall"

	"github.com/reef/reef/host/internal/sandbox"
)

const (
	// /System is named in parts, because /System/Volumes/Data leads to every user's files.
	programFolders = `/usr /bin /sbin /opt /nix/store /System/Library /System/Cryptexes /System/Volumes/Preboot
		/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Perl /Library/Python /Library/Ruby /Applications/Xcode.app`
	settingFolders = "/etc /etc/resolv.conf /var/db/timezone /var/db/dyld /var/select"
)

func confinesAlone() bool { return runtime.GOOS == "darwin" }

func executable() (string, error) { return os.Executable() }

func (j *job) enforce(network bool) {
	if runtime.GOOS != "darwin" {
		j.View = nil
		return
	}
	j.View[j.Temp] = writable
	j.Argv = append(seatbelt(j.View, network), j.Argv...)
}

func nativeConfinement(error) (string, []string) {
	const useContainers = ` Set [runtime] kind = "docker" to close this gap.`
	if runtime.GOOS != "darwin" {
		return "none", []string{"Reef has no sandbox for " + runtime.GOOS + ", so commands can reach every file and host that you can." + useContainers}
	}
	return "seatbelt", []string{
		"A process that starts a session of its own outlives its command, though still confined." + useContainers,
		"Commands need network access to use loopback, and can see the names and sizes of files outside their roots." + useContainers,
	}
}

// Namespaces and the adoption of orphans are Linux's alone.

func (*job) keeperAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
func (*job) isolate() error                         { return nil }
func probeNamespaces() error                        { return errNamespaces }
func adoptOrphans() error                           { return nil }
func reapOrphans(*sandbox.Process)                  {}
func killOrphans()                                  {}
