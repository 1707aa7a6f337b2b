package dispatch

import (
	"context"
	"errors"
	"hash/fnv"
	"os"
	"sync"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/system"
)

// TurnLocks lets one turn at a time, in any process, have a conversation. Each conversation is one byte of a file.
// The kernel tells only processes apart and drops a process's locks when it closes the file, so a process has one TurnLocks.
type TurnLocks struct {
	Path string

	mu   sync.Mutex
	file *os.File
	held map[int64]bool
}

// Lock calls waiting if it has to wait.
func (l *TurnLocks) Lock(ctx context.Context, conversation string, waiting func()) (unlock func(), err error) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(conversation))
	at := int64(hash.Sum64() >> 2)
	for waiting = sync.OnceFunc(waiting); ; waiting() {
		if locked, err := l.try(at); locked || err != nil {
			return func() { l.unlock(at) }, err
		}
		if err := pause.For(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (l *TurnLocks) try(at int64) (locked bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		l.held = map[int64]bool{}
		if l.file, err = os.OpenFile(l.Path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
			return false, err
		}
	}
	if l.held[at] {
		return false, nil
	}
	switch err := system.LockByte(l.file, at); {
	case errors.Is(err, system.ErrLocked):
		return false, nil
	case err != nil:
		return false, err
	}
	l.held[at] = true
	return true, nil
}

func (l *TurnLocks) unlock(at int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, at)
	_ = system.UnlockByte(l.file, at)
}
