package runner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func (j *job) keeperAttributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if !j.Namespaces {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if j.Offline {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	// Root needs no user namespace, and in one would lose its rights over projects that others own.
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return attr
}

// isolate furnishes the keeper's new namespaces.
func (j *job) isolate() error {
	if !j.Namespaces {
		return nil
	}
	if os.Getpid() != 1 {
		return errors.New("the keeper shares the host's") // Going on would change the machine's own mounts.
	}
	if j.Offline {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("loopback: %w", err)
		}
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	return j.swapFileSystem()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// swapFileSystem replaces the root with an empty one into which only the view is mounted.
func (j *job) swapFileSystem() error {
	// The copies come first, or that of a root which holds the stage would include the stage.
	trees, err := j.View.copyTrees()
	if err != nil {
		return err
	}
	stage := j.Temp
	if err := mountEmpty(stage); err != nil {
		return err
	}
	var blanks []string
	if _, ok := j.View["/"]; !ok {
		blanks = []string{"/"}
	}
	for _, path := range j.View.paths() {
		tree, copied := trees[path]
		switch a := j.View[path]; {
		case copied:
			err = attach(tree, stage+path)
		case a == hidden:
			blanks = append(blanks, path)
			fallthrough
		case a >= scratch:
			err = j.mountNew(a, stage+path)
		}
		if err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	if err := pivot(stage); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	j.makeLinks()
	for _, path := range blanks {
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("sealing %s: %w", path, err)
		}
	}
	return nil
}

// copyTrees returns a detached mount for each entry that shows something of the host's.
func (v view) copyTrees() (map[string]int, error) {
	const locked = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV
	trees := map[string]int{}
	for path, a := range v {
		source, limits := path, uint64(locked)
		switch {
		case a >= scratch || a == hidden && isFolder(path):
			continue
		case a == hidden:
			source = os.DevNull // Where devices are off, it can't even be opened.
		case a == writable:
			limits = unix.MOUNT_ATTR_NODEV
		case a == device:
			limits = unix.MOUNT_ATTR_RDONLY
		}
		tree, err := copyTree(source, limits)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("opening %s: %w", path, err)
		}
		trees[path] = tree
	}
	return trees, nil
}

func copyTree(path string, limits uint64) (int, error) {
	// The path was real when the view was made. If it has a link now, another command swapped it.
	source, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(source) }()
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(source, "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return 0, err
	}
	return tree, unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: limits | unix.MOUNT_ATTR_NOSUID})
}

func attach(tree int, target string) error {
	defer func() { _ = unix.Close(tree) }()
	var stat unix.Stat_t
	if err := unix.Fstat(tree, &stat); err != nil {
		return err
	}
	// If a mount point is neither there nor made, the move says so.
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		_ = os.MkdirAll(target, 0o700)
	} else {
		_ = os.MkdirAll(filepath.Dir(target), 0o700)
		_ = unix.Mknod(target, unix.S_IFREG, 0)
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (j *job) mountNew(a access, target string) error {
	if err := os.MkdirAll(target, 0o700); err != nil {
		return err
	}
	const inert = unix.MS_NOSUID | unix.MS_NOEXEC
	switch {
	case a == processes && j.Nests:
		return unix.Mount("proc", target, "proc", inert|unix.MS_NODEV, "")
	case a == processes:
		return unix.Mount("proc", target, "proc", inert|unix.MS_NODEV|unix.MS_RDONLY, "")
	case a == terminals:
		return unix.Mount("devpts", target, "devpts", inert, "newinstance,ptmxmode=0666")
	}
	return mountEmpty(target)
}

func mountEmpty(target string) error {
	return unix.Mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700")
}

// pivot stacks the old root on the new one and lifts it off, as pivot_root(2) describes.
func pivot(root string) error {
	if err := unix.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.Chdir("/")
}

// makeLinks restores the names by which programs know things, such as /bin for /usr/bin.
// It fails, harmlessly, for each name that a mount has brought along.
func (j *job) makeLinks() {
	links := map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2", "/dev/ptmx": "pts/ptmx",
	}
	for name, target := range j.Links {
		_ = os.MkdirAll(target, 0o700) // The home folder is there even if nothing in it is.
		links[name] = target
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		_ = os.MkdirAll(filepath.Dir(name), 0o700)
		_ = os.Symlink(links[name], name)
	}
}
