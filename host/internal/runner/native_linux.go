package runner

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/sandbox"
)

const (
	programFolders = "/usr /bin /sbin /lib /lib32 /lib64 /opt /snap /nix/store /gnu/store /run/current-system/sw /home/linuxbrew/.linuxbrew"
	// resolv.conf is named because it is often a link into /run.
	settingFolders = "/etc /etc/resolv.conf /var/lib/dpkg /var/cache/fontconfig /sys/block /sys/bus /sys/class /sys/devices /sys/fs/cgroup /sys/kernel/mm"
)

// The Landlock versions that first governed each thing.
const (
	governsTruncation      = 3
	governsSignals         = 6
	governsAbstractSockets = 6
	governsSocketFiles     = 9
)

// executable still works after an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confinesAlone reports whether files are confined even without namespaces.
func confinesAlone() bool { return sandbox.LandlockVersion() >= governsTruncation }

// enforce turns the job's view into what the keeper will ask of the kernel.
func (j *job) enforce(network bool) {
	v := j.View
	for name := range strings.FieldsSeq("null zero full random urandom tty") {
		v["/dev/"+name] = device
	}
	version := sandbox.LandlockVersion()
	j.Grant = &sandbox.Grant{Network: network || j.Namespaces}
	if j.Namespaces {
		v.sealMissing()
		v.pin()
		for path := range strings.FieldsSeq(scratchFolders) {
			if v.at(path) == hidden {
				v[path] = scratch
			}
		}
		v[j.Temp], v["/proc"], v["/dev/pts"] = scratch, processes, terminals
		j.Grant.List = []string{"/"}
		// Socket files outside the view aren't there, and abstract sockets belong to a network.
		j.Grant.NoUnixSockets = network && version < governsAbstractSockets
	} else {
		v[j.Temp], v["/proc"] = writable, readable
		v.carve()
		j.Grant.List = v.with(listable)
		j.Grant.NoUnixSockets = version < governsSocketFiles
	}
	j.Grant.Read = v.with(readable, processes)
	j.Grant.Write = v.with(writable, device, scratch, terminals)
}

func probeNamespaces() error {
	j := newJob("/")
	j.View["/usr"], j.Namespaces, j.Offline = readable, true, true
	j.enforce(false)
	_, err := j.run(context.Background(), io.Discard)
	return err
}

func nativeConfinement(namespaces error) (string, []string) {
	return linuxConfinement(sandbox.LandlockVersion(), namespaces)
}

func linuxConfinement(landlock int, namespaces error) (mechanism string, gaps []string) {
	const (
		getLandlock   = "Boot Linux 5.13 or later with landlock in its lsm= list."
		getNamespaces = "Allow this program user namespaces, as docs/commands.md shows."
	)
	gap := func(applies bool, text ...string) {
		if applies {
			gaps = append(gaps, strings.Join(text, " "))
		}
	}
	if namespaces == nil {
		gap(landlock == 0, "This kernel has no Landlock, so only namespaces limit the files that commands reach.", getLandlock)
		gap(landlock < governsAbstractSockets, "Commands with network access can't open Unix sockets, even in their roots. Linux 6.12 lifts this.")
		if landlock == 0 {
			return "namespaces", gaps
		}
		return "landlock and namespaces", gaps
	}
	gap(true, fmt.Sprintf("Commands get no namespaces (%v). They see other processes' command lines, can change the modes and times of files outside their roots,", namespaces),
		"have no /tmp, /dev/shm or terminals, and need network access to use loopback.", getNamespaces)
	gap(landlock < governsSignals, "Commands can signal your other processes, and so outlive their time limit.", getNamespaces)
	gap(landlock < governsSocketFiles, "Commands can't open Unix sockets, even in their roots.", getNamespaces)
	if landlock == 0 {
		return "none", slices.Insert(gaps, 0, "This kernel has no Landlock, so commands can reach every file that you can. "+getLandlock)
	}
	gap(landlock < governsTruncation, "Commands can empty files outside their roots. Linux 6.2 prevents this.")
	gap(true, "Where a root holds a hidden path, commands can list the names in it, and can't add files to the folders above it.", getNamespaces)
	return "landlock", gaps
}
