package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/reef/reef/proto/pause"
)

const (
	// LeaseDir is the lease's folder in the data directory.
	LeaseDir = ".cc-web-server.lease"

	heartbeat = time.Second
	stale     = 4 * heartbeat
)

// The ways in which a lease fails.
var (
	ErrInUse     = errors.New("data_dir_in_use")
	ErrLeaseLost = errors.New("the lease on the data directory is lost")
)

// Lease is the right to write a data directory. The kernel holds a lock for exactly as long as its owner's process lives,
// and a heartbeat speaks for an owner on another machine, which a network's file system may not show that lock.
type Lease struct {
	lock *flock.Flock
	// file holds the token. Its time is the heartbeat.
	file  string
	token []byte
}

// TakeLease fails with [ErrInUse] if another process has it. After a crash, it waits until the heartbeat is stale.
func TakeLease(ctx context.Context, dataDir string) (*Lease, error) {
	dir := filepath.Join(dataDir, LeaseDir)
	if err := errors.Join(makePrivate(dataDir), makePrivate(dir)); err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // It is only for the message.
	l := &Lease{
		lock: flock.New(filepath.Join(dir, "lock")), file: filepath.Join(dir, "owner"),
		token: fmt.Appendf(nil, "process %d on %s, since %s\n%s\n", os.Getpid(), host, time.Now().Format(time.DateTime), rand.Text()),
	}
	free, err := l.lock.TryLock()
	if free {
		free, err = l.awaitSilence(ctx)
	}
	switch {
	case err == nil && !free:
		token, _ := os.ReadFile(l.file)
		owner, _, _ := bytes.Cut(token, []byte("\n"))
		err = fmt.Errorf("%w: another server has %s (%s); stop it, or choose another --data-dir", ErrInUse, dataDir, owner)
	case err == nil:
		err = renameio.WriteFile(l.file, l.token, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, l.lock.Close())
	}
	return l, nil
}

// awaitSilence reports whether the last owner's heartbeat, if there is one, has stopped.
func (l *Lease) awaitSilence(ctx context.Context) (bool, error) {
	last, err := os.Stat(l.file)
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if pause.For(ctx, min(stale, stale-time.Since(last.ModTime()))) != nil {
		return false, ctx.Err()
	}
	now, err := os.Stat(l.file)
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	}
	return err == nil && now.ModTime().Equal(last.ModTime()), err
}

// Keep beats until the context ends, or fails with [ErrLeaseLost].
func (l *Lease) Keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-time.After(heartbeat):
			if !l.held() {
				return fmt.Errorf("%w: %s was removed or replaced", ErrLeaseLost, l.file)
			}
			_ = os.Chtimes(l.file, now, now) // The lock holds without it, as on a full disk.
		}
	}
}

// held takes a passing failure, such as a lack of file descriptors, for no news.
func (l *Lease) held() bool {
	token, err := os.ReadFile(l.file)
	return bytes.Equal(token, l.token) || err != nil && !errors.Is(err, os.ErrNotExist)
}

// Close gives the lease up, unless another has it by now.
func (l *Lease) Close() error {
	if l.held() {
		_ = os.Remove(l.file) // If it stays, it goes stale.
	}
	return l.lock.Close()
}
