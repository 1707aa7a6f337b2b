package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/system"
)

const (
	runPrefix = "reef-run-"
	// maxParent leaves room, in the 104 bytes of a socket's path on macOS, for the names that go below it.
	maxParent = 103 - len("/"+runPrefix+"4294967295/plugin-dir4294967295/plugin4294967295")
)

// runDir is this process's 0700 folder of sockets. It is locked while the process lives.
type runDir struct {
	once sync.Once
	dir  string
	lock *os.File
	err  error
}

func (r *runDir) path() (string, error) {
	r.once.Do(func() {
		if r.dir, r.err = createRunDir(); r.err == nil {
			r.lock, r.err = lockDir(r.dir)
		}
	})
	return r.dir, r.err
}

// createRunDir prefers memory to disk, where each socket costs writes that the journal's next sync waits for.
func createRunDir() (string, error) {
	var last error
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm", os.TempDir(), "/tmp"} {
		if !filepath.IsAbs(parent) || len(parent) > maxParent && runtime.GOOS != "windows" {
			continue
		}
		dir, err := os.MkdirTemp(parent, runPrefix)
		if last = err; err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("there is no folder for sockets (%w); set XDG_RUNTIME_DIR to a short, writable one", errors.Unwrap(last))
}

func lockDir(dir string) (*os.File, error) {
	path, flags := system.FolderLock(dir)
	file, err := system.OpenNoFollow(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := system.Lock(file, system.Try); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// remove deletes this process's folder, and those that killed hosts left beside it.
func (r *runDir) remove() {
	r.once.Do(func() { r.err = errClosed })
	if r.err != nil {
		return
	}
	_ = r.lock.Close() // Windows removes no open file.
	_ = os.RemoveAll(r.dir)

	parent := filepath.Dir(r.dir)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), runPrefix) {
			continue
		}
		// A young folder may be one that its host hasn't locked yet.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		stale := filepath.Join(parent, entry.Name())
		if lock, err := lockDir(stale); err == nil {
			_ = lock.Close()
			_ = os.RemoveAll(stale)
		}
	}
}
