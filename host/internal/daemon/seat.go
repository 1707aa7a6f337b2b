package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/system"
)

// Address is how the other processes of a home reach its daemon's Control.
type Address struct {
	Pid           int
	Socket, Token string
}

// Seat is the right to be a home's daemon. The kernel frees it when its process ends.
type Seat struct {
	lock *flock.Flock
	home string
}

func addressFile(home string) string { return filepath.Join(home, "daemon.json") }

// Take fails if another process has the seat.
func Take(home string) (*Seat, error) {
	const patience = time.Second // One that was just killed may not have let go yet.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(home, "daemon.lock"))
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		other, _ := Find(home)
		err = fmt.Errorf("a daemon is running for %s already (process %d); stop it first, as with `host service stop`", home, other.Pid)
	}
	return &Seat{lock: lock, home: home}, err
}

// Publish tells the home's other processes where the daemon is.
func (s *Seat) Publish(address Address) error {
	encoded, err := json.Marshal(address)
	if err != nil {
		return err
	}
	return os.WriteFile(addressFile(s.home), encoded, 0o600) // A reader that finds half of it finds no daemon yet.
}

// Withdraw undoes Publish.
func (s *Seat) Withdraw() { _ = os.Remove(addressFile(s.home)) }

// Leave gives the seat up.
func (s *Seat) Leave() {
	s.Withdraw()
	_ = s.lock.Close()
}

// Find reports whether a daemon runs for a home, and where.
func Find(home string) (address Address, running bool) {
	encoded, err := os.ReadFile(addressFile(home))
	if err != nil || json.Unmarshal(encoded, &address) != nil || !ownSocket(address.Socket) {
		return address, false
	}
	conn, err := system.Dial(context.Background(), address.Socket)
	if err == nil {
		_ = conn.Close()
	}
	return address, err == nil
}

// ownSocket guards against another user who has made a socket of a dead daemon's name in a shared folder.
func ownSocket(path string) bool {
	info, err := os.Lstat(filepath.Dir(path))
	if err != nil || !info.IsDir() {
		return false
	}
	uid, _, numbered := system.Owner(info)
	return !numbered || uid == os.Getuid() // On Windows the folder is in the user's own.
}
