package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/system"
)

// seatFile is locked by an agent's daemon for as long as that runs.
const seatFile = "daemon.lock"

// occupy keeps a daemon, and another restore or repair, from starting.
func occupy(home string) (release func(), err error) {
	seat := flock.New(filepath.Join(home, seatFile))
	if free, err := seat.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, fmt.Errorf("a daemon, a restore or a repair is running for %s; stop it first, as with `host service stop`", home)
	}
	if err := checkUnused(home); err != nil {
		_ = seat.Close()
		return nil, err
	}
	return func() { _ = seat.Close() }, nil
}

// checkUnused finds chats, workbenches and profiles' daemons, which would go on writing to the files that are put aside.
func checkUnused(home string) error {
	for _, database := range append(agentFiles(home, journalFile), filepath.Join(home, "workbench", "app.sqlite")) {
		if isOpen(database) {
			return fmt.Errorf("another process is using %s; end Reef's chats, editors, daemons and workbench first", database)
		}
	}
	return nil
}

// isOpen tries for the bytes that SQLite keeps locked while it has a file open in WAL mode. Opening it with SQLite could change a damaged one.
func isOpen(database string) bool {
	const sharedBytes = 1<<30 + 2
	file, err := os.OpenFile(database, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(system.LockByte(file, sharedBytes), system.ErrLocked)
}
