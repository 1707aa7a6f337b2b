package sandbox

import (
	"errors"
	"fmt"
	"sync"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readAccess = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	// fileAccess is what a rule may grant on something other than a folder.
	fileAccess = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSWriteFile |
		landlock.AccessFSTruncate | landlock.AccessFSIoctlDev | landlock.AccessFSResolveUnix
	writeAccess = ^uint64(landlock.AccessFSMakeChar | landlock.AccessFSMakeBlock)
)

// abi is the kernel's Landlock version, or 0 if it has none.
var abi = sync.OnceValue(func() int {
	version, err := landlock.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
})

// Mechanism names what confines processes on this machine, or says why nothing does.
func Mechanism() (string, error) {
	if abi() == 0 {
		return "", errors.New("this kernel has no Landlock")
	}
	return "landlock", nil
}

// LandlockVersion is the version of the kernel's Landlock interface, or 0 if it has none.
func LandlockVersion() int { return abi() }

// governed is everything that a Landlock version can deny.
func governed(version int) landlock.RulesetAttr {
	attr := landlock.RulesetAttr{HandledAccessFS: landlock.AccessFSMakeSym<<1 - 1}
	if version >= 2 {
		attr.HandledAccessFS |= landlock.AccessFSRefer
	}
	if version >= 3 {
		attr.HandledAccessFS |= landlock.AccessFSTruncate
	}
	if version >= 5 {
		attr.HandledAccessFS |= landlock.AccessFSIoctlDev
	}
	if version >= 6 {
		attr.Scoped = landlock.ScopeAbstractUnixSocket | landlock.ScopeSignal
	}
	if version >= 9 {
		attr.HandledAccessFS |= landlock.AccessFSResolveUnix
	}
	return attr
}

// restrictPaths uses the system calls, because the library's own rules apply to every thread at once.
func restrictPaths(grant *Grant) error {
	if abi() == 0 {
		return nil
	}
	attr := governed(abi())
	if grant.AbstractSockets {
		attr.Scoped &^= landlock.ScopeAbstractUnixSocket
	}
	ruleset, err := landlock.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(ruleset) }()
	for access, paths := range map[uint64][]string{
		landlock.AccessFSReadDir: grant.List, readAccess: grant.Read, writeAccess: grant.Write, landlock.AccessFSResolveUnix: grant.Sockets,
	} {
		for _, path := range paths {
			if err := allow(ruleset, path, access&attr.HandledAccessFS); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return landlock.LandlockRestrictSelf(ruleset, 0)
}

func allow(ruleset int, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // What can't be opened is left out of the grant, which is the safe side.
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	if access == 0 {
		return nil
	}
	return landlock.LandlockAddPathBeneathRule(ruleset, &landlock.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0)
}
